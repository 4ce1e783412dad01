#pragma once

// Tells a command that came before what it depends on from one that is simply refused.

#include <set>
#include <span>

#include "domain/commands.h"
#include "domain/outcome.h"

namespace holdfast::feeds {

// The orders that a command acts on, and what it needs of them that its refusal does not say.
struct Need {
  std::set<std::string> orders;
  bool are_paid = false;
  std::optional<int64_t> version{};

  [[nodiscard]] bool looks_at_orders() const { return are_paid || version; }
};
Need need_of(const Command& command);

// `orders` show the needed ones as the refusal found them.
bool is_early(const Refusal& refusal, const Need& need, std::span<const Outcome> orders);

}  // namespace holdfast::feeds

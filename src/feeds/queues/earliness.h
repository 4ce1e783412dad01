#pragma once

// Tells a command that came before what it depends on from one that is simply refused.

#include <set>
#include <span>

#include "domain/commands.h"
#include "domain/outcome.h"

namespace holdfast::feeds {

// What a command needs of some orders, which its refusal does not say.
struct Need {
  std::set<std::string> orders;
  std::optional<int64_t> version{};  // Or else they must be paid.
};
Need need_of(const Command& command);

// `orders` show the needed ones as the refusal found them.
bool is_early(const Refusal& refusal, const Need& need, std::span<const Outcome> orders);

}  // namespace holdfast::feeds

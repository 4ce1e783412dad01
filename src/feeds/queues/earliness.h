#pragma once

// Tells a command that came before what it depends on from one that is simply refused.

#include "domain/commands.h"
#include "domain/outcome.h"

namespace holdfast::feeds {

// What a command needs of an order, which its refusal does not say.
struct Need {
  std::string order;
  std::optional<int64_t> version;  // Or else it must be paid.
};
std::optional<Need> need_of(const Command& command);

// `order` is the needed one as the refusal found it, or null.
bool is_early(const Refusal& refusal, const std::optional<Need>& need, const Order* order);

}  // namespace holdfast::feeds

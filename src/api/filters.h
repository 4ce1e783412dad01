#pragma once

// The parameters that lists share. Whatever is wrong with them is thrown as BadInput.

#include "api/target.h"
#include "store/store.h"

namespace holdfast::api {

// Gathers a Query, starting with `since`, `until` and the cursor of a list that is oldest first.
class Filters {
 public:
  explicit Filters(Parameters& parameters);

  Filters& by_name(Index index);

  template <class Enum>
  Filters& by(Index index, std::optional<Enum> unless_given = {}) {
    const std::optional<Enum> given = parameters_->take(name_of(index), wire::parse_enum<Enum>);
    if (const auto value = given ? given : unless_given)
      query.terms.emplace_back(index, name_of(*value));
    return *this;
  }

  Query query;

 private:
  Parameters* parameters_;
};

// For lists by name. A name may hold anything, and a cursor should go into a URL as it is.
std::string cursor_of_name(const std::string& name);
std::string take_name_cursor(Parameters& parameters);

}  // namespace holdfast::api

#pragma once

#include "base/reflect.h"

namespace holdfast {

// What a sender of commands may do.
BOOST_DEFINE_ENUM_CLASS(Role, storefront, warehouse, operator_, admin)

constexpr bool covers(Role held, Role needed) {
  return held == needed || (held >= Role::operator_ && held > needed);
}

}  // namespace holdfast

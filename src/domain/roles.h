#pragma once

#include "base/reflect.h"

namespace holdfast {

// What a caller may do. Stored by position, and each may read what those before it may.
BOOST_DEFINE_ENUM_CLASS(Role, storefront, warehouse, viewer, operator_, admin)

constexpr bool may_read(Role held, Role needed) { return held >= needed; }

constexpr bool may_write(Role held, Role needed) {
  return held == needed || (held >= Role::operator_ && held > needed);
}

}  // namespace holdfast

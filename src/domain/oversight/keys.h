#pragma once

#include "domain/overlay.h"

namespace holdfast {

// Null if there is none.
const Key* find_key(Overlay& rows, std::string_view id);

}  // namespace holdfast

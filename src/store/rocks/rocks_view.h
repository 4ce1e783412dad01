#pragma once

#include "store/rocks/write_back.h"

namespace holdfast::rocks {

std::unique_ptr<View> make_view(const Database& database, WriteBack::Folded state);

}  // namespace holdfast::rocks

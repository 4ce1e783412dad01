#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/reflect.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(Severity, info, warning, error)

using LogFields = std::initializer_list<std::pair<std::string_view, std::string>>;

// Writes one JSON object on one line of standard error. Any thread may call it.
void log(Severity severity, std::string_view message, LogFields fields = {});

}  // namespace holdfast

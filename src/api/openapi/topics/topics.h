#pragma once

#include <span>
#include <string_view>

namespace holdfast::api::openapi {

// The JSON files of this folder: what the code cannot tell of the API. notation.h and operations.h
// say how they are written.
std::span<const std::string_view> topics();

}  // namespace holdfast::api::openapi

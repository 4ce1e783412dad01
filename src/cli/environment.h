#pragma once

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

namespace holdfast::cli {

// The command was given wrongly, which is exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A variable that is set but empty counts as unset.
inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace holdfast::cli

#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace holdfast {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;

inline Time system_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

// RFC 3339 with any offset, in the years 1970 to 9999. Digits past the millisecond are dropped.
std::optional<Time> parse_time(std::string_view text);

// Writes UTC with milliseconds, such as 2030-01-02T03:04:05.678Z, and returns its end.
inline constexpr size_t time_bytes = 24;
char* put_time(char* out, Time time);
std::string to_string(Time time);

}  // namespace holdfast

#include "base/time.h"

#include <absl/time/time.h>

#include <cstring>

namespace holdfast {

using namespace std::chrono;

std::optional<Time> parse_time(std::string_view text) {
  // The library would skip spaces.
  if (text.find_first_of(" \t\n\v\f\r") != std::string_view::npos) return std::nullopt;
  absl::Time parsed;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &parsed, nullptr)) {
    return std::nullopt;
  }
  const Time time{milliseconds(absl::ToUnixMillis(parsed))};
  if (time < Time{} || time >= sys_days(year(10'000) / January / 1)) return std::nullopt;
  return time;
}

char* put_time(char* out, Time time) {
  const sys_days day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(time - day);
  std::memcpy(out, "0000-00-00T00:00:00.000Z", time_bytes);  // NOLINT(bugprone-not-null-*)
  // Every order reply holds two times, so this avoids a format string.
  const auto put_digits = [&](size_t last, auto number) {
    for (auto rest = static_cast<unsigned>(number); rest != 0; rest /= 10) {
      out[last--] = static_cast<char>('0' + rest % 10);
    }
  };
  put_digits(3, static_cast<int>(date.year()));
  put_digits(6, date.month());
  put_digits(9, date.day());
  put_digits(12, clock.hours().count());
  put_digits(15, clock.minutes().count());
  put_digits(18, clock.seconds().count());
  put_digits(22, clock.subseconds().count());
  return out + time_bytes;
}

std::string to_string(Time time) {
  std::string text(time_bytes, ' ');
  put_time(text.data(), time);
  return text;
}

}  // namespace holdfast

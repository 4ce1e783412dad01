#include "base/time.h"

#include <absl/time/time.h>

#include <array>

namespace holdfast {

using namespace std::chrono;

std::optional<Time> parse_time(std::string_view text) {
  absl::Time parsed;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &parsed, nullptr)) {
    return std::nullopt;
  }
  const Time time{milliseconds(absl::ToUnixMillis(parsed))};
  if (time < Time{} || time >= sys_days(year(10'000) / January / 1)) return std::nullopt;
  return time;
}

void append_time(std::string& out, Time time) {
  const sys_days day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(time - day);
  auto text = std::to_array("0000-00-00T00:00:00.000Z");
  // Every order reply holds two times, so this avoids a format string.
  const auto put_digits = [&](size_t last, auto number) {
    for (auto rest = static_cast<unsigned>(number); rest != 0; rest /= 10) {
      text[last--] = static_cast<char>('0' + rest % 10);
    }
  };
  put_digits(3, static_cast<int>(date.year()));
  put_digits(6, date.month());
  put_digits(9, date.day());
  put_digits(12, clock.hours().count());
  put_digits(15, clock.minutes().count());
  put_digits(18, clock.seconds().count());
  put_digits(22, clock.subseconds().count());
  out.append(text.data(), text.size() - 1);
}

std::string to_string(Time time) {
  std::string text;
  append_time(text, time);
  return text;
}

}  // namespace holdfast

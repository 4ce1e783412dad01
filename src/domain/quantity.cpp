#include "domain/quantity.h"

#include <algorithm>

namespace holdfast {
namespace {

bool take(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<int64_t> take_exponent(std::string_view& text) {
  if (!take(text, "eE")) return 0;
  const bool negative = text.starts_with('-');
  take(text, "+-");
  const std::string_view digits = take_digits(text);
  if (digits.empty()) return std::nullopt;
  int64_t exponent = 0;
  for (const char digit : digits)
    exponent = std::min<int64_t>(exponent * 10 + digit - '0', 1 << 30);
  return negative ? -exponent : exponent;
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view number) {
  const bool negative = take(number, "-");
  const std::string_view whole = take_digits(number);
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) return std::nullopt;
  const bool has_point = take(number, ".");
  const std::string_view fraction = take_digits(number);
  const std::optional<int64_t> exponent = take_exponent(number);
  if ((has_point && fraction.empty()) || !exponent || !number.empty()) return std::nullopt;

  // The power of ten, in ten-thousandths, that the digit in hand stands for.
  int64_t power = std::ssize(whole) + *exponent + decimals_max;
  int64_t raw = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      --power;
      if (digit == '0') continue;
      if (power < 0 || power > 17) return std::nullopt;
      int64_t worth = digit - '0';
      for (int64_t step = 0; step < power; ++step) worth *= 10;
      raw += worth;
    }
  }
  return Quantity(negative ? -raw : raw);
}

std::string to_string(Quantity quantity) {
  const int64_t magnitude = quantity.magnitude().raw();
  std::string text = std::to_string(magnitude / Quantity::scale);
  if (quantity.negative()) text.insert(text.begin(), '-');
  if (const int places = quantity.decimals(); places > 0) {
    text += '.';
    text += std::to_string(Quantity::scale + magnitude % Quantity::scale).substr(1, places);
  }
  return text;
}

}  // namespace holdfast

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace holdfast {

// Thrown where a sum or product cannot be held exactly. The command that caused it is refused.
struct QuantityOutOfRange : std::range_error {
  QuantityOutOfRange() : std::range_error("quantity out of range") {}
};

// An exact number of units, in ten-thousandths.
class Quantity {
 public:
  static constexpr int64_t scale = 10'000;
  static constexpr int decimals_max = 4;

  constexpr Quantity() = default;
  static constexpr Quantity units(int64_t whole) { return Quantity(whole * scale); }
  static constexpr Quantity ten_thousandths(int64_t raw) { return Quantity(raw); }

  // Reads a JSON number. Empty if it is none, needs over four decimals, or is too large to hold.
  static std::optional<Quantity> parse(std::string_view number);

  [[nodiscard]] constexpr int64_t raw() const { return raw_; }
  [[nodiscard]] constexpr bool positive() const { return raw_ > 0; }
  [[nodiscard]] constexpr bool negative() const { return raw_ < 0; }
  [[nodiscard]] constexpr bool zero() const { return raw_ == 0; }
  [[nodiscard]] constexpr Quantity magnitude() const { return negative() ? -*this : *this; }

  // The fewest decimal places that write it exactly.
  [[nodiscard]] constexpr int decimals() const {
    int places = 0;
    for (int64_t step = scale; raw_ % step != 0; step /= 10) ++places;
    return places;
  }

  // How many whole times `part` fits in it, up to the most that can be held.
  [[nodiscard]] constexpr Quantity whole_times(Quantity part) const {
    return positive() ? units(std::min(raw_ / part.raw_, INT64_MAX / scale)) : Quantity();
  }

  friend constexpr auto operator<=>(const Quantity&, const Quantity&) = default;

  friend constexpr Quantity operator+(Quantity left, Quantity right) {
    if (__builtin_add_overflow(left.raw_, right.raw_, &left.raw_)) throw QuantityOutOfRange();
    return left;
  }
  friend constexpr Quantity operator-(Quantity left, Quantity right) {
    if (__builtin_sub_overflow(left.raw_, right.raw_, &left.raw_)) throw QuantityOutOfRange();
    return left;
  }
  friend constexpr Quantity operator*(Quantity left, int64_t times) {
    if (__builtin_mul_overflow(left.raw_, times, &left.raw_)) throw QuantityOutOfRange();
    return left;
  }
  // One side must be whole, so that the product is exact.
  friend constexpr Quantity operator*(Quantity left, Quantity right) {
    if (right.raw_ % scale == 0) return left * (right.raw_ / scale);
    if (left.raw_ % scale == 0) return right * (left.raw_ / scale);
    throw QuantityOutOfRange();
  }
  constexpr Quantity operator-() const { return Quantity() - *this; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }

 private:
  constexpr explicit Quantity(int64_t raw) : raw_(raw) {}

  int64_t raw_ = 0;
};

// The shortest exact decimal, such as 3 or -0.25.
std::string to_string(Quantity quantity);

}  // namespace holdfast

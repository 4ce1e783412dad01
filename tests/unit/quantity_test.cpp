#include "domain/quantity.h"

#include <gtest/gtest.h>

namespace holdfast {
namespace {

TEST(Quantity, ReadsJsonNumbersExactlyOrNotAtAll) {
  struct Case {
    const char* number;
    std::optional<std::string> written;
  };
  const Case cases[] = {
      {"0", "0"},       {"-0", "0"},          {"3", "3"},
      {"0.1", "0.1"},   {"-0.25", "-0.25"},   {"1.0001", "1.0001"},
      {"1.00001", {}},  {"2.5000000", "2.5"}, {"1e3", "1000"},
      {"15E-1", "1.5"}, {"1e-5", {}},         {"0e999999999999", "0"},
      {"1e14", {}},     {"01", {}},           {"99999999999999.9999", "99999999999999.9999"},
      {"1.", {}},       {".5", {}},           {"+1", {}},
      {"1e", {}},       {"1x", {}},           {"", {}},
  };
  for (const auto& [number, written] : cases) {
    const std::optional<Quantity> quantity = Quantity::parse(number);
    EXPECT_EQ(quantity ? std::optional(to_string(*quantity)) : std::nullopt, written) << number;
  }
}

TEST(Quantity, ThrowsRatherThanWrapOrRound) {
  const Quantity most = Quantity::ten_thousandths(INT64_MAX);
  const Quantity half = *Quantity::parse("0.5");
  EXPECT_THROW(most + half, QuantityOutOfRange);
  EXPECT_THROW(-most - half, QuantityOutOfRange);
  EXPECT_THROW(most * 2, QuantityOutOfRange);
  EXPECT_THROW(half * half, QuantityOutOfRange);
  EXPECT_EQ(half * Quantity::units(3), Quantity::parse("1.5"));
}

}  // namespace
}  // namespace holdfast

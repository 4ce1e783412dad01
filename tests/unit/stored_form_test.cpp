// Stored data must open in every later release, so these bytes must never change.

#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "domain/commands.h"
#include "domain/fingerprint.h"
#include "store/rocks/row_format.h"

namespace holdfast {
namespace {

std::string encoded(const Order& order) {
  Buffer bytes;
  rocks::append_row(bytes, table_of<Order>, &order);
  return std::move(bytes).take();
}

Order sample_order() {
  const Quantity two = Quantity::units(2);
  return {.id = "o",
          .number = 300,
          .customer = "c",
          .version = 1,
          .expires_at = Time(),
          .lines = {{"A", two, {{"A", Quantity::ten_thousandths(5), {{"w", two}}}}}},
          .state = OrderState::confirmed,
          .paid = true};
}

TEST(StoredForm, OfAnOrderIsFixed) {
  const std::string bytes = encoded(sample_order());
  EXPECT_EQ(absl::BytesToHexString(bytes),
            "f307016fac02016301000107014108010701411501030177080101");
  const AnyRow read = rocks::decode_row(table_of<Order>, bytes);
  EXPECT_EQ(encoded(*static_cast<const Order*>(read.get())), bytes);
}

TEST(StoredForm, ThatIsCutShortIsRefused) {
  const std::string bytes = encoded(sample_order());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(rocks::decode_row(table_of<Order>, bytes.substr(0, size)), StoreError) << size;
  }
}

TEST(Fingerprint, IsFixedAndCoversMeaningAlone) {
  const Line mug{"MUG", Quantity::units(1)};
  const Line cup{"CUP", Quantity::units(2)};
  const Fingerprint fingerprint = fingerprint_of(PlaceOrder{"a", "ann", {mug, cup}});
  EXPECT_EQ(fingerprint, 132939966653268938U);
  EXPECT_EQ(fingerprint_of(PlaceOrder{"b", "ann", {cup, mug}, 900}), fingerprint);
  EXPECT_NE(fingerprint_of(PlaceOrder{"a", "ann", {mug, cup}, 901}), fingerprint);
  EXPECT_NE(fingerprint_of(PlaceOrder{"a", "ann", {{"MUG", cup.quantity}, {"CUP", mug.quantity}}}),
            fingerprint);
}

}  // namespace
}  // namespace holdfast

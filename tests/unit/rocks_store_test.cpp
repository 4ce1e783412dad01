#include "store_fixture.h"

namespace holdfast {
namespace {

class RocksStore : public StoreFixture {
 protected:
  std::vector<std::string> listed(const Query& query) {
    std::vector<std::string> ids;
    store->view()->list(table_of<Order>, query, [&](const AnyRow& row) {
      ids.push_back(static_cast<const Order*>(row.get())->id);
      return true;
    });
    return ids;
  }
};

// Enough orders for several blocks of each index, and for folds of both kinds.
TEST_F(RocksStore, ListsAndFindsEveryOrderAcrossFoldsAndRestarts) {
  constexpr int count = 20'000;
  accept({goods_in("A", count)});
  std::vector<std::string> cancelled_of_seven;
  for (int first = 0; first < count; first += 100) {
    std::vector<Command> commands;
    for (int number = first; number < first + 100; ++number) {
      commands.push_back(order(std::to_string(number), "A", std::to_string(number % 10)));
      if (number < 5'000 || number % 3 != 0) continue;
      commands.emplace_back(CancelOrder{std::to_string(number - 5'000)});
      if (number % 10 == 7) cancelled_of_seven.push_back(std::to_string(number - 5'000));
    }
    accept(commands);
    if (first % 1'700 <= 100) store->view();
    if (first % 7'300 == 0) reopen();
  }

  EXPECT_EQ(listed({{{Index::customer, "7"}, {Index::state, "cancelled"}}}), cancelled_of_seven);
  EXPECT_EQ(listed({{{Index::state, "reserved"}}}).size(), count - 5'000);
  EXPECT_EQ(listed({{{Index::sku, "A"}}}).size(), count);
  reopen();
  Overlay rows(*store, store->begin());
  for (int number = 0; number <= count; ++number) {
    EXPECT_EQ(rows.find<Order>(std::to_string(number)) != nullptr, number < count) << number;
  }
}

TEST_F(RocksStore, ShowsAViewNothingThatCameAfterIt) {
  accept({goods_in("A", 5'000), order("first", "A")});
  const auto view = store->view();
  std::vector<Command> later = {CancelOrder{"first"}};
  while (later.size() < 2'000) later.push_back(order(std::to_string(later.size()), "A"));
  accept(later);
  EXPECT_EQ(listed({}).size(), 2'000);

  Overlay rows(*view, view->head());
  EXPECT_EQ(rows.find<Order>("first")->state, OrderState::reserved);
  EXPECT_EQ(rows.find<Order>("1"), nullptr);
}

TEST_F(RocksStore, KeepsItsTimeFromRunningBackwardsAcrossARestart) {
  const Time latest = now;
  accept({goods_in("A", 1)});
  now -= std::chrono::hours(1);
  reopen();
  EXPECT_EQ(store->begin().at, latest);
}

}  // namespace
}  // namespace holdfast

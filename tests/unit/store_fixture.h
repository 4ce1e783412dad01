#pragma once

#include <gtest/gtest.h>

#include "domain/decide.h"
#include "store/rocks/rocks_store.h"

namespace holdfast {

// An embedded store in a temporary folder, with a clock that moves by hand.
class StoreFixture : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "holdfast-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
    reopen();
  }

  void TearDown() override {
    store.reset();
    std::filesystem::remove_all(folder_);
  }

  void reopen() {
    store.reset();
    store = open_rocks_store({folder_, [this] { return now; }, /*fold_at_bytes=*/size_t{64} << 10});
  }

  void commit(const std::function<void(Overlay&)>& change) {
    Overlay rows(*store, store->begin());
    change(rows);
    store->commit(rows);
  }

  void accept(const std::vector<Command>& commands) {
    commit([&](Overlay& rows) {
      for (const Command& command : commands) {
        const Outcome outcome = decide(rows, command);
        ASSERT_EQ(outcome.refusal(), nullptr) << outcome.refusal()->detail;
      }
    });
  }

  static Command goods_in(const std::string& sku, int64_t units) {
    return Adjust{.id = sku, .reason = "purchase", .lines = {{sku, Quantity::units(units)}}};
  }
  static Command order(std::string id, std::string sku, std::string customer = {}) {
    return PlaceOrder{std::move(id), std::move(customer), {{std::move(sku), Quantity::units(1)}}};
  }

  Time now = Time(std::chrono::days(20'000));
  std::unique_ptr<Store> store;

 private:
  std::filesystem::path folder_;
};

}  // namespace holdfast

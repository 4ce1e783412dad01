#pragma once

#include "store/store.h"

namespace holdfast {

// Shared with the test, since it outlasts a restart.
struct FaultPlan {
  uint64_t fail_at_call = 0;
  bool commit_lands = false;
  uint64_t calls = 0;
  uint64_t commits = 0;
  bool failed = false;
};

// A store that throws once, at a chosen call from the engine.
class FailingStore final : public Store {
 public:
  FailingStore(std::unique_ptr<Store> store, FaultPlan& plan)
      : store_(std::move(store)), plan_(plan) {}

  Glance glance() override { return store_->glance(); }
  Head begin() override { return count_call(), store_->begin(); }
  std::vector<Timer> take_due_timers(size_t count) override {
    return count_call(), store_->take_due_timers(count);
  }
  [[nodiscard]] bool is_remote() const override { return store_->is_remote(); }
  size_t load(std::span<Slot* const> slots) override { return count_call(), store_->load(slots); }
  size_t load_some(std::span<Slot* const> slots, size_t bytes_max) override {
    return count_call(), store_->load_some(slots, bytes_max);
  }
  void write(const Changes& changes) override {
    const bool lands = plan_.commit_lands;
    if (!lands) count_call();
    store_->write(changes);
    ++plan_.commits;
    if (lands) count_call();
  }
  [[nodiscard]] size_t round_trips() const override { return store_->round_trips(); }
  void abandon() noexcept override { store_->abandon(); }

  std::unique_ptr<View> view() override { return store_->view(); }
  void read_events_from(uint64_t number, const Visitor<Recorded<Event>>& visit) override {
    store_->read_events_from(number, visit);
  }
  void read_movements_from(uint64_t number, const Visitor<Recorded<Movement>>& visit) override {
    store_->read_movements_from(number, visit);
  }
  EventCursor end_of_events() override { return store_->end_of_events(); }
  void copy_to(const std::filesystem::path& directory) override { store_->copy_to(directory); }

 private:
  void count_call() {
    if (++plan_.calls != plan_.fail_at_call) return;
    plan_.failed = true;
    throw StoreError("a planned failure");
  }

  std::unique_ptr<Store> store_;
  FaultPlan& plan_;
};

}  // namespace holdfast

#pragma once

#include "feeds/sinks/outlet.h"
#include "wire/replies.h"

namespace holdfast::feeds {

// What one sink has read from the store and not yet delivered, and in which order it may go. Calls
// that read may throw StoreError.
class Outbox {
 public:
  // The store no longer has the events that were read, as after a failover that lost commits.
  struct HistoryChanged {};

  Outbox(Store& store, const Sink& sink, Outlet::Appetite appetite, Policy policy);

  // Whether `read` has anything to do, where the store's history ends at `end`.
  [[nodiscard]] bool wants(const SinkPlace& end) const;
  // True if it stopped for want of room.
  bool read(const SinkPlace& end);

  // What may go now. It is valid until `settle`, which must follow.
  std::vector<Message*> due(Time now);
  [[nodiscard]] std::span<const Recorded<Movement>> movements() const { return movements_; }
  struct Tally {
    uint64_t delivered = 0, rejected = 0;
  };
  // Acts on the verdicts.
  Tally settle(Time now, bool movements_went);
  // Makes every rejected event due.
  void hurry();

  // Sets the members that it knows.
  void fill(SinkProgress& progress) const;
  std::vector<ParkedEvent> take_parked() { return std::exchange(parked_, {}); }

 private:
  void resume();
  [[nodiscard]] size_t room() const;
  bool read_events(uint64_t end);
  bool read_movements(uint64_t end);
  // True if it is parked.
  bool note_rejection(Message& message, Time now, bool doubts_target);

  Store& store_;
  const Outlet::Appetite appetite_;
  const Policy policy_;
  const EventTypes types_;

  std::optional<SinkProgress> stored_;  // Until its events have been read again.
  SinkPlace read_to_;
  std::vector<Message> owed_;  // By number. Each is before any fresh one of its subject.
  std::vector<Message> fresh_;
  std::vector<Recorded<Movement>> movements_;
  std::vector<ParkedEvent> parked_;
  uint64_t delivered_;
  std::optional<Time> delivered_at_;
  size_t probes_left_ = 0;
  Time probe_at_;
};

}  // namespace holdfast::feeds

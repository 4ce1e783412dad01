#pragma once

#include <condition_variable>
#include <thread>

#include "feeds/sinks/outbox.h"

namespace holdfast::feeds {

// What a node has done for one sink since it started.
struct SinkCounts {
  std::atomic<uint64_t> delivered = 0, rejected = 0, failures = 0;
};

// The one delivery loop. It serves one sink in one epoch, on a thread of its own, and writes
// nothing to the store: its dispatcher reports for it. Any thread may call it.
class Courier {
 public:
  Courier(Store& store, Engine& engine, const Sink& sink, const SinkSecrets& secrets,
          SinkCounts& counts);
  ~Courier();
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;

  // It starts no delivery after `until`, nor while the sink is paused.
  void permit(const Sink& sink, Instant until);
  // It reads no further.
  void note_end(const SinkPlace& end);

  [[nodiscard]] SinkReport report();
  void note_stored(const SinkReport& report);

  // After the delivery that it is making.
  void finish();
  // Cuts that delivery short.
  void interrupt();
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  const uint64_t epoch;

 private:
  void run();
  // Returns when to take the next, if nothing wakes it sooner.
  Instant take_turn(const SinkPlace& end, bool is_finishing);
  void read(const SinkPlace& end);
  [[nodiscard]] Instant read_at() const;
  void connect();
  // False if nothing was due.
  bool deliver();
  void note_failure(const LinkError& error);
  void note_success();
  void publish();
  [[nodiscard]] bool is_permitted();

  const std::string name_;
  const Policy policy_;
  SinkCounts& counts_;
  std::stop_source interruption_;

  // For its own thread.
  std::unique_ptr<Outlet> outlet_;
  Outbox outbox_;
  SinkProgress progress_;
  uint64_t resumes_seen_;
  bool is_connected_ = false, has_just_lost_ = false;
  uint64_t failures_to_connect_ = 0, failures_ = 0;
  Instant try_at_, paced_until_;
  bool is_gone_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  SinkPlace end_;
  Instant permitted_until_;
  uint64_t resumes_;
  bool wants_news_ = false, has_news_ = false, is_finishing_ = false;
  SinkReport report_;

  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace holdfast::feeds

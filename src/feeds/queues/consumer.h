#pragma once

#include <list>
#include <thread>

#include "engine/engine.h"
#include "feeds/queues/earliness.h"
#include "feeds/queues/inbox.h"

namespace holdfast::feeds {

// The route table: a POST as a step, or why it is none.
using ParsePost = std::variant<Step, Refusal> (*)(std::string_view path, wire::Body body,
                                                  Role role);

// Runs the commands of one queue, on a thread of its own, and acknowledges each after its commit.
class Consumer {
 public:
  Consumer(Engine& engine, ParsePost parse, wire::ConsumerSettings settings, std::string node,
           std::chrono::seconds lease);
  // Settles what it is running, if the broker answers soon.
  ~Consumer();
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;

  // Any thread may read these.
  const wire::ConsumerSettings settings;
  std::atomic<bool> is_connected = false;
  std::atomic<uint64_t> accepted = 0, refused = 0, dead = 0, early = 0;  // The last is of now.

 private:
  // One that is early stays unacknowledged, so a crash loses none, and no broker needs a delay.
  struct Open {
    Letter letter;
    Instant due_at;
    std::optional<Instant> early_since{};
    uint64_t tries = 0;
    Need need{};
  };
  using Place = std::list<Open>::iterator;

  void run();
  void serve(Inbox& inbox);
  void keep_alive(Inbox& inbox);
  void take(Inbox& inbox);
  // False if the store is unavailable.
  bool run_due(Inbox& inbox);
  // Returns when the broker has taken all that they owe, or the consumer is stopping.
  void settle(Inbox& inbox, std::vector<Settlement>& settlements);
  void wake_those_early_for(const std::set<std::string_view>& orders);
  // Sets when one that is early is tried again. False if its time is up.
  bool wait(Open& open);
  [[nodiscard]] Settlement settlement_of(const Letter& letter, const Outcome& outcome,
                                         bool cannot_run) const;
  void pause(std::chrono::milliseconds time) const;
  // While the store or the broker takes nothing.
  void stall(Instant since);

  Engine& engine_;
  const ParsePost parse_;
  const std::string node_, actor_;
  const std::chrono::seconds lease_;
  std::list<Open> open_;  // As they came.
  size_t open_bytes_ = 0;
  Instant keep_at_;
  std::atomic<bool> is_finishing_ = false, has_ended_ = false;
  std::stop_source interruption_;
  std::thread thread_;
};

}  // namespace holdfast::feeds

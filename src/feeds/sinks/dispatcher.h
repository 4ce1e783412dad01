#pragma once

#include "feeds/sinks/courier.h"

namespace holdfast::feeds {

struct DispatchOptions {
  std::string node;  // Unlike any other process's.
  std::chrono::seconds lease{15};
  std::vector<SetSink> from_file;
};

// Holds this node's leases on sinks, runs a courier for each, and stores their progress.
class Dispatcher {
 public:
  Dispatcher(Store& store, Engine& engine) : store_(store), engine_(engine) {}
  ~Dispatcher() { stop(); }
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  // Both need a running engine. `start` throws if the file's sinks cannot be stored.
  void start(DispatchOptions options);
  void stop();

  // Any thread may call these.
  void note_head(const Head& head);
  struct Status {
    SinkFigures figures;
    bool is_here = false;
    uint64_t delivered = 0, rejected = 0, failures = 0;
  };
  // As of a moment ago.
  std::vector<Status> statuses();

 private:
  struct Duty {
    std::unique_ptr<Courier> courier;
    std::unique_ptr<Courier> ending;  // The next waits for it, or it could be overtaken.
    Instant renew_at, permitted_until;
    SinkCounts counts;
  };

  void run(const std::stop_token& stop);
  void tend(std::chrono::seconds lease);
  [[nodiscard]] std::optional<LeaseSink> request_for(const SinkFigures& figures, Duty& duty,
                                                     std::chrono::seconds lease);
  // For a sink that has left the file of every node that runs.
  void note_lag(const SinkFigures& figures, Duty& duty);
  void follow(const SinkFigures& figures, Duty& duty);
  void retire(Duty& duty);
  [[nodiscard]] const SetSink* file_settings_of(const Sink& sink) const;

  Store& store_;
  Engine& engine_;
  DispatchOptions options_;

  // Only its thread changes the duties, and under the lock.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Duty> duties_;
  std::vector<SinkFigures> sinks_;
  SinkPlace end_;
  // Couriers hear of no commit after a change to the sinks until they have heard of the change.
  int64_t changes_ = 0, changes_followed_ = 0;
  std::jthread thread_;
};

}  // namespace holdfast::feeds

#pragma once

#include "api/api.h"

namespace holdfast::api {

struct NodeOptions {
  EngineLimits engine;
  Policy policy;
  ApiOptions api;
};

// A server, but for its sockets and the thread that runs its engine.
class Node final : private BatchObserver {
 public:
  Node(Store& store, NodeOptions options)
      : events_(store),
        engine_(store, options.engine, options.policy, *this),
        checker_(store, engine_,
                 [this](const CheckReport& report) { metrics_.note_check(report); }),
        feeds_(store, engine_, parse_post),
        api_({store, engine_, events_, checker_, metrics_, feeds_}, std::move(options.api)) {}

  Engine& engine() { return engine_; }
  Checker& checker() { return checker_; }
  feeds::Feeds& feeds() { return feeds_; }
  Api& api() { return api_; }

 private:
  void on_head(const Head& head) override {
    metrics_.note_head(head);
    events_.note_events(head.event_count);
    feeds_.sinks().note_head(head);
  }
  void on_commit(const Overlay& batch, const BatchCost& cost) override {
    metrics_.note_commit(batch, cost);
  }
  void on_retry() override { metrics_.note_retried_batch(); }
  void on_failure() override { metrics_.note_failed_batch(); }

  Metrics metrics_;
  EventFeed events_;
  Engine engine_;
  Checker checker_;
  feeds::Feeds feeds_;
  Api api_;
};

}  // namespace holdfast::api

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
        callers_(engine_, options.api.admin_key_digest),
        api_({store, engine_, events_, checker_, metrics_, feeds_, callers_},
             std::move(options.api)) {}

  // Before any request. It needs a running engine, and may throw.
  void start(const feeds::FeedOptions& feeds, const std::string& name) {
    callers_.adopt(*std::get<Ref<Keyring>>(engine_.run_command(ShowKeys(), system_caller).reply));
    feeds_.start(feeds, name);
  }

  Engine& engine() { return engine_; }
  Checker& checker() { return checker_; }
  feeds::Feeds& feeds() { return feeds_; }
  Api& api() { return api_; }

 private:
  void on_head(const Head& head) override {
    metrics_.note_head(head);
    events_.note_events(head.event_count);
    feeds_.sinks().note_head(head);
    callers_.note_head(head);
  }
  void on_commit(const Overlay& batch, const BatchCost& cost) override {
    metrics_.note_commit(batch, cost);
    batch.for_each_written<Keyring>(
        [&](const Keyring* /*old*/, const Keyring& ring) { callers_.adopt(ring); });
  }
  void on_retry() override { metrics_.note_retried_batch(); }
  void on_failure() override { metrics_.note_failed_batch(); }

  Metrics metrics_;
  EventFeed events_;
  Engine engine_;
  Checker checker_;
  feeds::Feeds feeds_;
  Callers callers_;
  Api api_;
};

}  // namespace holdfast::api

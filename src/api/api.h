#pragma once

#include "api/backups.h"
#include "api/callers.h"
#include "api/compensate.h"
#include "api/event_feed.h"
#include "api/imports.h"
#include "api/metrics.h"
#include "api/readers.h"
#include "api/routes.h"
#include "engine/check/checker.h"
#include "feeds/feeds.h"

namespace holdfast::api {

struct ApiOptions {
  std::string admin_key_digest;
  CompensateOptions compensate;
  std::filesystem::path backup_staging;
};

// Turns HTTP requests into commands for the engine, or reads of the store.
class Api final : public http::Handler {
 public:
  struct Parts {
    Store& store;
    Engine& engine;
    EventFeed& events;
    Checker& checker;
    Metrics& metrics;
    feeds::Feeds& feeds;
    Callers& callers;
  };
  Api(Parts parts, ApiOptions options);

  std::optional<http::Response> screen(const http::Request& request) override;
  bool streams_body(const http::Request& request) override {
    return api::streams_body(request.method, Target(request.target).path);
  }
  std::optional<http::Response> handle(http::Request& request, const Responder& responder) override;
  http::Response refusal(int status, std::string_view detail) override;
  void note_answer(const http::Request& request, int status,
                   std::chrono::nanoseconds took) override {
    parts_.metrics.note_answer(request.tag, status, took);
  }
  void end_round() override { parts_.engine.wake(); }

  // Ends what could keep a stopping server waiting: long polls, checks and imports.
  void prepare_to_stop();

 private:
  std::optional<http::Response> route(http::Request& request, const Responder& responder);
  template <class Render>
  void submit(Step step, const http::Request& request, Caller caller, const Responder& responder,
              Render render);
  void list(const FillPage& fill, Parameters& parameters, Readers& readers,
            const Responder& responder);
  std::optional<http::Response> serve(const Match& match, http::Request& request, Identity identity,
                                      Parameters& parameters, const Responder& responder);

  Parts parts_;
  const ApiOptions options_;
  Backups backups_;
  Imports imports_{parts_.store, parts_.engine};
  std::atomic<bool> stopping_ = false;
  Readers listers_{/*threads=*/2, /*queue_max=*/256};
  // Apart, so that what is long holds up no list.
  Readers reporters_{/*threads=*/2, /*queue_max=*/16};
  Readers checkers_{/*threads=*/1, /*queue_max=*/4};
};

}  // namespace holdfast::api

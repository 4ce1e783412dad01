#pragma once

#include "api/event_feed.h"
#include "api/readers.h"
#include "api/routes.h"

namespace holdfast::api {

// Turns HTTP requests into commands for the engine, or reads of the store.
class Api final : public http::Handler {
 public:
  Api(Store& store, Engine& engine, EventFeed& events, std::string admin_key_digest);

  std::optional<http::Response> screen(const http::Request& request) override;
  std::optional<http::Response> handle(http::Request& request, const Responder& responder) override;
  http::Response refusal(int status, std::string_view detail) override;
  void end_round() override { engine_.wake(); }

  // Ends what could keep a stopping server waiting: long polls and checks.
  void prepare_to_stop();

 private:
  std::optional<http::Response> route(http::Request& request, const Responder& responder);
  void submit(Step step, size_t bytes, const Responder& responder);
  void list(const FillPage& fill, Parameters& parameters, const Responder& responder);
  std::optional<http::Response> serve(Special special, http::Request& request,
                                      Parameters& parameters, const Responder& responder);

  Store& store_;
  Engine& engine_;
  EventFeed& events_;
  const std::string admin_key_digest_;
  std::stop_source stopping_;
  Readers listers_{/*threads=*/2, /*queue_max=*/256};
  // Apart, so that a long check holds up no list.
  Readers checkers_{/*threads=*/1, /*queue_max=*/4};
};

}  // namespace holdfast::api

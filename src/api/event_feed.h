#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "api/responses.h"
#include "api/target.h"
#include "store/store.h"

namespace holdfast::api {

// Empty for "now". Throws BadInput.
std::optional<EventCursor> parse_cursor(std::string_view text);
Refusal cursor_lost();

// Serves pages of events on a thread of its own, and holds long polls until there are some.
class EventFeed {
 public:
  explicit EventFeed(Store& store);

  // Any thread may call these. `request` throws BadInput.
  void request(Parameters& parameters, const Responder& responder);
  void note_events(uint64_t count);
  // Ends every long poll, now and later.
  void stop_waiting();

 private:
  using Instant = std::chrono::steady_clock::time_point;

  struct Poll {
    Responder responder;
    std::optional<EventCursor> cursor;  // Empty for "now", until it is first read.
    size_t limit = 0;
    Instant deadline;
    bool has_been_read = false;
  };

  void work(const std::stop_token& stop);
  [[nodiscard]] bool is_ready(const Poll& poll, Instant now) const;
  [[nodiscard]] bool may_wait(const Poll& poll, Instant now) const;
  // False if it should wait on.
  bool try_to_answer(Poll& poll, bool waits_if_empty);

  Store& store_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Poll> polls_;
  uint64_t event_count_ = 0;
  bool has_news_ = false;
  bool waiting_has_stopped_ = false;
  std::jthread thread_;
};

}  // namespace holdfast::api

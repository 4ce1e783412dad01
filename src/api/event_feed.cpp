#include "api/event_feed.h"

#include <pthread.h>

#include "api/page.h"
#include "api/readers.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

constexpr size_t polls_max = 1'000;
constexpr uint64_t wait_seconds_max = 300;

}  // namespace

std::optional<EventCursor> parse_cursor(std::string_view text) {
  if (text == "now") return std::nullopt;
  const size_t dash = text.find('-');
  const auto count = parse_digits(text.substr(0, dash));
  const auto token = parse_digits(text.substr(dash + 1), 16);
  if (dash == std::string_view::npos || !count || !token) {
    throw wire::BadInput{{}, "must be now, a next_cursor or an event's id"};
  }
  return EventCursor{*count, *token};
}

Refusal cursor_lost() {
  return {Code::cursor_lost,
          "The cursor is not from this store's history. Read again from the start."};
}

EventFeed::EventFeed(Store& store)
    : store_(store), thread_([this](const std::stop_token& stop) { work(stop); }) {
  pthread_setname_np(thread_.native_handle(), "events");
}

void EventFeed::request(Parameters& parameters, const Responder& responder) {
  const std::chrono::seconds wait(parameters.take_number("wait", 0, wait_seconds_max).value_or(0));
  Poll poll{.responder = responder,
            .cursor = parameters.take("cursor", parse_cursor).value_or(EventCursor()),
            .limit = take_limit(parameters),
            .deadline = std::chrono::steady_clock::now() + wait};
  parameters.require_none_left();
  std::unique_lock lock(mutex_);
  if (polls_.size() >= polls_max) {
    lock.unlock();
    return answer(responder, response_of(unavailable()));
  }
  polls_.push_back(std::move(poll));
  has_news_ = true;
  changed_.notify_one();
}

void EventFeed::note_events(uint64_t count) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(event_count_, count) == count || polls_.empty()) return;
  has_news_ = true;
  changed_.notify_one();
}

void EventFeed::stop_waiting() {
  const std::lock_guard lock(mutex_);
  waiting_has_stopped_ = has_news_ = true;
  changed_.notify_one();
}

bool EventFeed::is_ready(const Poll& poll, Instant now) const {
  return !poll.has_been_read || poll.cursor->count < event_count_ || !may_wait(poll, now);
}

bool EventFeed::may_wait(const Poll& poll, Instant now) const {
  return poll.deadline > now && !waiting_has_stopped_ && !poll.responder->abandoned;
}

void EventFeed::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    has_news_ = false;
    const Instant now = std::chrono::steady_clock::now();
    Instant wake_at = now + std::chrono::seconds(1);  // To see who has hung up.
    // Only this thread erases, so the iterator outlasts the unlocked read.
    for (auto poll = polls_.begin(); poll != polls_.end();) {
      bool answered = false;
      if (is_ready(*poll, now)) {
        const bool waits_if_empty = may_wait(*poll, std::chrono::steady_clock::now());
        lock.unlock();
        answered = try_to_answer(*poll, waits_if_empty);
        lock.lock();
      }
      if (!answered) wake_at = std::min(wake_at, poll->deadline);
      poll = answered ? polls_.erase(poll) : std::next(poll);
    }
    changed_.wait_until(lock, stop, wake_at, [&] { return has_news_; });
  }
}

bool EventFeed::try_to_answer(Poll& poll, bool waits_if_empty) {
  bool is_empty = true;
  http::Response response = or_unavailable([&] {
    Page page(poll.limit);
    if (!poll.cursor) poll.cursor = store_.end_of_events();
    EventCursor next = *poll.cursor;
    const bool found = store_.read_events(next, [&](const Recorded<Event>& event) {
      page.add(event);
      next = {event.number + 1, event.batch_token};
      return !page.full();
    });
    if (!found) return response_of(cursor_lost());
    is_empty = page.empty();
    page.next_cursor = event_id(next.count, next.batch_token);
    return json_response(page.json());
  });
  poll.has_been_read = true;
  if (waits_if_empty && response.status == 200 && is_empty) return false;
  answer(poll.responder, std::move(response));
  return true;
}

}  // namespace holdfast::api

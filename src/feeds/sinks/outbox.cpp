#include "feeds/sinks/outbox.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "domain/limits.h"

namespace holdfast::feeds {
namespace {

// In lines, roughly. It bounds the memory that large baskets take.
constexpr size_t weight_max = 100'000;

size_t weight_of(const Message& message) {
  return std::visit(
      [](const auto& row) -> size_t {
        if constexpr (std::convertible_to<decltype(row), Reply>) return holdfast::weight_of(row);
        return 1;
      },
      message.event.entry.data);
}

size_t weight_of(const std::vector<Message>& messages) {
  size_t weight = 0;
  for (const Message& message : messages) weight += weight_of(message);
  return weight;
}

uint64_t event_number(const Message& message) { return message.event.number; }

}  // namespace

Outbox::Outbox(Store& store, const Sink& sink, Outlet::Appetite appetite, Policy policy)
    : store_(store),
      appetite_(appetite),
      policy_(policy),
      types_(sink.settings.events.empty() ? EventTypes().set()
                                          : event_types_like(sink.settings.events)),
      stored_(sink.progress),
      read_to_(sink.progress.place),
      delivered_(sink.progress.delivered),
      delivered_at_(sink.progress.delivered_at) {}

bool Outbox::wants(const SinkPlace& end) const {
  if (stored_) return true;
  const bool is_behind = read_to_.events < end.events ||
                         (appetite_.takes_movements && read_to_.movements < end.movements);
  return is_behind && movements_.empty() && 2 * fresh_.size() < room() &&
         weight_of(owed_) + weight_of(fresh_) < weight_max;
}

// Any of them may come to be owed.
size_t Outbox::room() const {
  if (owed_.empty()) return appetite_.entries;
  return std::min(appetite_.entries,
                  limits::owed_events - std::min(limits::owed_events, owed_.size()));
}

bool Outbox::read(const SinkPlace& end) {
  if (stored_) return resume(), true;
  const bool has_more_events = read_events(end.events);
  const bool has_more_movements = appetite_.takes_movements && read_movements(end.movements);
  return has_more_events || has_more_movements;
}

void Outbox::resume() {
  owed_.clear();
  const std::vector<OwedEvent>& owed = stored_->owed;
  // One read goes over short gaps.
  constexpr uint64_t gap_max = 256;
  const auto is_near = [&](uint64_t number) {
    return owed_.size() < owed.size() && owed[owed_.size()].number - number < gap_max;
  };
  for (size_t found = 0; found < owed.size(); found = owed_.size()) {
    store_.read_events_from(owed[found].number, [&](const Recorded<Event>& event) {
      if (event.number == owed[owed_.size()].number) owed_.push_back({event, owed[owed_.size()]});
      return is_near(event.number);
    });
    if (owed_.size() == found) throw HistoryChanged();
  }
  std::erase_if(owed_, [&](const Message& message) {
    return !types_[static_cast<size_t>(message.event.entry.type)];
  });
  if (read_to_.events > 0) {
    store_.read_events_from(read_to_.events - 1, [&](const Recorded<Event>& last) {
      return read_to_.batch_token = last.batch_token, false;
    });
  }
  stored_.reset();
}

bool Outbox::read_events(uint64_t end) {
  if (read_to_.events >= end) return false;
  // A filter may pass nothing for a long way.
  const uint64_t stop = std::min(end, read_to_.events + 65'536);
  size_t weight = 0;
  const bool is_known = store_.read_events(
      {read_to_.events, read_to_.batch_token}, [&](const Recorded<Event>& event) {
        if (types_[static_cast<size_t>(event.entry.type)])
          weight +=
              weight_of(fresh_.emplace_back(Message{event, {event.number}, read_to_.batch_token}));
        read_to_.events = event.number + 1;
        read_to_.batch_token = event.batch_token;
        return read_to_.events < stop && fresh_.size() < room() && weight < weight_max;
      });
  if (!is_known) throw HistoryChanged();
  return read_to_.events < end;
}

bool Outbox::read_movements(uint64_t end) {
  if (read_to_.movements >= end) return false;
  store_.read_movements_from(read_to_.movements, [&](const Recorded<Movement>& movement) {
    movements_.push_back(movement);
    read_to_.movements = movement.number + 1;
    return read_to_.movements < end && movements_.size() < appetite_.entries;
  });
  return read_to_.movements < end;
}

std::vector<Message*> Outbox::due(Time now) {
  if (stored_) return {};
  // The subjects live in rows that the messages share, so they stay put when those move.
  boost::unordered_flat_set<std::string_view, TextHash> waiting;
  for (const Message& message : owed_) {
    if (message.owed.next_attempt_at > now) waiting.insert(subject_of(message.event.entry));
  }
  const auto may_go = [&](const Message& message) {
    return waiting.empty() || !waiting.contains(subject_of(message.event.entry));
  };
  if (!waiting.empty()) {
    const auto held_up = std::ranges::stable_partition(fresh_, may_go);
    std::ranges::move(held_up, std::back_inserter(owed_));
    fresh_.erase(held_up.begin(), held_up.end());
    std::ranges::sort(owed_, {}, event_number);
  }
  std::vector<Message*> due;
  for (std::vector<Message>* messages : {&owed_, &fresh_}) {
    for (Message& message : *messages) {
      if (may_go(message)) due.push_back(&message);
    }
  }
  return due;
}

Outbox::Tally Outbox::settle(Time now, bool movements_went) {
  using enum Message::Verdict;
  Tally tally;
  if (movements_went) movements_.clear();
  for (std::vector<Message>* messages : {&owed_, &fresh_})
    tally.delivered += std::erase_if(
        *messages, [](const Message& message) { return message.verdict == delivered; });
  delivered_ += tally.delivered;
  if (tally.delivered > 0) {
    delivered_at_ = now;
    probes_left_ = 0;
  }

  const auto turned_down = std::ranges::stable_partition(
      fresh_, [](const Message& message) { return message.verdict == none; });
  std::ranges::move(turned_down, std::back_inserter(owed_));
  fresh_.erase(turned_down.begin(), turned_down.end());
  // A target that rejects everything is at fault itself, and will want it all once it is mended.
  const auto is_rejected_yet = [](const Message& message) { return !message.owed.error.empty(); };
  const bool doubts_target =
      std::cmp_greater(std::ranges::count_if(owed_, is_rejected_yet), limits::rejections_in_a_row);
  // But a sink that can read no further must make some room, to learn whether others are accepted.
  if (now >= probe_at_ && (room() == 0 || weight_of(owed_) >= weight_max)) {
    probes_left_ = limits::rejections_in_a_row;
    probe_at_ = now + policy_.first_retry;
  }
  std::vector<Message> still_owed;
  for (Message& message : owed_) {
    const bool is_rejected = std::exchange(message.verdict, none) == rejected;
    tally.rejected += is_rejected ? 1 : 0;
    if (!is_rejected || !note_rejection(message, now, doubts_target))
      still_owed.push_back(std::move(message));
  }
  owed_ = std::move(still_owed);
  std::ranges::sort(owed_, {}, event_number);
  return tally;
}

bool Outbox::note_rejection(Message& message, Time now, bool doubts_target) {
  OwedEvent& owed = message.owed;
  owed.first_rejected_at = owed.first_rejected_at.value_or(now);
  owed.next_attempt_at =
      now + policy_.retry_delay(std::min(owed.attempts, policy_.retries - 1), random_bits());
  // What it accepted in the moment that it broke down shows nothing.
  const bool is_the_events_fault =
      !doubts_target ||
      delivered_at_ > *owed.first_rejected_at + Time::duration(policy_.first_retry) / 2;
  if (++owed.attempts <= policy_.retries || (!is_the_events_fault && probes_left_ == 0))
    return false;
  if (!is_the_events_fault) --probes_left_;
  parked_.push_back({.subject = std::string(subject_of(message.event.entry)),
                     .event_number = owed.number,
                     .event = to_json(message.event),
                     .attempts = owed.attempts,
                     .error = owed.error});
  return true;
}

void Outbox::hurry() {
  if (stored_) {
    for (OwedEvent& owed : stored_->owed) owed.next_attempt_at.reset();
  }
  for (Message& message : owed_) message.owed.next_attempt_at.reset();
}

void Outbox::fill(SinkProgress& progress) const {
  if (stored_) return;
  progress.place = read_to_;
  progress.behind_since.reset();
  const auto note = [&](Time at) {
    progress.behind_since = std::min(progress.behind_since.value_or(at), at);
  };
  if (!fresh_.empty()) {
    progress.place.events = fresh_.front().event.number;
    progress.place.batch_token = fresh_.front().previous_batch_token;
    note(fresh_.front().event.at);
  }
  if (!movements_.empty()) {
    progress.place.movements = movements_.front().number;
    note(movements_.front().at);
  }
  if (!owed_.empty()) note(owed_.front().event.at);
  progress.owed.clear();
  for (const Message& message : owed_) {
    if (message.event.number < progress.place.events) progress.owed.push_back(message.owed);
  }
  progress.delivered = delivered_;
  progress.delivered_at = delivered_at_;
}

}  // namespace holdfast::feeds

#include "feeds/sinks/courier.h"

#include <pthread.h>

#include <ranges>

#include "base/log.h"
#include "feeds/sinks/kinds.h"

namespace holdfast::feeds {
namespace {

// How late a retry can be.
constexpr std::chrono::milliseconds idle_turn{200};
constexpr int unspaced_parcels = 10;

}  // namespace

Courier::Courier(Store& store, Engine& engine, const Sink& sink, const SinkSecrets& secrets,
                 SinkCounts& counts)
    : epoch(sink.epoch),
      name_(sink.id),
      policy_(policy_of(sink.settings, engine.policy())),
      counts_(counts),
      outlet_(make_outlet({sink.settings, secrets, store, engine, interruption_.get_token()})),
      outbox_(store, sink, outlet_->appetite(), policy_),
      progress_(sink.progress),
      resumes_seen_(sink.resumes),
      resumes_(sink.resumes),
      report_{sink.epoch, sink.progress},
      thread_([this] { run(); }) {
  pthread_setname_np(thread_.native_handle(), "sink");
}

Courier::~Courier() {
  interrupt();
  thread_.join();
}

void Courier::permit(const Sink& sink, Instant until) {
  const std::lock_guard lock(mutex_);
  if (sink.paused) until = {};
  const bool is_woken =
      (permitted_until_ <= steady_now() && until > permitted_until_) || resumes_ != sink.resumes;
  permitted_until_ = until;
  resumes_ = sink.resumes;
  has_news_ = has_news_ || is_woken;
  if (is_woken) changed_.notify_one();
}

void Courier::note_end(const SinkPlace& end) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(end_, end) == end || !wants_news_) return;
  has_news_ = true;
  changed_.notify_one();
}

SinkReport Courier::report() {
  const std::lock_guard lock(mutex_);
  return report_;
}

void Courier::note_stored(const SinkReport& report) {
  const std::lock_guard lock(mutex_);
  report_.parks.erase(report_.parks.begin(), report_.parks.begin() + std::ssize(report.parks));
  if (report.is_gone) report_.is_gone = false;
}

void Courier::finish() {
  const std::lock_guard lock(mutex_);
  is_finishing_ = has_news_ = true;
  changed_.notify_one();
}

void Courier::interrupt() {
  finish();
  interruption_.request_stop();
}

bool Courier::is_permitted() {
  const std::lock_guard lock(mutex_);
  return !is_finishing_ && steady_now() < permitted_until_;
}

void Courier::run() {
  std::unique_lock lock(mutex_);
  while (!is_finishing_ || outlet_->is_busy()) {
    const SinkPlace end = end_;
    const bool is_finishing = is_finishing_;
    const bool is_resumed = std::exchange(resumes_seen_, resumes_) != resumes_;
    has_news_ = wants_news_ = false;
    lock.unlock();
    if (is_resumed) {
      try_at_ = {};
      is_gone_ = false;
      outbox_.hurry();
      outlet_->hurry();
    }
    Instant next_at;
    try {
      next_at = take_turn(end, is_finishing);
    } catch (const LinkError& error) {
      if (!interruption_.stop_requested()) note_failure(error);
    } catch (const StoreError&) {
      next_at = steady_now() + idle_turn;  // The engine logs what is wrong with the store.
    } catch (const Outbox::HistoryChanged&) {
      log(Severity::warning, "a sink's last events are no longer in the store", {{"sink", name_}});
      break;
    }
    publish();
    lock.lock();
    // A sink that fails, or waits for a larger parcel, is not woken by each commit.
    wants_news_ = steady_now() >= std::max(try_at_, read_at());
    const bool has_missed_news = wants_news_ && end_ != end;
    if (!has_missed_news) changed_.wait_until(lock, next_at, [&] { return has_news_; });
  }
  lock.unlock();
  outlet_.reset();  // Closing may wait for the other side.
  has_ended_ = true;
}

Instant Courier::read_at() const {
  return paced_until_ - unspaced_parcels * outlet_->appetite().spacing;
}

void Courier::read(const SinkPlace& end) {
  const std::chrono::milliseconds spacing = outlet_->appetite().spacing;
  try {
    if (!outbox_.read(end)) paced_until_ = std::max(paced_until_, steady_now()) + spacing;
  } catch (const StoreError&) {
    // What it has can still go.
    paced_until_ = steady_now() + idle_turn + unspaced_parcels * spacing;
  }
  publish();
}

Instant Courier::take_turn(const SinkPlace& end, bool is_finishing) {
  const Instant now = steady_now();
  // It reads even where it cannot deliver, to know how far behind it is.
  if (!is_finishing && outbox_.wants(end) && now >= read_at()) read(end);
  bool has_more = false;
  if (outlet_->is_busy() || (now >= try_at_ && !is_gone_ && is_permitted())) {
    connect();
    const bool has_delivered = deliver();
    has_more = outlet_->tend() || has_delivered;
    if (!outlet_->is_busy()) note_success();
  }
  if (has_more) return now;
  Instant next_at = now + idle_turn;
  if (outbox_.wants(end) || read_at() > now) next_at = std::min(next_at, read_at());
  return try_at_ > now ? std::min(next_at, try_at_) : next_at;
}

void Courier::connect() {
  if (is_connected_) return;
  try {
    outlet_->connect();
  } catch (const LinkError& error) {
    throw LinkError(LinkError::Kind::unreachable, error.what());
  }
  is_connected_ = true;
}

bool Courier::deliver() {
  const std::vector<Message*> due = outbox_.due(system_time());
  if (due.empty() && outbox_.movements().empty() && !outlet_->is_busy()) return false;
  const auto settle = [&](bool movements_went) {
    // What an interruption cut short was not rejected.
    for (Message* message : due) {
      if (message->verdict == Message::Verdict::rejected && interruption_.stop_requested())
        message->verdict = Message::Verdict::none;
    }
    const Outbox::Tally tally = outbox_.settle(system_time(), movements_went);
    counts_.delivered += tally.delivered;
    counts_.rejected += tally.rejected;
    if (tally.delivered > 0) note_success();
  };
  try {
    outlet_->deliver({due, outbox_.movements(), [this] { return is_permitted(); }});
  } catch (...) {
    settle(false);
    throw;
  }
  settle(true);
  return true;
}

void Courier::note_failure(const LinkError& error) {
  using enum LinkError::Kind;
  is_connected_ = false;
  Time::duration delay{};
  if (error.kind == unreachable) {
    delay = reconnect_delay(failures_to_connect_++);
  } else if (error.kind == gone) {
    is_gone_ = true;
    const std::lock_guard lock(mutex_);
    report_.is_gone = true;
  } else if (error.kind == lost && !std::exchange(has_just_lost_, true)) {
    return;  // Once, the connection is simply made again.
  } else {
    const Time::duration usual =
        policy_.retry_delay(std::min(failures_++, policy_.retries - 1), random_bits());
    delay = error.retry_after ? *error.retry_after : usual;
  }
  ++counts_.failures;
  try_at_ = steady_now() + delay;
  if (progress_.error.empty())
    log(Severity::warning, "a sink is failing", {{"sink", name_}, {"error", error.what()}});
  progress_.error = error.what();
  progress_.next_attempt_at =
      error.kind == unreachable || is_gone_ ? std::nullopt : std::optional(system_time() + delay);
  if (error.kind == unreachable) has_just_lost_ = false;
}

void Courier::note_success() {
  if (!progress_.error.empty()) log(Severity::info, "a sink is working again", {{"sink", name_}});
  progress_.error.clear();
  progress_.next_attempt_at.reset();
  failures_to_connect_ = failures_ = 0;
  has_just_lost_ = false;
}

void Courier::publish() {
  outbox_.fill(progress_);
  outlet_->add_to(progress_);
  std::vector<ParkedEvent> parked = outbox_.take_parked();
  for (const ParkedEvent& event : parked | std::views::take(10))
    log(Severity::error, "an event was parked",
        {{"sink", name_}, {"subject", event.subject}, {"error", event.error}});
  const std::lock_guard lock(mutex_);
  report_.progress = progress_;
  std::ranges::move(parked, std::back_inserter(report_.parks));
}

}  // namespace holdfast::feeds

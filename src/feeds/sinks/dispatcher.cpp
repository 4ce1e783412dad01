#include "feeds/sinks/dispatcher.h"

#include <fmt/core.h>
#include <pthread.h>

#include "base/log.h"

namespace holdfast::feeds {
namespace {

// What was delivered since the last report is delivered again after a crash.
constexpr std::chrono::milliseconds report_every{250};
constexpr std::chrono::seconds time_to_finish{2};
constexpr Caller file_caller{"configuration"};

}  // namespace

void Dispatcher::start(DispatchOptions options) {
  options_ = std::move(options);
  for (const SetSink& sink : options_.from_file) {
    const Outcome outcome = engine_.run_command(sink, file_caller);
    if (const Refusal* refusal = outcome.refusal())
      throw std::runtime_error(fmt::format("the sink {}: {}", sink.id, refusal->detail));
  }
  if (!options_.from_file.empty()) tend(options_.lease);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  pthread_setname_np(thread_.native_handle(), "sinks");
}

void Dispatcher::stop() { thread_ = {}; }

void Dispatcher::note_head(const Head& head) {
  const std::lock_guard lock(mutex_);
  end_ = {head.event_count, head.movement_count};
  changes_ = head.gauge(Gauge::sink_changes);
  if (changes_ != changes_followed_) return changed_.notify_one();
  for (const auto& [id, duty] : duties_) {
    if (duty.courier) duty.courier->note_end(end_);
  }
}

std::vector<Dispatcher::Status> Dispatcher::statuses() {
  const std::lock_guard lock(mutex_);
  std::vector<Status> all;
  for (const SinkFigures& figures : sinks_) {
    const Duty& duty = duties_.at(figures.sink->id);
    all.push_back({figures, duty.courier != nullptr, duty.counts.delivered, duty.counts.rejected,
                   duty.counts.failures});
  }
  return all;
}

void Dispatcher::run(const std::stop_token& stop) {
  const auto try_to_tend = [&](std::chrono::seconds lease) {
    try {
      return tend(lease), true;
    } catch (const StoreError&) {
      return false;  // The engine logs what is wrong with the store.
    }
  };
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    const int64_t changes = changes_;
    const SinkPlace end = end_;
    const bool has_work = changes != changes_followed_ || !duties_.empty();
    lock.unlock();
    const bool has_followed = !has_work || try_to_tend(options_.lease);
    lock.lock();
    if (has_followed) changes_followed_ = changes;
    for (const auto& [id, duty] : duties_) {
      if (has_followed && duty.courier) duty.courier->note_end(changes == changes_ ? end_ : end);
    }
    changed_.wait_for(lock, stop, report_every,
                      [&] { return has_followed && changes_ != changes_followed_; });
  }

  const auto is_busy = [](const auto& entry) {
    return entry.second.courier && !entry.second.courier->has_ended();
  };
  const Instant deadline = steady_now() + time_to_finish;
  for (; std::ranges::any_of(duties_, is_busy);
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    for (const auto& [id, duty] : duties_) {
      if (duty.courier)
        steady_now() < deadline ? duty.courier->finish() : duty.courier->interrupt();
    }
  }
  if (!duties_.empty()) try_to_tend({});
  for (auto& [id, duty] : duties_) {
    retire(duty);
    duty.ending.reset();
  }
}

// A lease of zero gives each one up.
void Dispatcher::tend(std::chrono::seconds lease) {
  auto sinks =
      std::get<std::vector<SinkFigures>>(engine_.run_command(ShowSinks(), system_caller).reply);
  std::vector<std::pair<SinkFigures*, Ref<LeaseSink>>> requests;
  std::vector<Step> steps;
  for (SinkFigures& figures : sinks) {
    std::unique_lock lock(mutex_);
    Duty& duty = duties_[figures.sink->id];
    lock.unlock();
    if (std::optional<LeaseSink> request = request_for(figures, duty, lease)) {
      requests.emplace_back(&figures, std::make_shared<LeaseSink>(std::move(*request)));
      steps.push_back({requests.back().second});
    } else if (figures.sink->node != options_.node && !figures.sink->is_leased_at(figures.now)) {
      note_lag(figures, duty);
    }
  }

  // Counted from before the request, so that the lease ends here no later than in the store.
  const Instant asked_at = steady_now();
  const std::vector<Outcome> outcomes = engine_.run_steps(std::move(steps), system_caller);
  for (size_t index = 0; index < outcomes.size(); ++index) {
    const auto* figures = std::get_if<SinkFigures>(&outcomes[index].reply);
    if (figures == nullptr) continue;  // It has just been removed.
    const auto& [shown, request] = requests[index];
    *shown = *figures;
    Duty& duty = duties_.at(request->id);
    if (figures->sink->node != options_.node) continue;
    duty.renew_at = asked_at + std::chrono::milliseconds(lease) / 3;
    duty.permitted_until = asked_at + lease;
    if (request->report) duty.courier->note_stored(*request->report);
  }
  if (lease.count() == 0) return;

  for (const SinkFigures& figures : sinks) follow(figures, duties_.at(figures.sink->id));
  const auto is_removed = [&](const std::string& id) {
    return std::ranges::none_of(sinks,
                                [&](const SinkFigures& figures) { return figures.sink->id == id; });
  };
  for (auto& [id, duty] : duties_) {
    if (is_removed(id)) retire(duty);
    if (duty.ending && duty.ending->has_ended()) duty.ending.reset();
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(duties_,
                [&](const auto& entry) { return is_removed(entry.first) && !entry.second.ending; });
  sinks_ = std::move(sinks);
  engine_.watch_closely(std::ranges::any_of(
      duties_, [](const auto& entry) { return entry.second.courier != nullptr; }));
}

std::optional<LeaseSink> Dispatcher::request_for(const SinkFigures& figures, Duty& duty,
                                                 std::chrono::seconds lease) {
  const Sink& sink = *figures.sink;
  if (sink.from_file && file_settings_of(sink) == nullptr) return std::nullopt;
  LeaseSink request{sink.id, options_.node, lease, !store_.is_shared()};
  if (sink.node != options_.node) {
    const bool is_free = request.takes_over || !sink.is_leased_at(figures.now);
    return is_free && lease.count() > 0 ? std::optional(request) : std::nullopt;
  }
  if (duty.courier && duty.courier->epoch == sink.epoch) {
    SinkReport report = duty.courier->report();
    const SinkPlace& place = report.progress.place;
    // After a failover that lost commits, other events may have come to have these numbers.
    const auto is_in_history = [&] {
      return !store_.is_shared() || place == sink.progress.place ||
             store_.read_events({place.events, place.batch_token},
                                [](const auto&) { return false; });
    };
    if (!is_in_history()) {
      retire(duty);
    } else if (report.has_news_for(sink)) {
      request.report = std::move(report);
    }
  }
  const bool is_needed = request.report || steady_now() >= duty.renew_at || lease.count() == 0;
  return is_needed ? std::optional(std::move(request)) : std::nullopt;
}

void Dispatcher::note_lag(const SinkFigures& figures, Duty& duty) {
  if (figures.lag_events == 0 || steady_now() < duty.renew_at) return;
  duty.renew_at = steady_now() + std::chrono::milliseconds(options_.lease) / 3;
  const SinkProgress& progress = figures.sink->progress;
  NoteSinkLag lag{figures.sink->id, figures.now};
  store_.read_events_from(
      progress.owed.empty() ? progress.place.events : progress.owed.front().number,
      [&](const Recorded<Event>& first) { return lag.behind_since = first.at, false; });
  engine_.run_command(std::move(lag), system_caller);
}

void Dispatcher::follow(const SinkFigures& figures, Duty& duty) {
  Sink sink = *figures.sink;
  const SetSink* const from_file = file_settings_of(sink);
  const bool is_ours = sink.node == options_.node && (!sink.from_file || from_file != nullptr);
  if (duty.courier && (!is_ours || duty.courier->epoch != sink.epoch || duty.courier->has_ended()))
    retire(duty);
  if (!is_ours) return;
  if (!duty.courier && (!duty.ending || duty.ending->has_ended())) {
    duty.ending.reset();
    SinkSecrets secrets = figures.secrets ? *figures.secrets : SinkSecrets();
    if (from_file != nullptr) apply(*from_file, sink.settings = {}, secrets);
    auto courier = std::make_unique<Courier>(store_, engine_, sink, secrets, duty.counts);
    log(Severity::info, "delivering to a sink",
        {{"sink", sink.id}, {"target", sink.settings.target}});
    const std::lock_guard lock(mutex_);
    duty.courier = std::move(courier);
  }
  if (duty.courier) duty.courier->permit(sink, duty.permitted_until);
}

void Dispatcher::retire(Duty& duty) {
  if (!duty.courier) return;
  duty.courier->interrupt();
  const std::lock_guard lock(mutex_);
  duty.ending = std::move(duty.courier);
}

const SetSink* Dispatcher::file_settings_of(const Sink& sink) const {
  const auto found = std::ranges::find(options_.from_file, sink.id, &SetSink::id);
  return sink.from_file && found != options_.from_file.end() ? &*found : nullptr;
}

}  // namespace holdfast::feeds

#include "api/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "api/routes.h"

namespace holdfast::api {
namespace {

using prometheus::Counter;
using prometheus::Histogram;
template <class Metric>
using Family = prometheus::Family<Metric>;
using Buckets = Histogram::BucketBoundaries;

Buckets latency_buckets() {
  return {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10};
}

double seconds_in(auto duration) { return std::chrono::duration<double>(duration).count(); }

// One series for each value, from the start, so that a first rise shows as one.
template <class Enum, class Metric>
class ByEnum {
 public:
  ByEnum(Family<Metric>& family, const std::string& label) {
    for (size_t value = 0; value < series_.size(); ++value) {
      series_[value] = &family.Add({{label, std::string(enum_names<Enum>[value])}});
    }
  }
  Metric& operator[](Enum value) { return *series_[static_cast<size_t>(value)]; }

 private:
  std::array<Metric*, enum_names<Enum>.size()> series_{};
};

}  // namespace

struct Metrics::State {
  template <class Metric>
  Family<Metric>& family(const std::string& name, const std::string& help) {
    return prometheus::detail::Builder<Metric>()
        .Name("holdfast_" + name)
        .Help(help)
        .Register(registry);
  }
  Counter& counter(const std::string& name, const std::string& help) {
    return family<Counter>(name, help).Add({});
  }
  Histogram& histogram(const std::string& name, const std::string& help, const Buckets& buckets) {
    return family<Histogram>(name, help).Add({}, buckets);
  }
  prometheus::Gauge* gauge(const std::string& name, const std::string& help) {
    return &family<prometheus::Gauge>(name, help).Add({});
  }

  prometheus::Registry registry;

  // Finding a series by its labels would cost more than a refusal does, so each is kept once made.
  struct RouteSeries {
    std::atomic<Histogram*> latency;
    std::array<std::atomic<Counter*>, 600> by_status;
  };
  std::vector<RouteSeries> routes = std::vector<RouteSeries>(route_tag_count());
  Family<Counter>& requests = family<Counter>("requests_total", "HTTP requests answered.");
  Family<Histogram>& latency =
      family<Histogram>("request_duration_seconds", "From the end of a request to its answer.");

  Histogram& batch_commands = histogram("batch_commands", "Commands in a committed batch.",
                                        {1, 4, 16, 64, 256, 1'024, 4'096});
  Histogram& batch_round_trips = histogram(
      "batch_round_trips", "To the database, in a committed batch.", {3, 4, 6, 8, 16, 64});
  Histogram& commits =
      histogram("commit_duration_seconds", "Writing and syncing a batch.", latency_buckets());
  Counter& retried_batches =
      counter("retried_batches_total",
              "Batches begun again after a lock timeout, a deadlock or a lost connection.");
  Counter& failed_batches = counter("failed_batches_total", "Batches that the store failed.");
  ByEnum<EventType, Counter> events{family<Counter>("events_total", "Events committed."), "type"};

  ByEnum<CompensationState, Counter> compensations{
      family<Counter>("compensations_total", "Compensations that came to be in a state."), "state"};
  ByEnum<FailureCause, Counter> failures{
      family<Counter>("compensation_failures_total", "Compensations that failed."), "cause"};
  Histogram& compensation_delay =
      histogram("compensation_delay_seconds", "From a compensation's creation until it was done.",
                {1, 10, 60, 300, 900, 1'800, 3'600, 14'400, 86'400});

  std::vector<std::pair<Gauge, prometheus::Gauge*>> gauges = {
      {Gauge::orders_reserved, gauge("holds_open", "Unpaid orders that hold stock.")},
      {Gauge::orders_waiting, gauge("orders_waiting", "Orders on the waitlist.")},
      {Gauge::compensations_pending, gauge("compensations_pending", "The compensation backlog.")},
      {Gauge::compensations_failed,
       gauge("compensations_failed", "Failed compensations that wait for an operator.")},
      {Gauge::compensations_delayed,
       gauge("compensations_delayed", "Compensations pending for over 30 minutes.")}};
  ByEnum<AlertKind, prometheus::Gauge> alerts{
      family<prometheus::Gauge>("alerts_firing", "Built-in alerts that are firing."), "kind"};

  Counter& checks =
      counter("checks_total", "Checks that ran to their end, scheduled or asked for.");
  Counter& discrepancies = counter("discrepancies_found_total", "Findings of those checks.");
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

void Metrics::note_answer(size_t route_tag, int status, std::chrono::nanoseconds took) {
  State::RouteSeries& series = state_->routes[route_tag];
  std::atomic<Counter*>& count = series.by_status[status];
  if (count == nullptr) {
    const std::string route = name_of_route(route_tag);
    series.latency = &state_->latency.Add({{"route", route}}, latency_buckets());
    count = &state_->requests.Add({{"route", route}, {"status", std::to_string(status)}});
  }
  count.load()->Increment();
  series.latency.load()->Observe(seconds_in(took));
}

void Metrics::note_head(const Head& head) {
  for (const auto& [which, gauge] : state_->gauges)
    gauge->Set(static_cast<double>(head.gauge(which)));
  for (size_t value = 0; value < enum_names<AlertKind>.size(); ++value) {
    const auto kind = static_cast<AlertKind>(value);
    state_->alerts[kind].Set(static_cast<double>(head.gauge(gauge_of(kind))));
  }
}

void Metrics::note_commit(const Overlay& batch, const BatchCost& cost) {
  state_->batch_commands.Observe(static_cast<double>(cost.commands));
  state_->batch_round_trips.Observe(static_cast<double>(cost.round_trips));
  state_->commits.Observe(seconds_in(cost.commit));
  std::array<double, enum_names<EventType>.size()> events{};
  for (const Event& event : batch.events()) ++events[static_cast<size_t>(event.type)];
  for (size_t type = 0; type < events.size(); ++type) {
    if (events[type] > 0) state_->events[static_cast<EventType>(type)].Increment(events[type]);
  }

  batch.for_each_written<Compensation>([&](const Compensation* old, const Compensation& now) {
    using enum CompensationState;
    if (old == nullptr) state_->compensations[pending].Increment();
    if (now.state == (old != nullptr ? old->state : pending)) return;
    state_->compensations[now.state].Increment();
    if (now.state == failed) state_->failures[now.cause].Increment();
    if (now.state == done)
      state_->compensation_delay.Observe(seconds_in(batch.now() - now.created_at));
  });
}

void Metrics::note_retried_batch() { state_->retried_batches.Increment(); }

void Metrics::note_failed_batch() { state_->failed_batches.Increment(); }

void Metrics::note_check(const CheckReport& report) {
  state_->checks.Increment();
  state_->discrepancies.Increment(static_cast<double>(report.finding_count));
}

std::string Metrics::text() const {
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

}  // namespace holdfast::api

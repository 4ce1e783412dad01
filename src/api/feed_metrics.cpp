#include "api/feed_metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace holdfast::api {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Families {
 public:
  // It is a counter if its name ends in _total.
  void add(const std::string& name, const char* help, Labels labels, auto value) {
    prometheus::MetricFamily& family = by_name_[name];
    family.name = "holdfast_" + name;
    family.help = help;
    family.type =
        name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    prometheus::ClientMetric& series = family.metric.emplace_back();
    series.label = std::move(labels);
    series.counter.value = series.gauge.value = static_cast<double>(value);
  }

  [[nodiscard]] std::string text() const {
    std::vector<prometheus::MetricFamily> families;
    families.reserve(by_name_.size());
    for (const auto& [name, family] : by_name_) families.push_back(family);
    return prometheus::TextSerializer().Serialize(families);
  }

 private:
  std::map<std::string, prometheus::MetricFamily> by_name_;
};

}  // namespace

std::string feed_metrics(feeds::Feeds& feeds) {
  Families all;
  for (const feeds::Dispatcher::Status& status : feeds.sinks().statuses()) {
    const Sink& sink = *status.figures.sink;
    const auto add = [&](const char* name, const char* help, auto value) {
      all.add(name, help, {{"sink", sink.id}}, value);
    };
    add("sink_lag_events", "Events that a sink has yet to deliver or pass over.",
        status.figures.lag_events);
    add("sink_lag_seconds", "The age of the oldest thing that a sink has yet to deliver.",
        status.figures.lag_seconds());
    add("sink_parked", "Parked events, or SKUs that a mirror's table refuses.",
        sink.parked + sink.progress.unwritten_count);
    add("sink_paused", "Whether a sink is paused.", sink.paused);
    add("sink_failing", "Whether a sink fails as a whole.", !sink.failure().empty());
    add("sink_leased", "Whether this node holds a sink's lease.", status.is_here);
    add("sink_delivered_total", "Events that this node delivered.", status.delivered);
    add("sink_rejections_total", "Deliveries of an event that the target rejected.",
        status.rejected);
    add("sink_failures_total", "Attempts in which a sink failed as a whole.", status.failures);
  }
  for (const feeds::Consumer& consumer : feeds.consumers()) {
    const prometheus::ClientMetric::Label name{"consumer", consumer.settings.name};
    all.add("consumer_connected", "Whether a consumer is connected to its broker.", {name},
            consumer.is_connected.load());
    all.add("consumer_early", "Messages that wait for one that should have come first.", {name},
            consumer.early.load());
    for (const auto& [result, count] : {std::pair("accepted", &consumer.accepted),
                                        {"refused", &consumer.refused},
                                        {"dead", &consumer.dead}})
      all.add("consumer_messages_total", "Messages acknowledged.", {name, {"result", result}},
              count->load());
  }
  return all.text();
}

}  // namespace holdfast::api

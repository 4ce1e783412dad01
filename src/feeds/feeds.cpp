#include "feeds/feeds.h"

#include <fmt/core.h>

#include "feeds/links/url.h"
#include "feeds/sinks/kinds.h"

namespace holdfast::feeds {

void FeedOptions::add_sink(std::string name, wire::Body table) {
  SetSink& sink = sinks.emplace_back(std::get<SetSink>(parse_set_sink(std::move(name), table)));
  sink.from_file = true;
  SinkSettings settings;
  SinkSecrets secrets;
  if (const MaybeRefusal refusal = apply(sink, settings, secrets)) {
    const std::string& field = refusal->subject;
    throw wire::BadInput{
        field, refusal->detail.substr(field.size() + 1, refusal->detail.size() - field.size() - 2)};
  }
}

void FeedOptions::add_consumer(std::string name, wire::Body table) {
  const wire::ConsumerSettings& settings =
      consumers.emplace_back(wire::read_consumer(std::move(name), table));
  (settings.kind == wire::Broker::redis ? redis_url : amqp_url)(settings.url);
}

void Feeds::start(const FeedOptions& options, const std::string& node) {
  sinks_.start({fmt::format("{}/{:08x}", node, random_bits() >> 32), options.lease, options.sinks});
  for (const wire::ConsumerSettings& settings : options.consumers)
    consumers_.emplace_back(engine_, parse_, settings, node + "/" + settings.name, options.lease);
}

void Feeds::stop() {
  consumers_.clear();
  sinks_.stop();
}

}  // namespace holdfast::feeds

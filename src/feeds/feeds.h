#pragma once

#include "feeds/queues/consumer.h"
#include "feeds/sinks/dispatcher.h"

namespace holdfast::feeds {

struct FeedOptions {
  std::chrono::seconds lease{15};
  std::vector<SetSink> sinks;
  std::vector<wire::ConsumerSettings> consumers;

  // Each takes a table of the configuration file as JSON, and throws BadInput.
  void add_sink(std::string name, wire::Body table);
  void add_consumer(std::string name, wire::Body table);
};

// A node's events out and commands in.
class Feeds {
 public:
  Feeds(Store& store, Engine& engine, ParsePost parse)
      : engine_(engine), parse_(parse), sinks_(store, engine) {}

  // Both need a running engine, and no other thread to be using the consumers. `node` names this
  // server among the others. `start` may throw.
  void start(const FeedOptions& options, const std::string& node);
  void stop();

  Dispatcher& sinks() { return sinks_; }
  [[nodiscard]] const std::list<Consumer>& consumers() const { return consumers_; }

 private:
  Engine& engine_;
  ParsePost parse_;
  Dispatcher sinks_;
  std::list<Consumer> consumers_;
};

}  // namespace holdfast::feeds

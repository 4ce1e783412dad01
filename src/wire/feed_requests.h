#pragma once

// What sets up sinks and consumers, and what a queue brings. Each function throws BadInput.

#include "domain/commands.h"
#include "domain/roles.h"
#include "wire/input.h"

namespace holdfast::wire {

// Leaves the URL and the secret unchecked, and `target` empty.
SetSink read_sink(std::string id, Body body);

Command parse_sink_control(AuditAction action, std::string id, Body body);
template <AuditAction action>
Command parse_sink_control(std::string&& id, Body body) {
  return parse_sink_control(action, std::move(id), body);
}

struct ReplayRequest {
  std::string cursor, reason;
};
ReplayRequest parse_replay(Body body);

BOOST_DEFINE_ENUM_CLASS(Broker, rabbitmq, redis)

struct ConsumerSettings {
  std::string name;
  Broker kind{};
  std::string url, ca_file;
  Role role{};
  std::string queue = "holdfast.commands";
  std::string results, dead_letters;
  int64_t patience_seconds = 900;
  int64_t timeout_seconds = 15;
};
ConsumerSettings read_consumer(std::string name, Body body);

// Its body points into the message, and has not been read yet.
struct QueuedRequest {
  std::string id, path;
  Body body;
};
QueuedRequest parse_queued(Body message);

}  // namespace holdfast::wire

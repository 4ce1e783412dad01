#pragma once

#include <memory>
#include <vector>

#include "feeds/links/link.h"

namespace holdfast::feeds {

struct AmqpMessage {
  uint64_t tag = 0;  // Of one that was received.
  std::string body;
  std::string content_type, message_id, correlation_id;
  std::vector<std::pair<std::string, std::string>> headers;  // Only of one that is sent.
};

// One channel on a connection to RabbitMQ, which either publishes or consumes. Every call may throw
// LinkError.
class Amqp {
 public:
  explicit Amqp(const LinkOptions& options);
  ~Amqp();
  Amqp(const Amqp&) = delete;
  Amqp& operator=(const Amqp&) = delete;

  // One that exists is left as it is. A new one is durable, and a new exchange routes by topic.
  void require_exchange(const std::string& name);
  void require_queue(const std::string& name);

  void start_publishing();
  // Persistent and mandatory.
  void publish(const std::string& exchange, const std::string& routing_key,
               const AmqpMessage& message);
  enum class Fate { unknown, stored, unroutable, refused };
  // Waits for those published since the last call, and gives theirs in order.
  std::vector<Fate> await_fates();

  void start_consuming(const std::string& queue, uint16_t unacknowledged_max);
  std::optional<AmqpMessage> receive(std::chrono::milliseconds wait);
  void acknowledge(uint64_t tag);

  // For one that publishes, while it is idle.
  void exchange_heartbeats();
  // For one that consumes, while it takes no more.
  void send_heartbeat();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace holdfast::feeds

#pragma once

// The thin part of a consumer: how to take commands from one kind of broker.

#include <span>

#include "domain/outcome.h"
#include "feeds/links/link.h"
#include "wire/feed_requests.h"

namespace holdfast::feeds {

struct Letter {
  // The broker's own.
  uint64_t tag = 0;
  std::vector<std::string> original;

  std::string id, path, body;
  MaybeRefusal fault;  // Where those could not be read.
};

struct Settlement {
  const Letter* letter = nullptr;
  int status = 0;
  std::string reply;  // JSON, where it is published or is a reason.
  bool is_dead = false;
  // What is left to publish.
  bool owes_result = false, owes_dead_letter = is_dead;
};

// A connection, which ends with it. What was taken and not settled is then delivered again. Every
// call may throw LinkError.
class Inbox {
 public:
  // The most that are taken and not yet settled.
  static constexpr size_t open_max = 10'000;
  // Roughly the most that are taken at once.
  static constexpr size_t bytes_max = size_t{4} << 20;

  virtual ~Inbox() = default;
  // Waits only for the first.
  virtual std::vector<Letter> take(size_t count_max, std::chrono::milliseconds wait) = 0;
  // Publishes what they owe, and crosses off what is stored. Says why, if anything is not.
  virtual std::optional<std::string> publish(std::span<Settlement> settlements) = 0;
  virtual void acknowledge(std::span<const Letter* const> letters) = 0;
  // Tells the broker that this consumer lives, and still has these.
  virtual void keep(std::span<const Letter* const> letters) = 0;
};

struct InboxSetup {
  const wire::ConsumerSettings& settings;
  std::string node;            // The same after a restart, if it can be.
  std::chrono::seconds lease;  // After which another node's letters are taken over.
  std::stop_token stop;

  [[nodiscard]] LinkOptions link() const {
    return {settings.url, settings.ca_file, std::chrono::seconds(settings.timeout_seconds), stop};
  }
};

std::unique_ptr<Inbox> open_rabbitmq_inbox(const InboxSetup& setup);
std::unique_ptr<Inbox> open_redis_inbox(const InboxSetup& setup);

}  // namespace holdfast::feeds

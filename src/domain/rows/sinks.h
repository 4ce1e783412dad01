#pragma once

// Where events are delivered, and how far each delivery has got.

#include <map>

#include "domain/limits.h"
#include "domain/rows/stock.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(SinkKind, webhook, rabbitmq, redis, clickhouse, mirror)

// domain/sinks/settings.h gives each one's kinds, range and default.
BOOST_DEFINE_ENUM_CLASS(SinkOption, timeout_seconds, first_retry_seconds, retries,
                        lag_alert_seconds, ca_file, batch_size, connections, exchange, stream,
                        max_length, table, sku_column, available_column, on_hand_column,
                        locked_column)

struct SinkSettings {
  SinkKind kind{};
  std::string target;               // The URL, less whatever may be secret.
  std::vector<std::string> events;  // Patterns. With none, every event.
  std::map<SinkOption, std::string> options;

  bool operator==(const SinkSettings&) const = default;
};
BOOST_DESCRIBE_STRUCT(SinkSettings, (), (kind, target, events, options))

// Apart from its sink, so that no reply or audit entry holds it. None is stored for a sink from a
// configuration file.
struct SinkSecrets {
  std::string id;
  std::string url;
  std::string signing;  // For a webhook: one or more, with spaces between.

  bool operator==(const SinkSecrets&) const = default;
};
BOOST_DESCRIBE_STRUCT(SinkSecrets, (), (id, url, signing))

// How many events and movements lie behind it.
struct SinkPlace {
  uint64_t events = 0;
  uint64_t movements = 0;
  uint64_t batch_token = 0;  // Of the last of those events, where it is known.

  bool operator==(const SinkPlace&) const = default;
};
BOOST_DESCRIBE_STRUCT(SinkPlace, (), (events, movements, batch_token))

// An event behind the cursor that is still owed: it was rejected, or follows one of its subject
// that was.
struct OwedEvent {
  uint64_t number = 0;
  uint64_t attempts = 0;
  std::optional<Time> first_rejected_at, next_attempt_at;
  std::string error;

  bool operator==(const OwedEvent&) const = default;
};
BOOST_DESCRIBE_STRUCT(OwedEvent, (), (number, attempts, first_rejected_at, next_attempt_at, error))

struct UnwrittenSku {
  std::string sku, error;

  bool operator==(const UnwrittenSku&) const = default;
};
BOOST_DESCRIBE_STRUCT(UnwrittenSku, (), (sku, error))

// The part of a sink's row that the holder of its lease writes.
struct SinkProgress {
  SinkPlace place;
  std::vector<OwedEvent> owed;  // By number.
  uint64_t delivered = 0;
  std::optional<Time> delivered_at;
  std::optional<Time> behind_since;  // The time of the oldest thing not yet delivered.
  std::string error;                 // While the sink as a whole fails.
  std::optional<Time> next_attempt_at;
  uint64_t unwritten_count = 0;  // SKUs that a mirror's table refuses, and the first few.
  std::vector<UnwrittenSku> unwritten;

  bool operator==(const SinkProgress&) const = default;
};
BOOST_DESCRIBE_STRUCT(SinkProgress, (),
                      (place, owed, delivered, delivered_at, behind_since, error, next_attempt_at,
                       unwritten_count, unwritten))

struct Sink {
  std::string id;
  SinkSettings settings;
  bool from_file = false;
  bool paused = false;
  uint64_t resumes = 0;
  // The fence. It changes with the lease's holder, and whenever an admin makes its work stale.
  uint64_t epoch = 0;
  std::string node;
  std::optional<Time> lease_ends_at;
  SinkProgress progress;
  uint64_t parked = 0;

  [[nodiscard]] bool is_leased_at(Time now) const { return lease_ends_at > now; }
  // Empty unless it fails as a whole, or its target rejects whatever it is sent.
  [[nodiscard]] std::string_view failure() const {
    size_t rejected = 0;
    for (const OwedEvent& owed : progress.owed) {
      if (owed.first_rejected_at > progress.delivered_at) ++rejected;
      const bool is_stuck = progress.owed.size() >= limits::owed_events && !owed.error.empty();
      if (progress.error.empty() && (is_stuck || rejected > limits::rejections_in_a_row))
        return owed.error;
    }
    return progress.error;
  }
};
BOOST_DESCRIBE_STRUCT(Sink, (),
                      (id, settings, from_file, paused, resumes, epoch, node, lease_ends_at,
                       progress, parked))

// The one row that names every sink. Its id is empty.
struct SinkDirectory {
  std::string id;
  std::vector<std::string> sinks;
  uint64_t changes = 0;  // Other than progress. Epochs are drawn from it.
};
BOOST_DESCRIBE_STRUCT(SinkDirectory, (), (id, sinks, changes))

BOOST_DEFINE_ENUM_CLASS(ParkedState, parked, retried, discarded)

struct ParkedEvent {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  std::string sink, subject;
  uint64_t event_number = 0;
  std::string event;  // As it was sent.
  uint64_t attempts = 0;
  std::string error;
  ParkedState state{};
};
BOOST_DESCRIBE_STRUCT(ParkedEvent, (),
                      (id, number, created_at, sink, subject, event_number, event, attempts, error,
                       state))

}  // namespace holdfast

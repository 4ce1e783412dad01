#pragma once

// The thin part of a sink: how to hand things to one kind of system.

#include <functional>

#include "domain/sinks/settings.h"
#include "engine/engine.h"
#include "feeds/links/link.h"

namespace holdfast::feeds {

struct Message {
  Recorded<Event> event;
  OwedEvent owed;
  uint64_t previous_batch_token = 0;

  // Set by an outlet.
  enum class Verdict { none, delivered, rejected } verdict = Verdict::none;
  bool was_cut_off = false;

  void reject(std::string error) {
    verdict = Verdict::rejected;
    owed.error = std::move(error);
  }
};

struct Parcel {
  std::span<Message* const> messages;  // Those of one subject are in order.
  std::span<const Recorded<Movement>> movements;
  std::function<bool()> may_go_on;  // For an outlet that makes many requests.
};

// One thread uses it. `connect` comes first, and again after any call has thrown LinkError.
class Outlet {
 public:
  struct Appetite {
    size_t entries = 1'000;  // In one parcel.
    // Between parcels that are not full, but for the first few after a quiet time.
    std::chrono::milliseconds spacing{10};
    bool takes_movements = false;
  };

  virtual ~Outlet() = default;
  [[nodiscard]] virtual Appetite appetite() const { return {}; }
  virtual void connect() = 0;
  // Delivers all the movements. It may leave messages with no verdict, to be offered again, and
  // must let none overtake one of its subject that is not delivered.
  virtual void deliver(const Parcel& parcel) = 0;
  // Whether messages with no verdict are in flight. Then `deliver` is called again, even to stop.
  [[nodiscard]] virtual bool is_busy() const { return false; }
  // Called between parcels, and several times a second. True if it has more to do.
  virtual bool tend() { return false; }
  // The target is said to be mended.
  virtual void hurry() {}
  virtual void add_to(SinkProgress& /*progress*/) const {}
};

struct OutletSetup {
  SinkSettings settings;
  SinkSecrets secrets;
  Store& store;
  Engine& engine;
  std::stop_token stop;

  [[nodiscard]] LinkOptions link() const {
    return {secrets.url, text(SinkOption::ca_file),
            std::chrono::seconds(number_of(settings, SinkOption::timeout_seconds)), stop};
  }
  [[nodiscard]] std::string text(SinkOption option) const {
    return std::string(text_of(settings, option));
  }
};

// These do no I/O.
std::unique_ptr<Outlet> make_webhook(const OutletSetup& setup);
std::unique_ptr<Outlet> make_rabbitmq(const OutletSetup& setup);
std::unique_ptr<Outlet> make_redis(const OutletSetup& setup);
std::unique_ptr<Outlet> make_clickhouse(const OutletSetup& setup);
std::unique_ptr<Outlet> make_mirror(const OutletSetup& setup);

// The messages that can be in flight together, where each succeeds or fails alone.
std::vector<Message*> first_of_each_subject(std::span<Message* const> messages);

}  // namespace holdfast::feeds

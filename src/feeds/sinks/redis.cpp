#include "feeds/links/redis.h"

#include "feeds/sinks/outlet.h"
#include "wire/replies.h"

namespace holdfast::feeds {
namespace {

class RedisStream final : public Outlet {
 public:
  explicit RedisStream(const OutletSetup& setup)
      : options_(setup.link()),
        stream_(setup.text(SinkOption::stream)),
        max_length_(setup.text(SinkOption::max_length)) {}

  [[nodiscard]] Appetite appetite() const override { return {.entries = 4'096}; }

  void connect() override { link_.emplace(options_); }

  // One transaction, so that a server short of memory cannot take an event and not the one before.
  void deliver(const Parcel& parcel) override {
    link_->add({"MULTI"});
    for (const Message* message : parcel.messages) {
      json_.clear();
      JsonWriter(json_).value(message->event);
      link_->add({"XADD", stream_, "*", "type", event_type_name(message->event.entry.type), "event",
                  json_.view()});
    }
    if (!max_length_.empty()) link_->add({"XTRIM", stream_, "MAXLEN", "~", max_length_});
    link_->add({"EXEC"});
    link_->run();
    for (Message* message : parcel.messages) message->verdict = Message::Verdict::delivered;
  }

 private:
  LinkOptions options_;
  std::string stream_, max_length_;
  std::optional<Redis> link_;
  Buffer json_;
};

}  // namespace

std::unique_ptr<Outlet> make_redis(const OutletSetup& setup) {
  return std::make_unique<RedisStream>(setup);
}

}  // namespace holdfast::feeds

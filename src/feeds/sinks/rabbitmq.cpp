#include "feeds/links/amqp.h"
#include "feeds/sinks/outlet.h"
#include "wire/replies.h"

namespace holdfast::feeds {
namespace {

class RabbitMq final : public Outlet {
 public:
  explicit RabbitMq(const OutletSetup& setup)
      : options_(setup.link()), exchange_(setup.text(SinkOption::exchange)) {}

  void connect() override {
    link_.emplace(options_);
    link_->require_exchange(exchange_);
    link_->start_publishing();
  }

  void deliver(const Parcel& parcel) override {
    const std::vector<Message*> messages = first_of_each_subject(parcel.messages);
    for (const Message* message : messages) {
      const Recorded<Event>& event = message->event;
      link_->publish(exchange_, event_type_name(event.entry.type),
                     {.body = to_json(event, 1'024),
                      .content_type = "application/cloudevents+json",
                      .message_id = event_id(event)});
    }
    const std::vector<Amqp::Fate> fates = link_->await_fates();
    for (size_t index = 0; index < fates.size(); ++index) {
      if (fates[index] == Amqp::Fate::stored)
        messages[index]->verdict = Message::Verdict::delivered;
      if (fates[index] == Amqp::Fate::unroutable)
        messages[index]->reject("No queue is bound for " +
                                event_type_name(messages[index]->event.entry.type) + ".");
    }
    if (std::ranges::count(fates, Amqp::Fate::refused) > 0)
      throw LinkError(LinkError::Kind::refused,
                      "RabbitMQ would not take a message. A queue may be full.");
  }

  bool tend() override { return link_->exchange_heartbeats(), false; }

 private:
  LinkOptions options_;
  std::string exchange_;
  std::optional<Amqp> link_;
};

}  // namespace

std::unique_ptr<Outlet> make_rabbitmq(const OutletSetup& setup) {
  return std::make_unique<RabbitMq>(setup);
}

}  // namespace holdfast::feeds

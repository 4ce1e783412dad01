#include <algorithm>

#include "feeds/links/amqp.h"
#include "feeds/queues/inbox.h"
#include "wire/replies.h"

namespace holdfast::feeds {
namespace {

enum Original { body, content_type, message_id, correlation_id };

Letter letter_of(AmqpMessage message) {
  Letter letter{message.tag,
                {std::move(message.body), std::move(message.content_type),
                 std::move(message.message_id), std::move(message.correlation_id)}};
  try {
    const wire::QueuedRequest request = wire::parse_queued(wire::Body(letter.original[body]));
    letter.id = request.id;
    letter.path = request.path;
    letter.body = request.body.text();
  } catch (const wire::BadInput& error) {
    letter.fault = invalid_field(error.field.empty() ? "message" : error.field, error.problem);
  }
  return letter;
}

// A broker short of memory stops reading from whoever publishes, so that has its own connection.
class RabbitMqInbox final : public Inbox {
 public:
  explicit RabbitMqInbox(const InboxSetup& setup)
      : settings_(setup.settings), options_(setup.link()), in_(options_) {
    connect_to_publish();
    in_.require_queue(settings_.queue);
    in_.start_consuming(settings_.queue, open_max);
  }

  std::vector<Letter> take(size_t count_max, std::chrono::milliseconds wait) override {
    std::vector<Letter> letters;
    for (size_t bytes = 0; letters.size() < count_max && bytes < bytes_max;) {
      std::optional<AmqpMessage> message = in_.receive(std::exchange(wait, {}));
      if (!message) break;
      bytes += message->body.size();
      letters.push_back(letter_of(std::move(*message)));
    }
    return letters;
  }

  std::optional<std::string> publish(std::span<Settlement> settlements) override {
    std::vector<bool*> owed;
    for (Settlement& settlement : settlements) {
      if (settlement.owes_dead_letter) {
        out_->publish("", settings_.dead_letters, dead_letter_of(settlement));
        owed.push_back(&settlement.owes_dead_letter);
      }
      if (settlement.owes_result) {
        out_->publish("", settings_.results, result_of(settlement));
        owed.push_back(&settlement.owes_result);
      }
    }
    const std::vector<Amqp::Fate> fates = out_->await_fates();
    for (size_t index = 0; index < fates.size(); ++index)
      *owed[index] = fates[index] != Amqp::Fate::stored;
    if (std::ranges::count(fates, Amqp::Fate::unroutable) > 0) connect_to_publish();
    if (std::ranges::count(fates, Amqp::Fate::stored) == std::ssize(fates)) return std::nullopt;
    return "The queue of results or of dead letters is full, or has gone.";
  }

  void acknowledge(std::span<const Letter* const> letters) override {
    for (const Letter* letter : letters) in_.acknowledge(letter->tag);
  }

  void keep(std::span<const Letter* const> /*letters*/) override {
    out_->exchange_heartbeats();
    in_.send_heartbeat();
  }

 private:
  void connect_to_publish() {
    out_.emplace(options_);
    out_->require_queue(settings_.dead_letters);
    if (!settings_.results.empty()) out_->require_queue(settings_.results);
    out_->start_publishing();
  }

  static AmqpMessage dead_letter_of(const Settlement& settlement) {
    constexpr size_t error_bytes_max = 16'384;  // Headers must fit one frame.
    const std::vector<std::string>& original = settlement.letter->original;
    const std::string error = settlement.reply.size() <= error_bytes_max
                                  ? settlement.reply
                                  : presentable(settlement.reply);
    return {0,
            original[body],
            original[content_type],
            original[message_id],
            original[correlation_id],
            {{"x-holdfast-error", error}}};
  }

  static AmqpMessage result_of(const Settlement& settlement) {
    const Letter& letter = *settlement.letter;
    return {.body = json_object([&](JsonWriter& json) {
              json.name_or_null("id", letter.id);
              json.name_or_null("path", letter.path);
              json.field("status", settlement.status);
              json.key("body").raw(settlement.reply);
            }),
            .content_type = "application/json",
            .correlation_id = letter.original[correlation_id]};
  }

  const wire::ConsumerSettings& settings_;
  LinkOptions options_;
  Amqp in_;
  std::optional<Amqp> out_;
};

}  // namespace

std::unique_ptr<Inbox> open_rabbitmq_inbox(const InboxSetup& setup) {
  return std::make_unique<RabbitMqInbox>(setup);
}

}  // namespace holdfast::feeds

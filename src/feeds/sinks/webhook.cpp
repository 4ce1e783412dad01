#include <fmt/core.h>

#include "feeds/links/poster.h"
#include "feeds/sinks/outlet.h"
#include "feeds/sinks/signatures.h"
#include "wire/replies.h"

namespace holdfast::feeds {
namespace {

class Webhook final : public Outlet {
 public:
  explicit Webhook(const OutletSetup& setup)
      : signer_(setup.secrets.signing),
        batch_max_(number_of(setup.settings, SinkOption::batch_size)),
        poster_(setup.link(),
                batch_max_ > 1 ? 1 : number_of(setup.settings, SinkOption::connections)) {}

  void connect() override {}

  void deliver(const Parcel& parcel) override {
    batch_max_ > 1 ? deliver_together(parcel.messages) : deliver_singly(parcel);
  }

 private:
  enum class Blame { nobody, event, endpoint };

  void deliver_singly(const Parcel& parcel) {
    const std::vector<Message*> messages = first_of_each_subject(parcel.messages);
    // Progress is reported between calls.
    const Instant report_at = steady_now() + std::chrono::seconds(1);
    size_t sent = 0;
    std::optional<PostResult> failure;
    const auto next = [&]() -> std::optional<Post> {
      if (sent == messages.size() || failure || steady_now() > report_at || !parcel.may_go_on())
        return std::nullopt;
      const Recorded<Event>& event = messages[sent]->event;
      return signed_post(sent++, event_id(event), "cloudevents+json", to_json(event, 1'024));
    };
    poster_.run(next, [&](const PostResult& result) {
      Message& message = *messages[result.tag];
      switch (blame(result, message)) {
        case Blame::nobody: message.verdict = Message::Verdict::delivered; break;
        case Blame::event: message.reject(result.problem()); break;
        case Blame::endpoint: failure = result; break;
      }
    });
    if (failure) throw error_of(*failure);
  }

  // A rejected batch is halved until the event to blame is alone, and that one is retried alone.
  void deliver_together(std::span<Message* const> messages) {
    constexpr size_t bytes_max = size_t{1} << 20;
    const auto is_suspect = [&](size_t index) { return messages[index]->owed.attempts > 0; };
    Buffer body;
    JsonWriter json(body);
    size_t count = 0;
    json.array([&] {
      do {
        json.value(messages[count++]->event);
      } while (count < std::min(batch_, messages.size()) && body.size() < bytes_max &&
               !is_suspect(0) && !is_suspect(count));
    });
    // The same id only ever has the same events.
    const std::string id =
        fmt::format("{}_{:016x}", event_id(messages.front()->event), stable_hash(body.view()));
    const PostResult result =
        poster_.post(signed_post(0, id, "cloudevents-batch+json", std::move(body).take()));
    const Blame blamed = blame(result, *messages.front());
    if (blamed == Blame::endpoint) throw error_of(result);
    if (blamed == Blame::nobody) {
      for (Message* message : messages.first(count)) message->verdict = Message::Verdict::delivered;
      batch_ = std::min(batch_max_, batch_ + batch_ / 4 + 1);
    } else if (count == 1) {
      messages.front()->reject(result.problem());
    } else {
      batch_ = count / 2;
    }
  }

  Blame blame(const PostResult& result, const Message& first) {
    if (result.succeeded()) return unanswered_in_a_row_ = 0, Blame::nobody;
    if (!result.was_sent || result.retry_after) return Blame::endpoint;
    switch (result.status) {
      // One event may crash or hang its handler. Several in a row mean an endpoint in trouble.
      case 0:
      case 502:
      case 504: {
        constexpr size_t unanswered_max = 3;
        if (first.owed.attempts > 0 || ++unanswered_in_a_row_ <= unanswered_max)
          return Blame::event;
        unanswered_in_a_row_ = 0;
        return Blame::endpoint;
      }
      case 400:
      case 404:  // A handler may say it of the order that it is told of.
      case 409:
      case 413:
      case 422:
      case 500:
      case 501: return Blame::event;
      default: return Blame::endpoint;
    }
  }

  static LinkError error_of(const PostResult& result) {
    using enum LinkError::Kind;
    if (!result.was_sent) return result.as_error();
    return {result.status == 410 ? gone : refused, result.problem(), result.retry_after};
  }

  [[nodiscard]] Post signed_post(size_t tag, const std::string& id, std::string_view media_type,
                                 std::string body) const {
    const int64_t now =
        std::chrono::floor<std::chrono::seconds>(system_time()).time_since_epoch().count();
    return {tag,
            {fmt::format("Content-Type: application/{}", media_type), "webhook-id: " + id,
             fmt::format("webhook-timestamp: {}", now),
             "webhook-signature: " + signer_.sign(id, now, body)},
            std::move(body)};
  }

  Signer signer_;
  size_t batch_max_;
  size_t batch_ = batch_max_;
  size_t unanswered_in_a_row_ = 0;
  Poster poster_;
};

}  // namespace

std::unique_ptr<Outlet> make_webhook(const OutletSetup& setup) {
  return std::make_unique<Webhook>(setup);
}

}  // namespace holdfast::feeds

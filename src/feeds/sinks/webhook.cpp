#include <fmt/core.h>

#include <set>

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
                batch_max_ > 1 ? 1 : number_of(setup.settings, SinkOption::connections),
                setup.secrets.url) {}

  void connect() override {}

  void deliver(const Parcel& parcel) override {
    batch_max_ > 1 ? deliver_together(parcel.messages) : deliver_singly(parcel);
  }

  [[nodiscard]] bool is_busy() const override { return !in_flight_.empty(); }

 private:
  enum class Blame { nobody, connection, event, endpoint };

  // It returns soon, with slow requests still in flight, so that later events can go beside them.
  void deliver_singly(const Parcel& parcel) {
    constexpr std::chrono::milliseconds turn{10};
    const std::vector<Message*> messages = first_of_each_subject(parcel.messages);
    const Instant end = steady_now() + turn;
    auto next = messages.begin();
    do {
      for (; next != messages.end() && poster_.has_room() && !failure_ && parcel.may_go_on();
           ++next) {
        const Recorded<Event>& event = (*next)->event;
        if ((*next)->verdict != Message::Verdict::none || !in_flight_.insert(event.number).second)
          continue;
        poster_.start(
            signed_post(event.number, event_id(event), "cloudevents+json", to_json(event, 1'024)));
      }
      for (const PostResult& result : poster_.advance(is_busy() ? turn : turn.zero())) {
        in_flight_.erase(result.tag);
        const auto is_its = [&](const Message* message) {
          return message->event.number == result.tag;
        };
        if (const auto found = std::ranges::find_if(messages, is_its); found != messages.end())
          judge(result, **found);
      }
    } while (steady_now() < end &&
             (is_busy() || (next != messages.end() && !failure_ && parcel.may_go_on())));
    if (failure_ && !is_busy()) throw error_of(*std::exchange(failure_, std::nullopt));
  }

  void judge(const PostResult& result, Message& message) {
    switch (blame(result, message)) {
      case Blame::nobody: message.verdict = Message::Verdict::delivered; break;
      case Blame::connection: break;
      case Blame::event: message.reject(result.problem()); break;
      case Blame::endpoint:
        if (!failure_ || wait_asked_by(result) > wait_asked_by(*failure_)) failure_ = result;
        break;
    }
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
    if (blamed == Blame::connection) return;
    if (blamed == Blame::nobody) {
      for (Message* message : messages.first(count)) message->verdict = Message::Verdict::delivered;
      batch_ = std::min(batch_max_, batch_ + batch_ / 4 + 1);
    } else if (count == 1) {
      messages.front()->reject(result.problem());
    } else {
      batch_ = count / 2;
    }
  }

  Blame blame(const PostResult& result, Message& first) {
    if (result.succeeded()) return unanswered_in_a_row_ = 0, Blame::nobody;
    if (!result.was_sent || result.retry_after) return Blame::endpoint;
    if (result.status == 0 && !result.timed_out && !std::exchange(first.was_cut_off, true))
      return Blame::connection;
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

  static std::optional<std::chrono::seconds> wait_asked_by(const PostResult& result) {
    return result.status == 410 ? std::chrono::seconds::max() : result.retry_after;
  }

  static LinkError error_of(const PostResult& result) {
    using enum LinkError::Kind;
    if (!result.was_sent) return result.as_error();
    return {result.status == 410 ? gone : refused, result.problem(), result.retry_after};
  }

  [[nodiscard]] Post signed_post(uint64_t tag, const std::string& id, std::string_view media_type,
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
  std::set<uint64_t> in_flight_;
  std::optional<PostResult> failure_;  // Thrown once nothing is in flight.
};

}  // namespace

std::unique_ptr<Outlet> make_webhook(const OutletSetup& setup) {
  return std::make_unique<Webhook>(setup);
}

}  // namespace holdfast::feeds

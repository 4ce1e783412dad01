#include "wire/feed_requests.h"

#include "domain/sinks/settings.h"
#include "wire/json_reader.h"
#include "wire/replies.h"

namespace holdfast::wire {
namespace {

struct OptionField {
  SinkOption option{};
  std::string_view name = name_of(option);
  bool required = false;

  void read_into(SetSink& command, Value& value) const {
    std::optional<std::string>& given = command.options[option];
    if (is_null(value)) return;
    if (const int64_t most = rule_of(option).most) {
      given = std::to_string(read_integer_between(value, 1, most));
    } else {
      given = option == SinkOption::ca_file ? read_text(value) : read_name(value);
    }
  }
};

// It may be left out, but not cleared, as it would be by a script whose variable is unset.
struct SecretField {
  std::string_view name;
  std::string SetSink::* member;
  bool required = false;

  void read_into(SetSink& command, Value& value) const {
    command.*member = read_text(value);
    if ((command.*member).empty()) throw BadInput{{}, "must not be empty"};
  }
};

std::vector<std::string> read_patterns(Value& list) {
  std::vector<std::string> patterns = read_array(list, 100, [](Value& value) {
    std::string pattern = read_text(value);
    if (event_types_like(std::array{pattern}).none())
      throw BadInput{{}, "matches no event type, as holdfast.order.* or holdfast.stock.low would"};
    return pattern;
  });
  if (patterns.empty()) throw BadInput{{}, "must not be empty. For every event, leave it out"};
  return patterns;
}

BOOST_DEFINE_ENUM_CLASS(Start, now, oldest)

bool read_start(Value& value) { return read_enum<Start>(value) == Start::oldest; }

Role read_queue_role(Value& value) {
  const std::optional<Role> role = enum_named<Role>(read_text(value));
  if (!role || role == Role::admin || role == Role::viewer)
    throw BadInput{{}, "must be storefront, warehouse or operator"};
  return *role;
}

}  // namespace

SetSink read_sink(std::string id, Body body) {
  using C = SetSink;
  const auto read = [&]<size_t... option>(std::index_sequence<option...>) {
    return read_body(body, C{std::move(id)}, optional("kind", &C::kind, read_enum<SinkKind>),
                     SecretField{"url", &C::url}, SecretField{"secret", &C::signing},
                     optional("events", &C::events, read_patterns),
                     optional("from", &C::from_oldest, read_start),
                     OptionField{static_cast<SinkOption>(option)}...);
  };
  SetSink command = read(std::make_index_sequence<enum_names<SinkOption>.size()>());
  if (command.kind && command.url.empty()) throw BadInput{"url", "is required with kind"};
  if (!command.kind && !command.url.empty()) throw BadInput{"kind", "is required with url"};
  return command;
}

Command parse_sink_control(AuditAction action, std::string id, Body body) {
  return read_body(body, ControlSink{action, std::move(id)},
                   optional("reason", &ControlSink::reason, read_text));
}

ReplayRequest parse_replay(Body body) {
  return read_body(body, ReplayRequest{}, required("cursor", &ReplayRequest::cursor, read_text),
                   optional("reason", &ReplayRequest::reason, read_text));
}

ConsumerSettings read_consumer(std::string name, Body body) {
  using C = ConsumerSettings;
  C settings = read_body(
      body, C{std::move(name)}, required("kind", &C::kind, read_enum<Broker>),
      required("url", &C::url, read_text), required("role", &C::role, read_queue_role),
      optional("queue", &C::queue, read_name), optional("results", &C::results, read_name),
      optional("dead_letters", &C::dead_letters, read_name),
      // RabbitMQ ends a consumer that keeps a message for half an hour.
      optional("patience_seconds", &C::patience_seconds, read_integer<1, 1'500>),
      optional("timeout_seconds", &C::timeout_seconds, read_integer<1, 300>),
      optional("ca_file", &C::ca_file, read_text));
  if (settings.dead_letters.empty()) settings.dead_letters = settings.queue + ".dead";
  if (settings.dead_letters == settings.queue)
    throw BadInput{"dead_letters", "must not be the queue"};
  if (settings.results == settings.queue) throw BadInput{"results", "must not be the queue"};
  return settings;
}

QueuedRequest parse_queued(Body message) {
  using C = QueuedRequest;
  return read_body(message, C{}, required("path", &C::path, read_text),
                   optional("body", &C::body, read_unparsed), optional("id", &C::id, read_name));
}

}  // namespace holdfast::wire

#include "feeds/links/amqp.h"

#include <amqp.h>
#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <fmt/core.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/check.h"
#include "feeds/links/url.h"

namespace holdfast::feeds {
namespace {

using enum LinkError::Kind;

constexpr amqp_channel_t channel = 1;
constexpr int heartbeat_seconds = 20;

amqp_bytes_t bytes_of(const std::string& text) {
  return {text.size(), const_cast<char*>(text.data())};
}
std::string text_of(amqp_bytes_t bytes) {
  return {static_cast<const char*>(bytes.bytes), bytes.len};
}

timeval timeval_of(std::chrono::microseconds time) {
  return {time.count() / 1'000'000, time.count() % 1'000'000};
}

void require_ok(int status, LinkError::Kind kind = lost) {
  if (status != AMQP_STATUS_OK)
    throw LinkError(kind, fmt::format("RabbitMQ: {}", amqp_error_string2(status)));
}

void throw_if_a_close(const amqp_method_t& method) {
  if (method.id == AMQP_CONNECTION_CLOSE_METHOD)
    throw LinkError(lost,
                    text_of(static_cast<amqp_connection_close_t*>(method.decoded)->reply_text));
  if (method.id != AMQP_CHANNEL_CLOSE_METHOD) return;
  const auto& close = *static_cast<amqp_channel_close_t*>(method.decoded);
  // What was deleted is declared again on the next connection.
  throw LinkError(close.reply_code == AMQP_NOT_FOUND ? lost : refused, text_of(close.reply_text));
}

void require_ok(const amqp_rpc_reply_t& reply) {
  if (reply.reply_type == AMQP_RESPONSE_NORMAL) return;
  throw_if_a_close(reply.reply);
  require_ok(reply.library_error != 0 ? reply.library_error : AMQP_STATUS_UNEXPECTED_STATE);
}

// Shuts a socket down when a stop is asked for, which is the one way to end the library's waits.
// It has a descriptor of its own, since the library may close the first at any error.
class Interrupter {
 public:
  Interrupter(int socket, const std::stop_token& stop) : socket_(dup(socket)) {
    on_stop_.emplace(stop, [this] { shutdown(socket_, SHUT_RDWR); });
  }
  ~Interrupter() {
    on_stop_.reset();
    close(socket_);
  }
  Interrupter(const Interrupter&) = delete;
  Interrupter& operator=(const Interrupter&) = delete;

 private:
  int socket_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace

class Amqp::State {
 public:
  explicit State(const LinkOptions& options) : timeout(options.timeout) {
    const Url url = amqp_url(options.url);
    timeval patience = timeval_of(timeout);
    amqp_socket_t* const socket =
        url.is_secure ? secure_socket(options, url.host) : amqp_tcp_socket_new(get());
    const int port = url.port != 0 ? url.port : (url.is_secure ? 5671 : 5672);
    require_ok(amqp_socket_open_noblock(socket, url.host.c_str(), port, &patience), unreachable);
    interrupter_.emplace(amqp_get_sockfd(get()), options.stop);
    amqp_set_handshake_timeout(get(), &patience);
    amqp_set_rpc_timeout(get(), &patience);
    const bool is_guest = url.user.empty();
    // Without this, the broker would not say that a queue was deleted under its consumer.
    amqp_table_entry_t cancels{amqp_cstring_bytes("consumer_cancel_notify"),
                               {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
    amqp_table_entry_t capabilities{amqp_cstring_bytes("capabilities"),
                                    {AMQP_FIELD_KIND_TABLE, {.table = {1, &cancels}}}};
    const amqp_table_t properties{1, &capabilities};
    require_ok(amqp_login_with_properties(
        get(), url.path.empty() ? "/" : url.path.c_str(), 0, AMQP_DEFAULT_FRAME_SIZE,
        heartbeat_seconds, &properties, AMQP_SASL_METHOD_PLAIN,
        is_guest ? "guest" : url.user.c_str(), is_guest ? "guest" : url.password.c_str()));
    amqp_channel_open(get(), channel);
    require_reply();
  }

  [[nodiscard]] amqp_connection_state_t get() const { return connection_.get(); }
  void require_reply() const { require_ok(amqp_get_rpc_reply(get())); }

  // Calls `declare(passive)`. Asking first spares the right to configure, and a clash of arguments.
  void require(const auto& declare) const {
    declare(1);
    const amqp_rpc_reply_t reply = amqp_get_rpc_reply(get());
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION &&
        reply.reply.id == AMQP_CHANNEL_CLOSE_METHOD) {
      amqp_channel_close_ok_t closed{};
      require_ok(amqp_send_method(get(), channel, AMQP_CHANNEL_CLOSE_OK_METHOD, &closed));
      amqp_channel_open(get(), channel);
      require_reply();
      declare(0);
    }
    require_reply();
  }

  // Valid until the next call.
  [[nodiscard]] std::optional<amqp_method_t> next_method(std::chrono::microseconds wait) const {
    amqp_maybe_release_buffers(get());
    amqp_frame_t frame{};
    timeval patience = timeval_of(wait);
    const int status = amqp_simple_wait_frame_noblock(get(), &frame, &patience);
    if (status == AMQP_STATUS_TIMEOUT) return std::nullopt;
    require_ok(status);
    if (frame.frame_type != AMQP_FRAME_METHOD) require_ok(AMQP_STATUS_UNEXPECTED_STATE);
    throw_if_a_close(frame.payload.method);
    return frame.payload.method;
  }

  // What follows a delivery or a return.
  [[nodiscard]] AmqpMessage read_content() const {
    amqp_message_t content{};
    require_ok(amqp_read_message(get(), channel, &content, 0));
    const amqp_basic_properties_t& given = content.properties;
    const auto text_if = [&](amqp_flags_t flag, amqp_bytes_t bytes) {
      return (given._flags & flag) != 0 ? text_of(bytes) : std::string();
    };
    AmqpMessage message{
        .body = text_of(content.body),
        .content_type = text_if(AMQP_BASIC_CONTENT_TYPE_FLAG, given.content_type),
        .message_id = text_if(AMQP_BASIC_MESSAGE_ID_FLAG, given.message_id),
        .correlation_id = text_if(AMQP_BASIC_CORRELATION_ID_FLAG, given.correlation_id)};
    amqp_destroy_message(&content);
    return message;
  }

  const std::chrono::seconds timeout;
  uint64_t confirmed_count = 0;
  std::vector<std::pair<std::string, std::string>> unconfirmed_ids;  // With their routing keys.

 private:
  [[nodiscard]] amqp_socket_t* secure_socket(const LinkOptions& options,
                                             const std::string& host) const {
    // Or else it would set up OpenSSL again, under the other libraries' feet.
    [[maybe_unused]] static const bool once = (amqp_set_initialize_ssl_library(0), true);
    amqp_socket_t* const socket = amqp_ssl_socket_new(get());
    const std::string authorities =
        options.ca_file.empty() ? "/etc/ssl/certs/ca-certificates.crt" : options.ca_file;
    if (socket == nullptr ||
        amqp_ssl_socket_set_cacert(socket, authorities.c_str()) != AMQP_STATUS_OK)
      throw LinkError(unreachable, "Cannot read certificates from " + authorities);
    // The library's own check of the name knows nothing of addresses.
    amqp_ssl_socket_set_verify_hostname(socket, 0);
    X509_VERIFY_PARAM* const check =
        SSL_CTX_get0_param(static_cast<SSL_CTX*>(amqp_ssl_socket_get_context(socket)));
    HOLDFAST_CHECK(X509_VERIFY_PARAM_set1_ip_asc(check, host.c_str()) == 1 ||
                   X509_VERIFY_PARAM_set1_host(check, host.data(), host.size()) == 1);
    return socket;
  }

  std::unique_ptr<amqp_connection_state_t_, decltype(&amqp_destroy_connection)> connection_{
      amqp_new_connection(), amqp_destroy_connection};
  std::optional<Interrupter> interrupter_;
};

Amqp::Amqp(const LinkOptions& options) : state_(std::make_unique<State>(options)) {}

// Otherwise the last acknowledgements could be lost with the socket.
Amqp::~Amqp() {
  pollfd socket{amqp_get_sockfd(state_->get()), POLLOUT, 0};
  if (poll(&socket, 1, 0) != 1 || socket.revents != POLLOUT) return;
  timeval patience = timeval_of(std::chrono::milliseconds(500));
  amqp_set_rpc_timeout(state_->get(), &patience);
  amqp_connection_close(state_->get(), AMQP_REPLY_SUCCESS);
}

void Amqp::require_exchange(const std::string& name) {
  state_->require([&](amqp_boolean_t passive) {
    amqp_exchange_declare(state_->get(), channel, bytes_of(name), amqp_cstring_bytes("topic"),
                          passive,
                          /*durable=*/1, /*auto_delete=*/0, /*internal=*/0, amqp_empty_table);
  });
}

void Amqp::require_queue(const std::string& name) {
  state_->require([&](amqp_boolean_t passive) {
    amqp_queue_declare(state_->get(), channel, bytes_of(name), passive, /*durable=*/1,
                       /*exclusive=*/0,
                       /*auto_delete=*/0, amqp_empty_table);
  });
}

void Amqp::start_publishing() {
  amqp_confirm_select(state_->get(), channel);
  state_->require_reply();
}

void Amqp::publish(const std::string& exchange, const std::string& routing_key,
                   const AmqpMessage& message) {
  amqp_basic_properties_t properties{._flags = AMQP_BASIC_DELIVERY_MODE_FLAG,
                                     .delivery_mode = AMQP_DELIVERY_PERSISTENT};
  const auto set = [&](amqp_flags_t flag, amqp_bytes_t& property, const std::string& text) {
    property = bytes_of(text);
    if (!text.empty()) properties._flags |= flag;
  };
  set(AMQP_BASIC_CONTENT_TYPE_FLAG, properties.content_type, message.content_type);
  set(AMQP_BASIC_MESSAGE_ID_FLAG, properties.message_id, message.message_id);
  set(AMQP_BASIC_CORRELATION_ID_FLAG, properties.correlation_id, message.correlation_id);
  std::vector<amqp_table_entry_t> headers;
  headers.reserve(message.headers.size());
  for (const auto& [name, value] : message.headers)
    headers.push_back({bytes_of(name), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes_of(value)}}});
  if (!headers.empty()) properties._flags |= AMQP_BASIC_HEADERS_FLAG;
  properties.headers = {static_cast<int>(headers.size()), headers.data()};
  require_ok(amqp_basic_publish(state_->get(), channel, bytes_of(exchange), bytes_of(routing_key),
                                /*mandatory=*/1, /*immediate=*/0, &properties,
                                bytes_of(message.body)));
  state_->unconfirmed_ids.emplace_back(routing_key, message.message_id);
}

std::vector<Amqp::Fate> Amqp::await_fates() {
  const auto ids = std::exchange(state_->unconfirmed_ids, {});
  const uint64_t before =
      std::exchange(state_->confirmed_count, state_->confirmed_count + ids.size());
  std::vector<Fate> fates(ids.size());
  std::vector<bool> was_returned(ids.size());
  size_t left = ids.size();
  const auto settle = [&](uint64_t tag, amqp_boolean_t and_earlier, Fate fate) {
    const size_t end = std::clamp<uint64_t>(tag, before, before + ids.size()) - before;
    for (size_t index = and_earlier != 0 ? 0 : end - 1; index < end; ++index) {
      if (fates[index] != Fate::unknown) continue;
      fates[index] = was_returned[index] ? Fate::unroutable : fate;
      --left;
    }
  };
  while (left > 0) {
    const std::optional<amqp_method_t> method = state_->next_method(state_->timeout);
    if (!method)
      throw LinkError(lost,
                      "RabbitMQ confirmed nothing in time. It may be short of memory or disk.");
    if (method->id == AMQP_BASIC_ACK_METHOD) {
      const auto& ack = *static_cast<amqp_basic_ack_t*>(method->decoded);
      settle(ack.delivery_tag, ack.multiple, Fate::stored);
    } else if (method->id == AMQP_BASIC_NACK_METHOD) {
      const auto& nack = *static_cast<amqp_basic_nack_t*>(method->decoded);
      settle(nack.delivery_tag, nack.multiple, Fate::refused);
    } else if (method->id == AMQP_BASIC_RETURN_METHOD) {
      // It comes before the ack, and has no tag.
      std::string routing_key =
          text_of(static_cast<amqp_basic_return_t*>(method->decoded)->routing_key);
      const std::pair id(std::move(routing_key), state_->read_content().message_id);
      for (size_t index = 0; index < ids.size(); ++index)
        was_returned[index] = was_returned[index] || ids[index] == id;
    }
  }
  return fates;
}

void Amqp::start_consuming(const std::string& queue, uint16_t unacknowledged_max) {
  amqp_basic_qos(state_->get(), channel, 0, unacknowledged_max, /*global=*/0);
  state_->require_reply();
  amqp_basic_consume(state_->get(), channel, bytes_of(queue), amqp_empty_bytes, /*no_local=*/0,
                     /*no_ack=*/0, /*exclusive=*/0, amqp_empty_table);
  state_->require_reply();
}

std::optional<AmqpMessage> Amqp::receive(std::chrono::milliseconds wait) {
  const std::optional<amqp_method_t> method = state_->next_method(wait);
  if (method && method->id == AMQP_BASIC_CANCEL_METHOD)
    throw LinkError(lost, "The queue has gone.");
  if (!method || method->id != AMQP_BASIC_DELIVER_METHOD) return std::nullopt;
  const uint64_t tag = static_cast<amqp_basic_deliver_t*>(method->decoded)->delivery_tag;
  AmqpMessage message = state_->read_content();
  message.tag = tag;
  return message;
}

void Amqp::acknowledge(uint64_t tag) {
  require_ok(amqp_basic_ack(state_->get(), channel, tag, /*multiple=*/0));
}

void Amqp::send_heartbeat() {
  const amqp_frame_t frame{.frame_type = AMQP_FRAME_HEARTBEAT};
  require_ok(amqp_send_frame(state_->get(), &frame));
}

void Amqp::exchange_heartbeats() {
  while (state_->next_method({})) {
  }
}

}  // namespace holdfast::feeds

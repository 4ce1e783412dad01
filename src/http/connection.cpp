#include "http/connection.h"

#include <fmt/core.h>
#include <boost/asio/post.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>

namespace holdfast::http {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using ParseError = boost::beast::http::error;

constexpr size_t header_bytes_max = size_t{32} * 1024;
constexpr size_t small_body_bytes = size_t{64} * 1024;
constexpr size_t piece_bytes = size_t{256} * 1024;
constexpr size_t turned_away_max = 64;
constexpr size_t idle_buffer_bytes = 2048;
constexpr size_t bytes_that_earn_a_second = size_t{16} * 1024;
constexpr std::chrono::seconds linger_timeout{2};
constexpr std::chrono::seconds long_wait{1};
constexpr std::string_view busy = "The server is holding too much for other clients. Try again.";

}  // namespace

void Connection::start() {
  error_code ignored;
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  socket_.non_blocking(true, ignored);
  request_.client_address = socket_.remote_endpoint(ignored).address().to_string();
  const size_t connections = ++loop_.shared.connections;
  // Those being turned away hold descriptors too.
  if (connections > loop_.shared.options.connections_max + turned_away_max) return close();
  if (connections > loop_.shared.options.connections_max) {
    parser_.emplace(request_);
    return refuse_and_close(503, "The server has too many connections. Try again.");
  }
  await_request();
}

void Connection::await_request() {
  parser_.emplace(request_);
  parser_->header_limit(header_bytes_max);
  parser_->body_limit(UINT64_MAX);  // Until the head shows which limit applies.
  head_bytes_ = 0;
  head_accepted_ = streams_body_ = false;
  phase_ = Phase::idle;
  deadline_ = loop_.now() + loop_.shared.options.idle_timeout;
  if (input_.size() > 0) {
    // Not a direct call, or a long pipeline would starve the other connections.
    return asio::post(loop_.io, [self = shared_from_this()] {
      if (self->phase_ == Phase::idle) self->parse();
    });
  }
  if (input_.capacity() > 2 * idle_buffer_bytes) input_.shrink_to_fit();
  read_more();
}

void Connection::read_more() {
  const size_t room = head_accepted_
                          ? std::clamp(request_.body.size(), idle_buffer_bytes, small_body_bytes)
                          : idle_buffer_bytes;
  socket_.async_read_some(input_.prepare(room),
                          [self = shared_from_this()](error_code error, size_t bytes) {
                            if (self->phase_ != Phase::idle && self->phase_ != Phase::reading)
                              return;
                            if (error) return self->close();
                            self->input_.commit(bytes);
                            self->note_progress(bytes);
                            self->parse();
                          });
}

void Connection::parse() {
  if (phase_ == Phase::idle) {
    // Old clients send a line break after a body.
    const std::string_view text(static_cast<const char*>(input_.data().data()), input_.size());
    input_.consume(text.find_first_not_of("\r\n"));
    if (input_.size() == 0) return read_more();
    phase_ = Phase::reading;
    start_transfer();
  }
  while (!parser_->is_done() && input_.size() > 0) {
    error_code error;
    const size_t bytes = parser_->put(input_.data(), error);
    input_.consume(bytes);
    // The parser's own limit starts again after the request line.
    if (!head_accepted_) head_bytes_ += bytes;
    if (head_bytes_ > header_bytes_max) error = ParseError::header_limit;
    if (error == ParseError::need_more) {
      if (input_.size() > header_bytes_max) return refuse_malformed(ParseError::header_limit);
      break;
    }
    if (error) return refuse_malformed(error);
    if (!head_accepted_ && parser_->is_header_done() && !accept_head()) return;
  }
  if (request_.body.size() > held_bytes_ && !accept_body_bytes(request_.body.size())) return;
  if (wanted_piece_ && (parser_->is_done() || request_.body.size() >= piece_bytes)) {
    start_handling();
    return hand_over(std::exchange(request_.body, {}));
  }
  parser_->is_done() ? dispatch() : read_more();
}

bool Connection::accept_head() {
  head_accepted_ = true;
  if (parser_->has_unknown_encoding) {
    refuse_and_close(400, "The body must be sent plain or chunked, and not compressed.");
    return false;
  }
  const size_t size = parser_->content_length().value_or(0);
  streams_body_ = loop_.shared.handler->streams_body(request_);
  parser_->body_limit(body_bytes_max());
  if (size > body_bytes_max()) {
    refuse_malformed(ParseError::body_limit);
    return false;
  }
  refusal_ = loop_.shared.handler->screen(request_);
  if (refusal_) {
    parser_->discards_body = true;
    if (!parser_->chunked() && size <= small_body_bytes && !parser_->expects_continue) return true;
    respond(*std::exchange(refusal_, {}), false);
    return false;
  }
  if (!accept_body_bytes(streams_body_ ? 0 : size)) return false;
  // With room for the padding that a JSON parser wants.
  if (size > 0 && !streams_body_) request_.body.reserve(size + 64);
  if (parser_->expects_continue && !parser_->is_done()) {
    constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    error_code error;
    if (socket_.write_some(asio::buffer(go_on), error) != go_on.size()) {
      close();
      return false;
    }
  }
  if (!streams_body_) return true;
  dispatch();
  return false;
}

size_t Connection::body_bytes_max() const {
  const ServerOptions& options = loop_.shared.options;
  return streams_body_ ? options.streamed_body_bytes_max : options.body_bytes_max;
}

// Nothing is read until the handler asks, so a fast client waits in its socket, not in memory.
std::optional<std::string> Connection::next_body_piece() {
  std::promise<std::optional<std::string>> wanted;
  auto piece = wanted.get_future();
  resume([this, wanted = std::move(wanted)]() mutable -> std::optional<Response> {
    wanted_piece_ = std::move(wanted);
    phase_ = Phase::reading;
    start_transfer();
    parse();
    return std::nullopt;
  });
  return piece.get();
}

void Connection::hand_over(std::optional<std::string> piece) {
  if (wanted_piece_) std::exchange(wanted_piece_, {})->set_value(std::move(piece));
}

bool Connection::accept_body_bytes(size_t bytes) {
  // Large bodies get half of the allowance, so that they cannot crowd out orders.
  const size_t allowance = loop_.shared.options.held_bytes_max / (bytes > small_body_bytes ? 2 : 1);
  hold(bytes);
  if (loop_.shared.held_bytes <= allowance) return true;
  refuse_and_close(503, busy);
  return false;
}

void Connection::start_handling() {
  phase_ = Phase::handling;
  dispatched_at_ = std::chrono::steady_clock::now();
  deadline_ = loop_.now() + long_wait;
}

void Connection::dispatch() {
  start_handling();
  loop_.end_round_soon();
  std::optional<Response> response = std::exchange(refusal_, {});
  if (!response) response = loop_.shared.handler->handle(request_, shared_from_this());
  if (response) respond(std::move(*response), parser_->keep_alive());
}

bool Connection::make_room(size_t reply_bytes) {
  hold(request_.body.size() + reply_bytes);
  return loop_.shared.held_bytes <= loop_.shared.options.held_bytes_max / 4 * 3;
}

void Connection::continue_with(Render render) {
  if (phase_ != Phase::handling) return;  // A streamed body broke off.
  std::optional<Response> response = render();
  if (!response) return loop_.end_round_soon();
  respond(std::move(*response), parser_->keep_alive());
}

void Connection::refuse_malformed(error_code error) {
  if (error == ParseError::body_limit) {
    return refuse_and_close(413, fmt::format("The body is over {} bytes.", body_bytes_max()));
  }
  if (error == ParseError::header_limit) {
    return refuse_and_close(
        400, fmt::format("The request line and headers are over {} bytes.", header_bytes_max));
  }
  refuse_and_close(400, fmt::format("The request is not valid HTTP: {}.", error.message()));
}

void Connection::refuse_and_close(int status, std::string_view detail) {
  respond(loop_.shared.handler->refusal(status, detail), false);
}

void Connection::respond(Response response, bool keep_open) {
  loop_.shared.handler->note_answer(request_, response.status,
                                    phase_ == Phase::handling
                                        ? std::chrono::steady_clock::now() - dispatched_at_
                                        : Instant::duration());
  hand_over(std::nullopt);
  keeps_open_ = keep_open && parser_->is_done() && !loop_.draining();
  if (request_.body.capacity() > idle_buffer_bytes) std::string().swap(request_.body);
  const auto reason = obsolete_reason(static_cast<boost::beast::http::status>(response.status));
  output_head_.clear();
  output_head_.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  output_head_.append(reason.data(), reason.size()).append("\r\n");
  output_head_.append(loop_.date_header()).append(response.headers);
  if (!response.allow.empty()) output_head_.append("Allow: ").append(response.allow).append("\r\n");
  if (!keeps_open_) {
    output_head_ += "Connection: close\r\n";
  } else if (parser_->is_http_1_0) {
    output_head_ += "Connection: keep-alive\r\n";
  }
  output_head_.append("Content-Length: ")
      .append(std::to_string(response.body.size()))
      .append("\r\n\r\n");
  if (parser_->is_head) response.body.clear();
  // One buffer is the cheaper system call.
  if (response.body.size() <= idle_buffer_bytes / 2) {
    output_head_ += response.body;
  } else {
    output_body_ = std::move(response.body);
  }
  hold(output_body_.size());
  written_bytes_ = 0;
  phase_ = Phase::writing;
  start_transfer();
  write_more();
}

void Connection::write_more() {
  while (written_bytes_ < output_head_.size() + output_body_.size()) {
    const asio::const_buffer head = asio::buffer(output_head_) + written_bytes_;
    const asio::const_buffer body =
        asio::buffer(output_body_) +
        (written_bytes_ - std::min(written_bytes_, output_head_.size()));
    error_code error;
    const size_t bytes = body.size() == 0 ? socket_.write_some(head, error)
                                          : socket_.write_some(std::array{head, body}, error);
    if (error == asio::error::would_block) {
      return socket_.async_wait(Socket::wait_write,
                                [self = shared_from_this()](error_code failure) {
                                  failure ? self->close() : self->write_more();
                                });
    }
    if (error) return close();
    written_bytes_ += bytes;
    note_progress(bytes);
  }
  finish_response();
}

void Connection::finish_response() {
  std::string().swap(output_body_);
  hold(0);
  if (keeps_open_) return loop_.draining() ? close() : await_request();
  // Closing with input unread sends a reset, which can destroy the reply on its way.
  error_code ignored;
  socket_.shutdown(Socket::shutdown_send, ignored);
  phase_ = Phase::lingering;
  deadline_ = loop_.now() + linger_timeout;
  linger();
}

void Connection::linger() {
  thread_local std::array<char, small_body_bytes> discarded;
  socket_.async_read_some(asio::buffer(discarded),
                          [self = shared_from_this()](error_code error, size_t /*bytes*/) {
                            error ? self->close() : self->linger();
                          });
}

void Connection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  error_code ignored;
  socket_.close(ignored);
  hand_over(std::nullopt);
  hold(0);
  --loop_.shared.connections;
  loop_.forget(shared_from_this());
}

void Connection::time_out() {
  if (phase_ != Phase::reading) return close();
  refuse_and_close(408, "The request came too slowly.");
}

void Connection::look_for_hangup() {
  if (phase_ != Phase::handling || loop_.now() < deadline_) return;
  deadline_ = loop_.now() + long_wait;
  std::array<char, 1> next{};
  error_code error;
  socket_.receive(asio::buffer(next), Socket::message_peek, error);
  if (error && error != asio::error::would_block) abandoned = true;
}

void Connection::hurry() {
  // An idle connection gets a moment, as its next request may be on the way.
  const auto grace = phase_ == Phase::idle ? std::chrono::milliseconds(100) : linger_timeout;
  deadline_ = std::min(deadline_, std::chrono::steady_clock::now() + grace);
}

void Connection::start_transfer() {
  deadline_ = loop_.now() + loop_.shared.options.transfer_timeout;
}

void Connection::note_progress(size_t bytes) {
  if (phase_ == Phase::idle || loop_.draining()) return;
  const std::chrono::microseconds earned(bytes * 1'000'000 / bytes_that_earn_a_second);
  deadline_ = std::min(deadline_ + earned, loop_.now() + loop_.shared.options.transfer_timeout);
}

void Connection::hold(size_t bytes) {
  const size_t before = std::exchange(held_bytes_, bytes);
  if (bytes != before) loop_.shared.held_bytes += bytes - before;
}

}  // namespace holdfast::http

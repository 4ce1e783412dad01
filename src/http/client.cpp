#include "http/client.h"

#include <fmt/core.h>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url.hpp>

#include <deque>

namespace holdfast::http {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;

struct Client::State {
  struct Link {
    explicit Link(asio::io_context& io) : stream(io) {}

    beast::tcp_stream stream;
    beast::flat_buffer input;
    std::string output;
    std::optional<beast::http::response_parser<beast::http::string_body>> parser;
    OnResponse on_response;
    std::function<std::string()> next_piece;  // For an upload.
  };

  void require_ok(error_code error) const {
    if (error) throw ClientError(fmt::format("no answer from {}: {}", origin, error.message()));
  }

  void connect(Link& link) {
    error_code error;
    if (endpoints.empty()) endpoints = asio::ip::tcp::resolver(io).resolve(host, port, error);
    require_ok(error);
    link.stream.async_connect(endpoints,
                              [this, &link](error_code failure, const auto& /*endpoint*/) {
                                require_ok(failure);
                                link.stream.socket().set_option(asio::ip::tcp::no_delay(true));
                                write(link);
                              });
  }

  Link& idle_link() {
    if (idle.empty()) return links.emplace_back(io);
    Link& link = *idle.back();
    idle.pop_back();
    return link;
  }

  void start(Link& link, OnResponse on_response) {
    link.on_response = std::move(on_response);
    link.stream.expires_after(timeout);
    link.stream.socket().is_open() ? write(link) : connect(link);
  }

  // A failure here is left for the read to report, since a refusal may be what caused it.
  void write_pieces(Link& link) {
    asio::async_write(link.stream, asio::buffer(link.output),
                      [this, &link](error_code error, size_t /*bytes*/) {
                        if (error || !link.next_piece) return;
                        const std::string piece = link.next_piece();
                        if (piece.empty()) link.next_piece = {};
                        link.output = fmt::format("{:x}\r\n{}\r\n", piece.size(), piece);
                        write_pieces(link);
                      });
  }

  void write(Link& link) {
    if (link.next_piece) {
      write_pieces(link);
      return read(link);
    }
    asio::async_write(link.stream, asio::buffer(link.output),
                      [this, &link](error_code error, size_t /*bytes*/) {
                        require_ok(error);
                        read(link);
                      });
  }

  void read(Link& link) {
    link.parser.emplace().body_limit(uint64_t{1} << 30);
    beast::http::async_read(
        link.stream, link.input, *link.parser, [this, &link](error_code error, size_t /*bytes*/) {
          require_ok(error);
          auto& message = link.parser->get();
          if (std::exchange(link.next_piece, {}) || !message.keep_alive()) link.stream.close();
          idle.push_back(&link);
          std::exchange(link.on_response,
                        {})({static_cast<int>(message.result_int()), std::move(message.body())});
        });
  }

  std::string origin, host, port, prefix, headers;
  std::chrono::seconds timeout{};
  asio::io_context io{1};
  asio::ip::tcp::resolver::results_type endpoints;
  std::deque<Link> links;
  std::vector<Link*> idle;
};

Client::Client(const std::string& url, const std::string& key, std::chrono::seconds timeout)
    : state_(std::make_unique<State>()) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->scheme_id() != boost::urls::scheme::http || parsed->host().empty()) {
    throw ClientError("the server's URL must have the form http://HOST:PORT");
  }
  const std::string authority(parsed->encoded_host_and_port());
  state_->origin = "http://" + authority;
  state_->host = parsed->host_address();
  state_->port = parsed->has_port() ? std::string(parsed->port()) : "80";
  state_->prefix = std::string(parsed->encoded_path());
  if (state_->prefix.ends_with('/')) state_->prefix.pop_back();
  state_->headers = fmt::format("Host: {}\r\nAuthorization: Bearer {}\r\n", authority, key);
  state_->timeout = timeout;
}

Client::~Client() = default;

void Client::send(Method method, const std::string& target, std::string body,
                  OnResponse on_response) {
  State::Link& link = state_->idle_link();
  link.output = fmt::format(
      "{} {}{} HTTP/1.1\r\n{}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      method == Method::post ? "POST" : "GET", state_->prefix, target, state_->headers, body.size(),
      body);
  state_->start(link, std::move(on_response));
}

void Client::run() {
  state_->io.restart();
  state_->io.run();
}

Response Client::fetch(Method method, const std::string& target, std::string body) {
  Response result;
  send(method, target, std::move(body), [&](Response response) { result = std::move(response); });
  run();
  return result;
}

Response Client::upload(const std::string& target, std::function<std::string()> next_piece) {
  State::Link& link = state_->idle_link();
  link.output = fmt::format(
      "POST {}{} HTTP/1.1\r\n{}Content-Type: text/csv\r\nTransfer-Encoding: chunked\r\n\r\n",
      state_->prefix, target, state_->headers);
  link.next_piece = std::move(next_piece);
  Response result;
  state_->start(link, [&](Response response) { result = std::move(response); });
  run();
  return result;
}

std::string percent_encoded(std::string_view text) {
  return boost::urls::encode({text.data(), text.size()}, boost::urls::unreserved_chars);
}

}  // namespace holdfast::http

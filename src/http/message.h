#pragma once

#include <absl/functional/any_invocable.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace holdfast::http {

enum class Method { get, post, other };

struct Request {
  Method method = Method::other;  // HEAD arrives as `get`.
  std::string target;
  std::string authorization;
  std::string body;
  std::string client_address;
  size_t tag = 0;  // The handler's own, and 0 until it sets one.
};

struct Response {
  int status = 200;
  std::string body{};
  // Whole lines with their CRLF, from constants: never a caller's text.
  std::string_view headers{};
  std::string_view allow{};  // For a 405.
};

// Where the answer to one request goes, once it is ready.
class Responder {
 public:
  using Render = absl::AnyInvocable<std::optional<Response>()>;

  virtual ~Responder() = default;
  // Any thread may call this. `render` runs on the connection's thread. If it returns nothing, it
  // has arranged for another call.
  virtual void resume(Render render) = 0;

  // For `render`: says that a reply of this size is being built. False if the server cannot hold
  // more.
  virtual bool make_room(size_t reply_bytes) = 0;

  // For a body that is streamed: waits for its next bytes, which are empty at its end. Nothing if
  // it broke off, and then no answer will be sent. Not for the connection's thread.
  virtual std::optional<std::string> next_body_piece() { return std::nullopt; }

  // Set some time after the client has hung up, or at least has closed its side for sending.
  std::atomic<bool> abandoned = false;
};

// Called on the connections' threads. It must not block.
class Handler {
 public:
  virtual ~Handler() = default;
  // Sees a request before its body is read, and may refuse it.
  virtual std::optional<Response> screen(const Request& request) = 0;
  // Whether it takes the body piece by piece, through the responder, in place of `request.body`.
  virtual bool streams_body(const Request& /*request*/) { return false; }
  // Answers now, or else later through `responder`. `request` stays valid until then.
  virtual std::optional<Response> handle(Request& request,
                                         const std::shared_ptr<Responder>& responder) = 0;
  // The answer to what the server itself refuses: 400, 408, 413 or 503.
  virtual Response refusal(int status, std::string_view detail) = 0;
  // Hears of each answer, and how long it took from the end of its request.
  virtual void note_answer(const Request& request, int status, std::chrono::nanoseconds took) = 0;
  // Follows each run of requests that were ready together.
  virtual void end_round() = 0;
};

}  // namespace holdfast::http

#pragma once

#include <boost/beast/core/flat_buffer.hpp>

#include <future>

#include "http/loop.h"
#include "http/request_parser.h"

namespace holdfast::http {

// Reads a request, waits for its answer, writes that, and starts again.
class Connection final : public Responder, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Loop& loop, Socket socket) : loop_(loop), socket_(std::move(socket)) {}

  void start();
  void resume(Render render) override { loop_.deliver(shared_from_this(), std::move(render)); }
  bool make_room(size_t reply_bytes) override;
  std::optional<std::string> next_body_piece() override;
  void continue_with(Render render);

  [[nodiscard]] bool is_late() const {
    return phase_ != Phase::handling && loop_.now() >= deadline_;
  }
  void time_out();
  // Finds out whether a client that has long waited for its answer is still there.
  void look_for_hangup();
  // Brings the deadline forward, since the server is stopping.
  void hurry();

 private:
  enum class Phase { idle, reading, handling, writing, lingering, closed };

  void await_request();
  void read_more();
  void parse();
  // Each returns whether parsing goes on.
  bool accept_head();
  bool accept_body_bytes(size_t bytes);
  void start_handling();
  void dispatch();
  void hand_over(std::optional<std::string> piece);
  [[nodiscard]] size_t body_bytes_max() const;

  void refuse_and_close(int status, std::string_view detail);
  void refuse_malformed(boost::system::error_code error);
  void respond(Response response, bool keep_open);
  void write_more();
  void finish_response();
  void linger();
  void close();

  void start_transfer();
  void note_progress(size_t bytes);
  void hold(size_t bytes);

  Loop& loop_;
  Socket socket_;
  Phase phase_ = Phase::idle;
  Instant deadline_, dispatched_at_;
  size_t held_bytes_ = 0;

  boost::beast::flat_buffer input_;
  Request request_;
  std::optional<RequestParser> parser_;
  size_t head_bytes_ = 0;
  bool head_accepted_ = false;
  bool streams_body_ = false;
  std::optional<std::promise<std::optional<std::string>>> wanted_piece_;
  std::optional<Response> refusal_;  // Sent once a small body has been skipped.

  std::string output_head_, output_body_;
  size_t written_bytes_ = 0;
  bool keeps_open_ = false;
};

}  // namespace holdfast::http

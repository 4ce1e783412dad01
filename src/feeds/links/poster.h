#pragma once

#include <memory>
#include <vector>

#include "feeds/links/link.h"

namespace holdfast::feeds {

struct Post {
  uint64_t tag = 0;  // The caller's own.
  std::vector<std::string> headers;
  std::string body;
};

struct PostResult {
  uint64_t tag = 0;
  int64_t status = 0;  // Zero if there was no answer.
  bool was_sent = false;
  bool timed_out = false;

  std::string text;  // The start of the answer, or why there was none.
  std::optional<std::chrono::seconds> retry_after;

  [[nodiscard]] bool succeeded() const { return status / 100 == 2; }
  [[nodiscard]] std::string problem() const;
  // For one that did not succeed, taken as the server's failure.
  [[nodiscard]] LinkError as_error() const;
};

// POSTs to one URL, over kept-alive connections.
class Poster {
 public:
  // No result repeats the password, the query or a long part of the path of `given_url`, as an
  // error page may.
  Poster(const LinkOptions& options, size_t connections, std::string_view given_url);
  ~Poster();
  Poster(const Poster&) = delete;
  Poster& operator=(const Poster&) = delete;

  [[nodiscard]] bool has_room() const;
  // REQUIRES: it has room.
  void start(Post post);
  // Moves requests along, and returns those that have ended.
  std::vector<PostResult> advance(std::chrono::milliseconds wait_max);
  // REQUIRES: no other is in flight.
  PostResult post(Post post);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace holdfast::feeds

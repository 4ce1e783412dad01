#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "feeds/links/link.h"

namespace holdfast::feeds {

struct Post {
  size_t tag = 0;  // The caller's own.
  std::vector<std::string> headers;
  std::string body;
};

struct PostResult {
  size_t tag = 0;
  int64_t status = 0;  // Zero if there was no answer.
  bool was_sent = false;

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
  Poster(const LinkOptions& options, size_t connections);
  ~Poster();
  Poster(const Poster&) = delete;
  Poster& operator=(const Poster&) = delete;

  // Asks `next` whenever a connection is free. Returns when it has none, and all are answered.
  void run(const std::function<std::optional<Post>()>& next,
           const std::function<void(PostResult)>& on_result);
  PostResult post(Post post);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace holdfast::feeds

#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "api/responses.h"

namespace holdfast::api {

// Returns what `read` does, or 503 if the store or the disk fails it.
http::Response or_unavailable(const std::function<http::Response()>& read);

// Threads for reads that may wait for the disk, behind a bounded queue.
class Readers {
 public:
  using Read = std::function<http::Response()>;

  Readers(size_t threads, size_t queue_max);

  // Answers with what `read` returns, or at once with 503 if too many are waiting.
  void submit(Read read, const Responder& responder);

 private:
  void work(const std::stop_token& stop);

  const size_t queue_max_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<std::pair<Read, Responder>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace holdfast::api

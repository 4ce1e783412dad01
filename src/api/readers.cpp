#include "api/readers.h"

#include <pthread.h>

#include "base/log.h"
#include "store/errors.h"

namespace holdfast::api {

http::Response or_unavailable(const std::function<http::Response()>& read) {
  try {
    return retrying(read);
  } catch (const StoreUnreachable&) {
    return response_of(unavailable());  // The engine has logged it, once.
  } catch (const std::runtime_error& error) {
    log(Severity::error, "a read failed", {{"error", error.what()}});
    return response_of(unavailable());
  }
}

Readers::Readers(size_t threads, size_t queue_max) : queue_max_(queue_max) {
  while (threads_.size() < threads) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    pthread_setname_np(threads_.back().native_handle(), "read");
  }
}

void Readers::submit(Read read, const Responder& responder) {
  std::unique_lock lock(mutex_);
  if (queue_.size() >= queue_max_) {
    lock.unlock();
    return answer(responder, response_of(unavailable()));
  }
  queue_.emplace_back(std::move(read), responder);
  queued_.notify_one();
}

void Readers::work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!queued_.wait(lock, stop, [&] { return !queue_.empty(); })) return;
    const auto [read, responder] = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    answer(responder, or_unavailable(read));
  }
}

}  // namespace holdfast::api

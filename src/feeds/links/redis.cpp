#include "feeds/links/redis.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "feeds/links/url.h"

namespace holdfast::feeds {
namespace {

LinkOptions for_a_stream(LinkOptions options) {
  const Url url = redis_url(options.url);
  options.url = fmt::format("{}://{}:{}", url.is_secure ? "https" : "http", url.host_as_given,
                            url.port != 0 ? url.port : 6379);
  return options;
}

void put_header(char mark, size_t size, Buffer& out) {
  constexpr size_t digits_max = 20;
  out.append(digits_max + 3, [&](char* end) {
    *end++ = mark;
    return Buffer::put(std::to_chars(end, end + digits_max, size).ptr, "\r\n");
  });
}

// A transaction's errors are among its elements.
const redisReply* error_in(const redisReply& reply) {
  for (const redisReply* element : elements_of(reply)) {
    if (element->type == REDIS_REPLY_ERROR) return element;
  }
  return reply.type == REDIS_REPLY_ERROR ? &reply : nullptr;
}

}  // namespace

Redis::Redis(const LinkOptions& options) : stream_(for_a_stream(options)) {
  const Url url = redis_url(options.url);
  if (!url.password.empty())
    url.user.empty() ? add({"AUTH", url.password}) : add({"AUTH", url.user, url.password});
  if (!url.path.empty() && url.path != "0") add({"SELECT", url.path});
  add({"PING"});  // It fails while the server is loading its data.
  run();
}

void Redis::add(std::span<const std::string_view> words) {
  put_header('*', words.size(), unsent_);
  for (const std::string_view word : words) {
    put_header('$', word.size(), unsent_);
    unsent_ += word;
    unsent_ += "\r\n";
  }
  ++unanswered_;
  // So that the server works on the first commands while the rest are written.
  if (unsent_.size() >= 65'536) send();
}

void Redis::send() {
  stream_.send(unsent_.view());
  unsent_.clear();
}

Redis::Reply Redis::run(std::string_view tolerated) {
  Reply last{nullptr, freeReplyObject};
  run_each([&](Reply reply) {
    const redisReply* error = error_in(*reply);
    if (error != nullptr && (tolerated.empty() || !text_of(*error).starts_with(tolerated)))
      throw LinkError(LinkError::Kind::refused, text_of(*error));
    last = std::move(reply);
  });
  return last;
}

void Redis::run_each(const std::function<void(Reply)>& visit) {
  send();
  for (size_t left = std::exchange(unanswered_, 0); left > 0; --left) visit(read_reply());
}

Redis::Reply Redis::read_reply() {
  while (true) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK)
      throw LinkError(LinkError::Kind::lost, reader_->errstr);
    if (reply != nullptr) return {static_cast<redisReply*>(reply), freeReplyObject};
    const std::string_view bytes = stream_.receive();
    redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
  }
}

}  // namespace holdfast::feeds

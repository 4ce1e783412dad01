#pragma once

#include <hiredis/hiredis.h>

#include <functional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "feeds/links/curl.h"

namespace holdfast::feeds {

// Commands are gathered, and sent together. Every call may throw LinkError.
//
// hiredis only reads the replies: Debian 12's has no TLS, and no way to end a wait.
class Redis {
 public:
  using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

  explicit Redis(const LinkOptions& options);

  void add(std::span<const std::string_view> words);
  void add(std::initializer_list<std::string_view> words) { add({words.begin(), words.size()}); }
  // Returns the last reply. Any error is thrown, unless it starts with `tolerated`.
  Reply run(std::string_view tolerated = {});
  // Shows each reply to `visit`, errors too.
  void run_each(const std::function<void(Reply)>& visit);

 private:
  void send();
  Reply read_reply();

  Stream stream_;
  std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader_{redisReaderCreate(),
                                                                   redisReaderFree};
  Buffer unsent_;
  size_t unanswered_ = 0;
};

inline std::string_view text_of(const redisReply& reply) { return {reply.str, reply.len}; }
inline std::span<redisReply* const> elements_of(const redisReply& reply) {
  return {reply.element, reply.elements};
}

}  // namespace holdfast::feeds

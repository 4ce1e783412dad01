#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hash.h"

#include "feeds/links/redis.h"
#include "feeds/queues/inbox.h"

namespace holdfast::feeds {
namespace {

constexpr std::string_view group = "holdfast";

Refusal was_deleted() {
  return invalid_field("message", "was deleted from the stream before it was run");
}

// Its `original` is the entry's id, and then each field's name and value.
Letter letter_of(const redisReply& entry) {
  Letter letter{.original = {std::string(text_of(*entry.element[0]))}};
  for (const redisReply* word : elements_of(*entry.element[1]))
    letter.original.emplace_back(text_of(*word));
  std::map<std::string_view, std::string*> fields = {
      {"path", &letter.path}, {"body", &letter.body}, {"id", &letter.id}};
  for (size_t name = 1; name + 1 < letter.original.size(); name += 2) {
    if (auto field = fields.extract(letter.original[name])) {
      *field.mapped() = letter.original[name + 1];
    } else {
      letter.fault = invalid_field(presentable(letter.original[name]),
                                   "is given twice, or is none of path, body and id");
    }
  }
  if (!wire::is_utf8(letter.path)) letter.fault = invalid_field("path", "is not UTF-8");
  if (fields.contains("path") && !letter.fault) letter.fault = invalid_field("path", "is required");
  return letter;
}

class RedisInbox final : public Inbox {
 public:
  explicit RedisInbox(const InboxSetup& setup)
      : settings_(setup.settings), node_(setup.node), lease_(setup.lease), link_(setup.link()) {
    link_.add({"XGROUP", "CREATE", settings_.queue, group, "0", "MKSTREAM"});
    link_.run("BUSYGROUP");
  }

  // First what it had before, then what a dead node had, and then what is new.
  std::vector<Letter> take(size_t count_max, std::chrono::milliseconds wait) override {
    const std::string count = std::to_string(std::min(count_max, count_that_fits_));
    std::vector<Letter> letters;
    if (!own_after_.empty()) {
      link_.add({"XREADGROUP", "GROUP", group, node_, "COUNT", count, "STREAMS", settings_.queue,
                 own_after_});
      own_after_ = add_entries(*link_.run()->element[0]->element[1], letters);
    } else if (steady_now() >= claim_at_) {
      link_.add({"XAUTOCLAIM", settings_.queue, group, node_, std::to_string(lease_.count()),
                 claim_from_, "COUNT", count});
      const Redis::Reply claimed = link_.run();
      claim_from_ = text_of(*claimed->element[0]);
      if (claim_from_ == "0-0") claim_at_ = steady_now() + lease_ / 3;
      add_entries(*claimed->element[1], letters);
      // Redis 7 lists apart those that were trimmed.
      for (const redisReply* id : claimed->elements > 2 ? elements_of(*claimed->element[2])
                                                        : std::span<redisReply* const>()) {
        if (open_.emplace(text_of(*id)).second)
          letters.push_back({.original = {std::string(text_of(*id))}, .fault = was_deleted()});
      }
    } else {
      // To block for 0 is to block for ever.
      link_.add({"XREADGROUP", "GROUP", group, node_, "COUNT", count, "BLOCK",
                 std::to_string(std::max<int64_t>(wait.count(), 1)), "STREAMS", settings_.queue,
                 ">"});
      const Redis::Reply streams = link_.run();
      if (streams->elements > 0) add_entries(*streams->element[0]->element[1], letters);
    }
    // Redis takes no limit in bytes, so the last entries' size stands for that of the next.
    size_t bytes = 1;
    for (const Letter& letter : letters) bytes += letter.body.size();
    if (!letters.empty())
      count_that_fits_ = std::clamp<size_t>(bytes_max * letters.size() / bytes, 1,
                                            4 * std::min(count_max, count_that_fits_));
    return letters;
  }

  std::optional<std::string> publish(std::span<Settlement> settlements) override {
    std::vector<bool*> owed;
    for (Settlement& settlement : settlements) {
      const Letter& letter = *settlement.letter;
      const std::string& entry = letter.original.front();
      if (settlement.owes_dead_letter) {
        std::vector<std::string_view> words = {"XADD", settings_.dead_letters, "*"};
        words.insert(words.end(), letter.original.begin() + 1, letter.original.end());
        words.insert(words.end(), {"entry", entry, "error", settlement.reply});
        link_.add(words);
        owed.push_back(&settlement.owes_dead_letter);
      }
      if (settlement.owes_result) {
        link_.add({"XADD", settings_.results, "*", "entry", entry, "id", letter.id, "path",
                   letter.path, "status", std::to_string(settlement.status), "body",
                   settlement.reply});
        owed.push_back(&settlement.owes_result);
      }
    }
    std::optional<std::string> error;
    auto next = owed.begin();
    link_.run_each([&](Redis::Reply reply) {
      const bool has_failed = ** next++ = reply->type == REDIS_REPLY_ERROR;
      if (has_failed) error = presentable(text_of(*reply));
    });
    return error;
  }

  void acknowledge(std::span<const Letter* const> letters) override {
    std::vector<std::string_view> words = {"XACK", settings_.queue, group};
    for (const Letter* letter : letters)
      open_.erase(std::string(words.emplace_back(letter->original.front())));
    link_.add(words);
    link_.run();
  }

  void keep(std::span<const Letter* const> letters) override {
    if (letters.empty()) return;
    std::vector<std::string_view> words = {"XCLAIM", settings_.queue, group, node_, "0"};
    for (const Letter* letter : letters) words.emplace_back(letter->original.front());
    words.emplace_back("JUSTID");
    link_.add(words);
    link_.run();
  }

 private:
  // Returns the last one's id, if there is one.
  std::string add_entries(const redisReply& entries, std::vector<Letter>& letters) {
    std::string last;
    for (const redisReply* entry : elements_of(entries)) {
      if (entry->elements < 2) continue;
      last = text_of(*entry->element[0]);
      if (!open_.insert(last).second) continue;
      Letter& letter = letters.emplace_back(letter_of(*entry));
      if (entry->element[1]->type == REDIS_REPLY_NIL) letter.fault = was_deleted();
    }
    return last;
  }

  const wire::ConsumerSettings& settings_;
  std::string node_;
  std::chrono::milliseconds lease_;
  Redis link_;
  std::string own_after_ = "0";  // Empty once it has them all.
  std::string claim_from_ = "0-0";
  Instant claim_at_;
  size_t count_that_fits_ = 16;
  boost::unordered_flat_set<std::string, TextHash> open_;  // It may come to claim its own.
};

}  // namespace

std::unique_ptr<Inbox> open_redis_inbox(const InboxSetup& setup) {
  return std::make_unique<RedisInbox>(setup);
}

}  // namespace holdfast::feeds

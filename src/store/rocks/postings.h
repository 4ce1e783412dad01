#pragma once

// An index maps a term and a block of 4,096 numbers to a bitmap of those that have the term. Writes
// are merges, so they read nothing, and a state that millions of orders have left stays cheap to
// list.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rocksdb {
class CompactionFilter;
class MergeOperator;
}  // namespace rocksdb

namespace holdfast::rocks {

inline constexpr uint64_t block_numbers = 4096;

// Consecutive numbers, within one block, that gain or lose a term.
struct PostingRun {
  uint64_t term = 0;
  uint64_t first = 0;
  uint32_t count = 0;
  bool removes = false;

  [[nodiscard]] uint64_t block() const { return first / block_numbers; }
};

std::string postings_key(uint64_t term, uint64_t block);
// The term and the block.
std::pair<uint64_t, uint64_t> parse_postings_key(std::string_view key);

// Changes to one block. Applying the same changes twice does no harm.
class Postings {
 public:
  void apply(std::string_view encoded_later_changes);
  // For when no earlier changes are left to undo.
  void forget_removals() { removed_ = {}; }
  void keep_common(const Postings& other);

  // The first offset in the block, from `offset` on, that has the term.
  [[nodiscard]] std::optional<uint64_t> first_from(uint64_t offset) const;
  void encode(std::string& out) const;
  // REQUIRES: the runs have one term and block.
  static void encode(std::span<const PostingRun> runs, std::string& out);

 private:
  using Bitmap = std::array<uint64_t, block_numbers / 64>;

  void apply(uint64_t offset, bool removes);

  Bitmap added_{}, removed_{};
};

std::shared_ptr<rocksdb::MergeOperator> postings_merge_operator();
const rocksdb::CompactionFilter* empty_postings_filter();

}  // namespace holdfast::rocks

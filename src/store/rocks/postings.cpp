#include "store/rocks/postings.h"

#include <rocksdb/compaction_filter.h>
#include <rocksdb/merge_operator.h>

#include <bit>

#include "store/codec.h"

namespace holdfast::rocks {
namespace {

// A few changes are two bytes each. Many are both bitmaps in full, which the size gives away.
constexpr size_t dense_bytes = 2 * block_numbers / 8;
constexpr size_t sparse_bytes_max = 256;
constexpr uint8_t removal_flag = 0x80;

void append_change(std::string& out, size_t offset, bool removes) {
  out += static_cast<char>(offset >> 8 | (removes ? removal_flag : 0));
  out += static_cast<char>(offset);
}

class MergePostings final : public rocksdb::MergeOperator {
 public:
  [[nodiscard]] const char* Name() const override { return "holdfast.postings"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    const rocksdb::Slice& first = in.operand_list.front();
    const bool adds_one = first.size() == 2 && (first[0] & removal_flag) == 0;
    if (adds_one && in.operand_list.size() == 1 && in.existing_value == nullptr) {
      out->existing_operand = first;
      return true;
    }
    Postings postings;
    if (in.existing_value != nullptr) postings.apply(in.existing_value->ToStringView());
    for (const rocksdb::Slice& operand : in.operand_list) postings.apply(operand.ToStringView());
    postings.forget_removals();
    postings.encode(out->new_value);
    return true;
  }

  bool PartialMergeMulti(const rocksdb::Slice& /*key*/, const std::deque<rocksdb::Slice>& operands,
                         std::string* merged, rocksdb::Logger* /*logger*/) const override {
    Postings postings;
    for (const rocksdb::Slice& operand : operands) postings.apply(operand.ToStringView());
    postings.encode(*merged);
    return true;
  }
};

class DropEmptyPostings final : public rocksdb::CompactionFilter {
 public:
  [[nodiscard]] const char* Name() const override { return "holdfast.drop_empty_postings"; }

  bool Filter(int /*level*/, const rocksdb::Slice& /*key*/, const rocksdb::Slice& value,
              std::string* /*new_value*/, bool* /*value_changed*/) const override {
    return value.empty();
  }
};

}  // namespace

std::string postings_key(uint64_t term, uint64_t block) {
  Buffer key;
  Encoder(key).fixed(term);
  // Five bytes number 2^52 rows, and keep the key short enough to need no allocation.
  for (int shift = 32; shift >= 0; shift -= 8) key += static_cast<char>(block >> shift);
  return std::move(key).take();
}

std::pair<uint64_t, uint64_t> parse_postings_key(std::string_view key) {
  Decoder in(key);
  const uint64_t term = in.fixed();
  uint64_t block = 0;
  for (const char byte : in.take(5)) block = block << 8 | static_cast<uint8_t>(byte);
  return {term, block};
}

void Postings::apply(uint64_t offset, bool removes) {
  const uint64_t bit = uint64_t{1} << offset % 64;
  (removes ? removed_ : added_)[offset / 64] |= bit;
  (removes ? added_ : removed_)[offset / 64] &= ~bit;
}

void Postings::apply(std::string_view changes) {
  if (changes.size() == dense_bytes) {
    Decoder in(changes);
    for (size_t word = 0; word < added_.size(); ++word) {
      const uint64_t added = in.fixed();
      const uint64_t removed = in.fixed();
      added_[word] = (added_[word] & ~removed) | added;
      removed_[word] = (removed_[word] & ~added) | removed;
    }
    return;
  }
  for (; changes.size() >= 2; changes.remove_prefix(2)) {
    const auto high = static_cast<uint8_t>(changes[0]);
    apply((high << 8 | static_cast<uint8_t>(changes[1])) % block_numbers,
          (high & removal_flag) != 0);
  }
}

void Postings::keep_common(const Postings& other) {
  for (size_t word = 0; word < added_.size(); ++word) added_[word] &= other.added_[word];
}

std::optional<uint64_t> Postings::first_from(uint64_t offset) const {
  for (; offset < block_numbers; offset = (offset / 64 + 1) * 64) {
    const uint64_t rest = added_[offset / 64] >> offset % 64;
    if (rest != 0) return offset + std::countr_zero(rest);
  }
  return std::nullopt;
}

void Postings::encode(std::string& out) const {
  out.clear();
  for (size_t word = 0; word < added_.size() && out.size() <= sparse_bytes_max; ++word) {
    for (uint64_t bits = added_[word] | removed_[word]; bits != 0; bits &= bits - 1) {
      const size_t offset = word * 64 + std::countr_zero(bits);
      append_change(out, offset, (removed_[word] >> offset % 64 & 1) != 0);
    }
  }
  if (out.size() <= sparse_bytes_max) return;
  Buffer dense(dense_bytes);
  for (size_t word = 0; word < added_.size(); ++word) {
    Encoder(dense).fixed(added_[word]);
    Encoder(dense).fixed(removed_[word]);
  }
  out = std::move(dense).take();
}

void Postings::encode(std::span<const PostingRun> runs, std::string& out) {
  // Most terms, such as a customer, belong to one row, and need no bitmap.
  if (runs.size() == 1 && runs.front().count == 1) {
    out.clear();
    return append_change(out, runs.front().first % block_numbers, runs.front().removes);
  }
  Postings postings;
  for (const PostingRun& run : runs) {
    for (uint64_t step = 0; step < run.count; ++step) {
      postings.apply((run.first + step) % block_numbers, run.removes);
    }
  }
  postings.encode(out);
}

std::shared_ptr<rocksdb::MergeOperator> postings_merge_operator() {
  return std::make_shared<MergePostings>();
}

const rocksdb::CompactionFilter* empty_postings_filter() {
  static const DropEmptyPostings filter;
  return &filter;
}

}  // namespace holdfast::rocks

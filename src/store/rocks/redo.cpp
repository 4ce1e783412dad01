#include "store/rocks/redo.h"

#include <algorithm>

#include "store/rocks/pages.h"
#include "store/rocks/row_format.h"

namespace holdfast::rocks {
namespace {

// Joins postings into runs. A sale gives every order in a batch the same SKU and state.
class RunCollector {
 public:
  void add(uint64_t term, uint64_t number, bool removes) {
    size_t& recent = recent_by_term_[term % recent_by_term_.size()];
    if (recent < runs_.size() && number % block_numbers != 0) {
      PostingRun& run = runs_[recent];
      if (run.term == term && run.removes == removes && run.first + run.count == number) {
        ++run.count;
        return;
      }
    }
    recent = runs_.size();
    runs_.push_back({term, number, 1, removes});
  }

  void add_difference(const Slot& slot, uint64_t number) {
    collect_terms(slot.table, slot.stored.get(), old_terms_);
    collect_terms(slot.table, slot.current.get(), new_terms_);
    for (const uint64_t term : old_terms_) {
      if (!std::ranges::binary_search(new_terms_, term)) add(term, number, true);
    }
    for (const uint64_t term : new_terms_) {
      if (!std::ranges::binary_search(old_terms_, term)) add(term, number, false);
    }
  }

  [[nodiscard]] const std::vector<PostingRun>& runs() const { return runs_; }

 private:
  std::vector<PostingRun> runs_;
  std::array<size_t, 256> recent_by_term_{};
  std::vector<uint64_t> old_terms_, new_terms_;
};

}  // namespace

// The form is: keys and values, an empty key, then runs to the end.
std::string encode_redo(const Overlay& batch, const Head& head) {
  Buffer record(batch.slots().size() * 192);
  Encoder out(record);
  const auto put = [&](std::string_view key, std::string_view value) {
    out.bytes(key);
    out.bytes(value);
  };

  const auto first_new_number = [&](TableId table) {
    const auto& counts = batch.previous_head().row_counts;
    return table < counts.size() ? counts[table] : 0;
  };
  std::array<std::vector<std::string_view>, table_count> new_ids;
  for (TableId table = 0; table < table_count; ++table) {
    new_ids[table].resize(head.row_counts[table] - first_new_number(table));
  }

  RunCollector postings;
  Buffer key;
  Buffer value;
  for (const Slot& slot : batch.slots()) {
    if (slot.current == slot.stored) continue;
    key.clear();
    value.clear();
    append_row_key(key, slot.table, slot.id);
    if (slot.current) append_row(value, slot.table, slot.current.get());
    put(key.view(), value.view());
    if (const auto number =
            slot.current ? number_of(slot.table, slot.current.get()) : std::nullopt) {
      postings.add_difference(slot, *number);
      if (!slot.stored) new_ids[slot.table].at(*number - first_new_number(slot.table)) = slot.id;
    }
  }
  for (TableId table = 0; table < table_count; ++table) {
    write_pages(new_ids[table], first_new_number(table), id_page_prefix(table), head, put);
  }
  out.bytes("");

  uint64_t number = batch.previous_head().movement_count;
  for (const Movement& movement : batch.movements()) {
    for_each_term(movement, [&](Index index, std::string_view term) {
      postings.add(term_of(movements_table, index, term), number, false);
    });
    ++number;
  }
  for (const PostingRun& run : postings.runs()) {
    out.fixed(run.term);
    out.varint(run.first);
    out.varint(run.count << 1 | (run.removes ? 1 : 0));
  }
  return std::string(record.view());
}

void RedoSpan::add(uint64_t sequence, std::string record,
                   absl::FunctionRef<void(std::string_view)> on_key) {
  if (records.empty()) first_sequence = sequence;

  bytes += record.size();
  Decoder in(records.emplace_back(std::move(record)));
  for (std::string_view key = in.bytes(); !key.empty(); key = in.bytes()) {
    on_key(key);
    rows[key] = in.bytes();
  }
  while (!in.done()) {
    PostingRun& run = runs.emplace_back(PostingRun{.term = in.fixed(), .first = in.varint()});
    const uint64_t count_and_flag = in.varint();
    run.count = static_cast<uint32_t>(count_and_flag >> 1);
    run.removes = (count_and_flag & 1) != 0;
  }
}

}  // namespace holdfast::rocks

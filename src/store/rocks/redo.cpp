#include "store/rocks/redo.h"

#include <algorithm>

#include "store/rocks/pages.h"
#include "store/rocks/row_format.h"
#include "store/terms.h"

namespace holdfast::rocks {
namespace {

// One table's, by number.
struct NewIds {
  uint64_t first_number = 0;
  std::vector<std::string_view> ids;
  std::vector<Stamp> stamps;
};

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

  [[nodiscard]] const std::vector<PostingRun>& runs() const { return runs_; }

 private:
  std::vector<PostingRun> runs_;
  std::array<size_t, 256> recent_by_term_{};
};

}  // namespace

// The form is: keys and values, an empty key, then runs to the end.
std::string encode_redo(const Changes& changes) {
  Buffer record(changes.slots.size() * 192);
  Encoder out(record);
  const auto put = [&](std::string_view key, std::string_view value) {
    out.bytes(key);
    out.bytes(value);
  };

  std::array<NewIds, table_count> new_ids;
  for (TableId table = 0; table < table_count; ++table) {
    NewIds& made = new_ids[table];
    made.first_number = changes.before.row_count(table);
    made.ids.resize(changes.after.row_count(table) - made.first_number);
    made.stamps.resize(made.ids.size());
  }

  Buffer key;
  Buffer value;
  for (const Slot& slot : changes.slots) {
    if (slot.current == slot.stored) continue;
    key.clear();
    value.clear();
    append_row_key(key, slot.table, slot.id);
    if (slot.current) append_row(value, slot.table, slot.current.get());
    put(key.view(), value.view());
    if (const auto creation =
            slot.stored ? std::nullopt : creation_of(slot.table, slot.current.get())) {
      NewIds& made = new_ids[slot.table];
      made.ids.at(creation->number - made.first_number) = slot.id;
      made.stamps[creation->number - made.first_number].at = creation->at;
    }
  }
  for (TableId table = 0; table < table_count; ++table) {
    const NewIds& made = new_ids[table];
    write_pages(
        made.ids, [&](size_t index) { return made.stamps[index]; },
        [&](size_t start, size_t /*end*/, std::string_view page) {
          put(number_key(made.first_number + start, id_page_prefix(table)), page);
        });
  }
  out.bytes("");

  RunCollector postings;
  for_each_posting(changes, {}, [&](uint64_t term, uint64_t number, bool removes) {
    postings.add(term, number, removes);
  });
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

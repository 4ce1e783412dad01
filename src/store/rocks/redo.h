#pragma once

// A redo record holds one batch's changes to the `rows` and `index` families.

#include <absl/functional/function_ref.h>

#include "store/rocks/postings.h"
#include "store/store.h"

namespace holdfast::rocks {

std::string encode_redo(const Changes& changes);

// Consecutive redo records, with the latest value of each key in them.
struct RedoSpan {
  std::deque<std::string> records;
  // Both point into `records`. An empty value is a deleted row.
  boost::unordered_flat_map<std::string_view, std::string_view, TextHash> rows;
  std::vector<PostingRun> runs;
  uint64_t first_sequence = 0;
  Head head;  // After the last record.
  size_t bytes = 0;

  void add(uint64_t sequence, std::string record, absl::FunctionRef<void(std::string_view)> on_key);
};

}  // namespace holdfast::rocks

#include "store/sql/matches.h"

#include <fmt/core.h>

#include <bit>

namespace holdfast::sql {
namespace {

constexpr auto block_numbers = static_cast<int64_t>(Postings::block_numbers);

// What one round tells of one term.
struct Stretch {
  std::vector<int64_t> numbers;
  int64_t known_until = INT64_MAX;
};

Stretch read_stretch(const Result& result, bool is_postings, int64_t limit) {
  Stretch stretch;
  int64_t until = 0;
  for (size_t line = 0; line < result.size(); ++line) {
    const int64_t first = read_integer(*result[line][0]) * (is_postings ? block_numbers : 1);
    auto bits = static_cast<uint64_t>(is_postings ? read_integer(*result[line][1]) : 1);
    for (; bits != 0; bits &= bits - 1) stretch.numbers.push_back(first + std::countr_zero(bits));
    until = first + (is_postings ? block_numbers : 1);
  }
  if (std::cmp_equal(result.size(), limit)) stretch.known_until = until;
  return stretch;
}

}  // namespace

// With =, PostgreSQL would be free to walk the primary key instead.
std::string with_value_from_number(std::string_view column) {
  return fmt::format(
      R"( WHERE "{0}" >= ? AND "{0}" <= ? AND "number" >= ? ORDER BY "{0}", "number" LIMIT ?)",
      column);
}

std::vector<int64_t> Matches::next() {
  constexpr uint64_t plain_numbers_at_once = 8'192;
  std::vector<int64_t> numbers;
  for (; query_.terms.empty() && next_ < end_ && numbers.size() < plain_numbers_at_once; ++next_)
    numbers.push_back(static_cast<int64_t>(next_));
  while (numbers.empty() && next_ < end_) numbers = read_round();
  return numbers;
}

std::vector<int64_t> Matches::read_round() {
  constexpr int64_t limit_max = 1'024;
  const auto start = static_cast<int64_t>(next_);
  const auto end = static_cast<int64_t>(end_);
  for (const auto& [index, value] : query_.terms) {
    if (column_indexes.has(index)) {
      connection_.add(
          R"(SELECT "number" FROM )" + table_.name + with_value_from_number(name_of(index)),
          {value, value, start, limit_});
    } else {
      connection_.add(
          R"(SELECT "block", "bits" FROM holdfast_postings
WHERE "term" = ? AND "block" >= ? ORDER BY "block" LIMIT ?)",
          {static_cast<int64_t>(term_of(table_id_, index, value)), start / block_numbers, limit_});
    }
  }
  const Results results = connection_.run();

  std::vector<Stretch> stretches;
  int64_t known_until = end;
  for (size_t term = 0; term < results.size(); ++term) {
    const bool is_postings = !column_indexes.has(query_.terms[term].first);
    stretches.push_back(read_stretch(results[term], is_postings, limit_));
    known_until = std::min(known_until, stretches.back().known_until);
  }
  std::vector<int64_t> common = stretches.front().numbers;
  std::erase_if(common, [&](int64_t number) {
    return number < start || number >= known_until ||
           !std::ranges::all_of(
               stretches,
               [&](const Stretch& stretch) {
                 return std::ranges::binary_search(stretch.numbers, number);
               });
  });

  int64_t resume_at = known_until;
  for (const Stretch& stretch : stretches) {
    const auto later = std::ranges::lower_bound(stretch.numbers, known_until);
    resume_at = std::max(resume_at, later != stretch.numbers.end() ? *later : stretch.known_until);
  }
  next_ = resume_at;
  limit_ = std::min(4 * limit_, limit_max);
  return common;
}

}  // namespace holdfast::sql

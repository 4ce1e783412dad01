#pragma once

#include <string>
#include <string_view>

namespace holdfast::files {

// Rewrites a cell that goes on after its closing quote, as in "Best" mug, to mean what it does to a
// spreadsheet. libcsv would take it as still quoted, and swallow the rows that follow.
class QuoteMender {
 public:
  explicit QuoteMender(char delimiter) : delimiter_(delimiter) {}

  // A closing quote is kept back until what follows it is known, or `finish`.
  std::string mend(std::string_view text);
  std::string finish();

 private:
  enum class Place { before_cell, bare, quoted, after_quote, past_quotes };

  void add(char byte, std::string& out);

  char delimiter_;
  Place place_ = Place::before_cell;
  size_t spaces_ = 0;  // After the quote that is kept back.
};

}  // namespace holdfast::files

#include "files/quotes.h"

#include <utility>

namespace holdfast::files {

std::string QuoteMender::mend(std::string_view text) {
  std::string out;
  out.reserve(text.size() + 2);
  for (const char byte : text) add(byte, out);
  return out;
}

std::string QuoteMender::finish() {
  const Place last = std::exchange(place_, Place::before_cell);
  return last == Place::after_quote || last == Place::past_quotes ? "\"" : "";
}

void QuoteMender::add(char byte, std::string& out) {
  using enum Place;
  if (place_ == quoted) {
    spaces_ = 0;
    return byte == '"' ? void(place_ = after_quote) : out.push_back(byte);
  }
  if (byte == delimiter_ || byte == '\n' || byte == '\r') return void(out += finish() + byte);
  if (place_ == after_quote) {
    if (byte == ' ') return void(++spaces_);
    place_ = byte == '"' && spaces_ == 0 ? quoted : past_quotes;
    out.append(spaces_, ' ');
  }
  if (byte == '"' && (place_ == quoted || place_ == past_quotes)) out += '"';
  if (place_ == before_cell && byte != ' ') place_ = byte == '"' ? quoted : bare;
  out += byte;
}

}  // namespace holdfast::files

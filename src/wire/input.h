#pragma once

// What callers send, and how it can be wrong.

#include <string>
#include <string_view>

#include "base/reflect.h"
#include "base/time.h"

namespace holdfast::wire {

struct BadInput {
  std::string field;  // Empty for the value in hand, until its parents place it.
  std::string problem;

  void place_within(std::string_view parent) {
    if (!field.empty() && field.front() != '[') field.insert(0, ".");
    field.insert(0, parent);
  }
};

// JSON text with spare readable bytes after it, which the parser needs.
class Body {
 public:
  Body();
  // May move `text`, to make room.
  explicit Body(std::string& text);

  [[nodiscard]] std::string_view text() const { return text_; }
  // REQUIRES: `part` lies within this body.
  [[nodiscard]] static Body within(std::string_view part) { return Body(part, 0); }

 private:
  Body(std::string_view text, int /*unchecked*/) : text_(text) {}

  std::string_view text_;
};

bool is_utf8(std::string_view text);

// Each of these throws BadInput, with no field.
void check_name(std::string_view name);
void check_utf8(std::string_view text);
Time parse_time_or_throw(std::string_view text);

template <class Enum>
Enum parse_enum(std::string_view name) {
  if (const auto value = enum_named<Enum>(name)) return *value;
  std::string problem = "must be one of: ";
  for (const std::string_view known : enum_names<Enum>) problem.append(known).append(", ");
  problem.resize(problem.size() - 2);
  throw BadInput{{}, problem};
}

}  // namespace holdfast::wire

#pragma once

// A request's path and query. Whatever is wrong with them is thrown as wire::BadInput.

#include <optional>
#include <string>
#include <vector>

#include "wire/input.h"

namespace holdfast::api {

struct Target {
  explicit Target(std::string_view text);

  std::string_view path, query;  // Still percent-encoded.
};

// One segment of a path, decoded and checked as a name.
std::string name_in_path(std::string_view segment, std::string_view field);

// A query's parameters. A handler takes those that it knows, and any that are left are errors.
class Parameters {
 public:
  explicit Parameters(std::string_view query);

  // `parse` takes the text and may throw BadInput with no field.
  template <class Parse>
  auto take_all(std::string_view name, const Parse& parse) {
    std::vector<decltype(parse(std::string_view()))> values;
    try {
      for (const std::string& text : take_texts(name)) values.push_back(parse(text));
    } catch (wire::BadInput& error) {
      error.place_within(name);
      throw;
    }
    return values;
  }

  template <class Parse>
  auto take(std::string_view name, const Parse& parse) {
    auto values = take_all(name, parse);
    using Value = typename decltype(values)::value_type;
    if (values.size() > 1) throw wire::BadInput{std::string(name), "is given twice"};
    return values.empty() ? std::nullopt : std::optional<Value>(std::move(values.front()));
  }

  bool take_flag(std::string_view name);
  std::optional<uint64_t> take_number(std::string_view name, uint64_t least, uint64_t most);
  void require_none_left() const;

 private:
  std::vector<std::string> take_texts(std::string_view name);

  std::vector<std::pair<std::string, std::string>> left_;
};

std::string parse_name(std::string_view text);
// Empty unless all of `text` is digits in that base.
std::optional<uint64_t> parse_digits(std::string_view text, int base = 10);

}  // namespace holdfast::api

#include "cli/printing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/remote.h"

namespace holdfast::cli {
namespace {

using Json = simdjson::dom::element;

// A caller's text must not move the cursor, start a line that looks like a row, or turn one round.
std::string harmless(std::string_view text) {
  static const auto escapes = [] {
    std::vector<std::pair<std::string, std::string>> all = {{"\x7f", "\\x7f"}};
    for (int low = 0; low < 0x20; ++low) {
      all.emplace_back(std::string(1, static_cast<char>(low)), fmt::format("\\x{:02x}", low));
      all.emplace_back(std::string{'\xc2', static_cast<char>(0x80 + low)},
                       fmt::format("\\x{:02x}", 0x80 + low));
    }
    for (const int mark :
         {0x202a, 0x202b, 0x202c, 0x202d, 0x202e, 0x2066, 0x2067, 0x2068, 0x2069}) {
      all.emplace_back(std::string{'\xe2', static_cast<char>(0x80 | (mark >> 6 & 0x3f)),
                                   static_cast<char>(0x80 | (mark & 0x3f))},
                       fmt::format("\\u{:x}", mark));
    }
    return all;
  }();
  const std::string given(text);
  return std::ranges::all_of(given, absl::ascii_isprint) ? given
                                                         : absl::StrReplaceAll(given, escapes);
}

std::string shown_value(Json value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return harmless(text_of(value));
  if (value.type() == simdjson::dom::element_type::DOUBLE && std::abs(double(value)) < 1e11)
    return to_string(quantity_of(value));
  if (value.is_object() && value["sku"].is_string() && value["quantity"].is_number())
    return shown_value(value["sku"]) + "=" + shown_value(value["quantity"]) +
           (value["warehouse"].is_string() ? "@" + shown_value(value["warehouse"]) : "");
  if (!value.is_array()) return harmless(simdjson::minify(value));
  constexpr size_t shown_max = 5;
  const simdjson::dom::array elements = value;
  std::vector<std::string> cells;
  for (auto next = elements.begin(); next != elements.end() && cells.size() < shown_max; ++next)
    cells.push_back(shown_value(*next));
  if (elements.size() > shown_max)
    cells.push_back(fmt::format("and {} more", elements.size() - shown_max));
  return cells.empty() ? "-" : absl::StrJoin(cells, " ");
}

// In columns of a terminal, where a Chinese character takes two.
size_t width_of(const std::string& text) {
  const size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

bool is_a_table(Json value) { return value.is_array() && value.at(0).is_object(); }

void print_table(simdjson::dom::array items) {
  std::vector<std::string> columns;
  for (const Json item : items) {
    for (const auto [name, value] : item.get_object()) {
      if (std::ranges::count(columns, name) == 0) columns.emplace_back(name);
    }
  }
  ItemTable table(std::move(columns), Output::text);
  for (const Json item : items) table.add(item);
}

}  // namespace

ItemTable::ItemTable(std::vector<std::string> columns, Output output)
    : columns_(std::move(columns)),
      output_(output),
      widths_(columns_.size()),
      is_numeric_(columns_.size()) {}

void ItemTable::add(Json item) {
  if (output_ == Output::json) return fmt::print("{}\n", simdjson::minify(item));
  if (!std::exchange(has_header_, true)) {
    std::vector<std::string>& header = rows_.emplace_back();
    for (const std::string& column : columns_)
      header.push_back(absl::AsciiStrToUpper(absl::StrReplaceAll(column, {{"/", "_"}})));
  }
  std::vector<std::string>& row = rows_.emplace_back();
  for (const std::string& column : columns_) {
    const auto value = item.at_pointer("/" + column);
    if (value.is_number()) is_numeric_[row.size()] = true;
    row.push_back(value.error() != simdjson::SUCCESS ? "-" : shown_value(value.value_unsafe()));
  }
  if (rows_.size() > 1'000) flush();
}

void ItemTable::flush() {
  for (const std::vector<std::string>& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column)
      widths_[column] = std::max(widths_[column], width_of(row[column]));
  }
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += is_numeric_[column] ? fmt::format("{:>{}}  ", row[column], widths_[column])
                                  : fmt::format("{:<{}}  ", row[column], widths_[column]);
    }
    absl::StripTrailingAsciiWhitespace(&line);
    std::puts(line.c_str());
  }
}

void print_thing(Json thing) {
  const simdjson::dom::object members = thing;
  size_t width = 0;
  for (const auto [name, value] : members) width = std::max(width, name.size());
  for (const auto [name, value] : members) {
    if (!is_a_table(value)) fmt::print("{:<{}}  {}\n", name, width, shown_value(value));
  }
  for (const auto [name, value] : members) {
    if (!is_a_table(value)) continue;
    if (members.size() > 1) fmt::print("\n{}:\n", name);
    print_table(value);
  }
}

}  // namespace holdfast::cli

#include "cli/printing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include "cli/remote.h"

namespace holdfast::cli {
namespace {

using Json = simdjson::dom::element;

// A caller's text must not move the cursor, or start a line that looks like a row.
std::string harmless(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_high_control =
        text[at] == '\xc2' && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    if (is_high_control) ++at;
    const auto byte = static_cast<unsigned char>(text[at]);
    shown += is_high_control || absl::ascii_iscntrl(byte) ? fmt::format("\\x{:02x}", byte)
                                                          : std::string(1, text[at]);
  }
  return shown;
}

std::string shown_value(Json value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return harmless(text_of(value));
  if (value.type() == simdjson::dom::element_type::DOUBLE && std::abs(double(value)) < 1e11)
    return to_string(quantity_of(value));
  if (value.is_object() && value["sku"].is_string() && value["quantity"].is_number())
    return shown_value(value["sku"]) + "=" + shown_value(value["quantity"]);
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
      header.push_back(absl::AsciiStrToUpper(column.substr(column.find('/') + 1)));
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

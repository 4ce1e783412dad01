#include "files/cells.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <csv.h>

#include <regex>
#include <span>

#include "domain/limits.h"
#include "wire/input.h"

namespace holdfast::files {
namespace {

// With the no-break spaces that spreadsheets group digits by, and the ideographic space.
constexpr std::array<std::string_view, 5> spaces = {" ", "\t", "\u00a0", "\u202f", "\u3000"};
constexpr size_t number_bytes_max = 40;

bool is_digits(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

bool looks_rounded(std::string_view name) {
  static const std::regex rounded(R"(\d([.,]\d+)?[Ee]\+\d\d)");
  return name.size() <= number_bytes_max && name.find('+') != std::string_view::npos &&
         std::regex_match(name.begin(), name.end(), rounded);
}

// Names that start with apostrophes are here too, so that writing and then reading gives any back.
bool needs_apostrophe(std::string_view name) {
  const size_t start = name.find_first_not_of('\'');
  if (start == std::string_view::npos) return false;
  const std::string_view rest = name.substr(start);
  return std::string_view("=+-@\t\r").find(rest.front()) != std::string_view::npos ||
         trimmed(rest).data() != rest.data() || looks_rounded(rest) ||
         (start > 0 && is_digits(rest));
}

// The same at the end, where a name's own no-break space would be trimmed.
bool needs_last_apostrophe(std::string_view name) {
  const std::string_view rest = name.substr(0, name.find_last_not_of('\'') + 1);
  return std::ranges::any_of(std::span(spaces).subspan(2),
                             [&](std::string_view space) { return rest.ends_with(space); });
}

// Digits, and perhaps a point that cannot be a thousands separator.
bool is_plain_number(std::string_view cell) {
  const size_t point = cell.find('.');
  if (point == std::string_view::npos) return is_digits(cell);
  const std::string_view fraction = cell.substr(point + 1);
  return fraction.size() != 3 && is_digits(cell.substr(0, point)) && is_digits(fraction);
}

// Gives the form that JSON has.
std::string without_local_marks(std::string number, char delimiter) {
  static const std::regex spaced(R"(-?\d{1,3}([ ']\d{3})+([.,]\d+)?)");
  static const std::regex one_mark(R"(-?[1-9]\d{0,2}[.,]\d{3})");
  static const std::regex comma_groups(R"(-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?)");
  static const std::regex point_groups(R"(-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?)");
  for (const std::string_view space : spaces)
    absl::StrReplaceAll({{{space.data(), space.size()}, " "}}, &number);
  // As a Chinese or Japanese keyboard types them.
  absl::StrReplaceAll({{"０", "0"},
                       {"１", "1"},
                       {"２", "2"},
                       {"３", "3"},
                       {"４", "4"},
                       {"５", "5"},
                       {"６", "6"},
                       {"７", "7"},
                       {"８", "8"},
                       {"９", "9"},
                       {"．", "."}},
                      &number);
  if (std::regex_match(number, spaced)) {
    absl::StrReplaceAll({{" ", ""}, {"'", ""}}, &number);
  } else if (std::regex_match(number, one_mark)) {
    // Semicolons and tabs may come from places where a point groups digits.
    if (number.find(',') != std::string::npos || delimiter != ',') {
      throw wire::BadInput{{},
                           "could be thousands or a fraction. Save it with no thousands separator, "
                           "or with four decimals"};
    }
  } else if (std::regex_match(number, comma_groups)) {
    std::erase(number, ',');
  } else if (std::regex_match(number, point_groups)) {
    std::erase(number, '.');
  }
  std::ranges::replace(number, ',', '.');
  return number;
}

}  // namespace

std::string_view trimmed(std::string_view cell) {
  for (size_t size = 0; size != cell.size();) {
    size = cell.size();
    for (const std::string_view space : spaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

std::string plain_header(std::string_view cell) {
  std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower({cell.data(), cell.size()}),
                                          {{"\u00a0", ""}, {"\u3000", ""}});
  std::erase_if(plain, [](char byte) {
    return absl::ascii_isspace(byte) || byte == ',' || byte == '-' || byte == '_';
  });
  return plain;
}

std::string read_name_cell(std::string_view cell) {
  if (cell.empty())
    throw wire::BadInput{{}, "is blank. Fill it in, or remove the row if it is a total"};
  if (looks_rounded(cell)) {
    throw wire::BadInput{{},
                         "is a long number that a spreadsheet has rounded. Export it again, with "
                         "the column as text"};
  }
  if (cell.starts_with('\'') && needs_apostrophe(cell)) cell.remove_prefix(1);
  if (cell.ends_with('\'') && needs_last_apostrophe(cell)) cell.remove_suffix(1);
  wire::check_name(cell);
  return std::string(cell);
}

Quantity read_quantity_cell(std::string cell, char delimiter) {
  if (cell.empty()) throw wire::BadInput{{}, "is blank, which is not taken for 0. Fill it in"};
  // WooCommerce puts an apostrophe before a minus.
  if (cell.starts_with('+') || cell.starts_with('\'')) cell.erase(0, 1);
  if (cell.size() <= number_bytes_max && !is_plain_number(cell))
    cell = without_local_marks(cell, delimiter);
  if (cell.starts_with('.')) cell.insert(0, "0");
  size_t zeros = 0;
  while (cell[zeros] == '0' && absl::ascii_isdigit(cell[zeros + 1])) ++zeros;
  cell.erase(0, zeros);
  const std::optional<Quantity> quantity = Quantity::parse(cell);
  if (!quantity || quantity->magnitude() > limits::counter) {
    throw wire::BadInput{{}, "must be a plain number, with at most 4 decimals"};
  }
  return *quantity;
}

std::string write_name_cell(std::string_view name) {
  std::string text = std::string(needs_apostrophe(name) ? "'" : "")
                         .append(name)
                         .append(needs_last_apostrophe(name) ? "'" : "");
  if (text.find_first_of("\",;\t\r\n") == std::string::npos) return text;
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

}  // namespace holdfast::files

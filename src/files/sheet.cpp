#include "files/sheet.h"

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "base/json_writer.h"
#include "files/cells.h"
#include "wire/input.h"

namespace holdfast::files {
namespace {

constexpr size_t title_rows_max = 20;
constexpr size_t file_bytes_max = size_t{1} << 30;

using Cells = std::vector<std::string>;
// Where each column stands in a row, if it is there.
using Positions = std::vector<std::optional<size_t>>;

// Hands over a text's rows, numbered as a spreadsheet would, while `visit` returns true. Returns
// the number of a row whose quotes are broken.
std::optional<size_t> parse_rows(std::string_view text, char delimiter,
                                 const std::function<bool(size_t, const Cells&)>& visit) {
  // The library is C, so nothing may throw inside its calls: they only gather.
  struct Gathered {
    std::vector<Cells> rows{1};
    int last_end = 0;
  } gathered;
  const auto on_cell = [](void* bytes, size_t size, void* state) {
    static_cast<Gathered*>(state)->rows.back().emplace_back(
        trimmed({static_cast<char*>(bytes), size}));
  };
  const auto on_row = [](int end, void* state) {
    auto& [rows, last_end] = *static_cast<Gathered*>(state);
    const bool ends_crlf =
        std::exchange(last_end, end) == '\r' && end == '\n' && rows.back().empty();
    if (!ends_crlf) rows.emplace_back();
  };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> freed(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  csv_set_space_func(&parser, [](unsigned char byte) { return static_cast<int>(byte == ' '); });

  size_t number = 1;
  for (bool at_end = false; !at_end;) {
    const std::string_view piece = text.substr(0, 4096);
    text.remove_prefix(piece.size());
    at_end = piece.empty();
    // A quote inside a cell, as in 12" mug, is text. One that is never closed is an error.
    if (at_end) csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool parsed = at_end ? csv_fini(&parser, on_cell, on_row, &gathered) == 0
                               : csv_parse(&parser, piece.data(), piece.size(), on_cell, on_row,
                                           &gathered) == piece.size();
    for (const Cells& row : std::span(gathered.rows).first(gathered.rows.size() - 1)) {
      if (!visit(number++, row)) return std::nullopt;
    }
    if (!parsed) return number;
    gathered.rows.erase(gathered.rows.begin(), gathered.rows.end() - 1);
  }
  return std::nullopt;
}

std::optional<Positions> as_header(const Cells& row, std::span<const Column> columns) {
  Cells headers;
  std::ranges::transform(row, std::back_inserter(headers), plain_header);
  Positions positions;
  for (const Column& column : columns) {
    // The earlier of a column's names wins.
    const auto name = std::ranges::find_first_of(column.headers, headers);
    if (name == column.headers.end()) {
      if (column.required) return std::nullopt;
      positions.emplace_back();
    } else if (std::ranges::count(headers, *name) > 1) {
      throw SheetError(fmt::format("the header has the column {} twice. Remove one.", *name));
    } else {
      positions.emplace_back(std::ranges::find(headers, *name) - headers.begin());
    }
  }
  return positions;
}

struct Header {
  char delimiter;
  size_t row;
  Cells cells;
  Positions positions;
};

Header find_header(std::string_view text, std::span<const Column> columns) {
  std::optional<Header> header;
  for (const char delimiter : {',', ';', '\t'}) {
    parse_rows(text, delimiter, [&](size_t number, const Cells& row) {
      if (auto positions = as_header(row, columns))
        header = {delimiter, number, row, std::move(*positions)};
      return !header && number <= title_rows_max;
    });
    if (header) return *header;
  }
  std::vector<std::string> wanted;
  for (const Column& column : columns) {
    if (column.required) wanted.push_back(fmt::format("{}", fmt::join(column.headers, " or ")));
  }
  throw SheetError(
      fmt::format("no header was found. It needs the columns: {}.", fmt::join(wanted, "; ")));
}

std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw SheetError("it cannot be read as a file.");
  std::string text;
  for (std::array<char, 65'536> piece{}; file.read(piece.data(), piece.size()).gcount() > 0;) {
    if (text.append(piece.data(), file.gcount()).size() > file_bytes_max)
      throw SheetError("it is over 1 GiB. Split it.");
  }
  if (!wire::is_utf8(text) || text.find('\0') != std::string::npos) {
    throw SheetError(
        "it is not UTF-8 text, but a workbook or in another encoding. Save it as \"CSV UTF-8\".");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace

std::vector<bool> read_sheet(const std::filesystem::path& file, std::span<const Column> columns,
                             const std::function<void(const SheetRow&)>& visit) {
  const std::string text = read_text(file);
  const Header header = find_header(text, columns);
  Cells headers;
  std::vector<bool> has;
  for (const std::optional<size_t> position : header.positions) {
    headers.push_back(position ? header.cells[*position] : "");
    has.push_back(position.has_value());
  }
  const auto broken = parse_rows(text, header.delimiter, [&](size_t number, const Cells& row) {
    const auto is_blank = [](const std::string& cell) { return cell.empty(); };
    if (number <= header.row || std::ranges::all_of(row, is_blank)) return true;
    if (!std::ranges::all_of(std::span(row).subspan(std::min(header.cells.size(), row.size())),
                             is_blank)) {
      throw SheetError(
          fmt::format("row {} has more cells than the header. Put quotes round a cell that holds "
                      "the delimiter.",
                      number));
    }
    std::vector<std::optional<std::string>> cells;
    for (const std::optional<size_t> position : header.positions) {
      cells.push_back(position ? std::optional(*position < row.size() ? row[*position] : "")
                               : std::nullopt);
    }
    visit({number, header.delimiter, headers, std::move(cells)});
    return true;
  });
  if (broken) {
    throw SheetError(
        fmt::format("row {} opens a quote that is never closed. Put quotes round the cell, and "
                    "double those inside.",
                    *broken));
  }
  return has;
}

void SheetRow::refuse(size_t column, std::string_view problem) const {
  throw SheetError(fmt::format("row {}: {} {} {}.", number_, headers_[column],
                               to_json(cells_[column]->substr(0, 200)), problem));
}

std::string SheetRow::name(size_t column) const {
  try {
    return read_name_cell(*cells_[column]);
  } catch (const wire::BadInput& error) {
    refuse(column, error.problem);
  }
}

Quantity SheetRow::quantity(size_t column) const {
  try {
    return read_quantity_cell(*cells_[column], delimiter_);
  } catch (const wire::BadInput& error) {
    refuse(column, error.problem);
  }
}

}  // namespace holdfast::files

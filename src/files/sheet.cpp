#include "files/sheet.h"

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "files/cells.h"
#include "files/quotes.h"
#include "wire/input.h"

namespace holdfast::files {
namespace {

constexpr size_t title_rows_max = 20;
constexpr size_t row_bytes_max = size_t{4} << 20;
constexpr size_t row_cells_max = 16'384;
constexpr size_t bytes_parsed_at_once = 4096;

// The library is C, so nothing may throw inside its calls: they only gather.
struct Gathered {
  static void on_cell(void* bytes, size_t size, void* state) {
    static_cast<Gathered*>(state)->rows.back().emplace_back(
        trimmed({static_cast<char*>(bytes), size}));
  }
  static void on_row(int end, void* state) {
    auto& [rows, last_end] = *static_cast<Gathered*>(state);
    const bool ends_crlf =
        std::exchange(last_end, end) == '\r' && end == '\n' && rows.back().empty();
    const size_t width = rows.back().size();
    if (!ends_crlf) rows.emplace_back().reserve(width);
  }

  std::vector<Cells> rows{1};
  int last_end = 0;
};

// In quotes and cut short, so that no cell can pass for a message or flood one.
std::string shown(std::string_view cell) {
  size_t size = std::min<size_t>(cell.size(), 200);
  while (!wire::is_utf8(cell.substr(0, size))) --size;
  return to_json(cell.substr(0, size));
}

bool are_blank(std::span<const std::string> cells) {
  return std::ranges::all_of(cells, &std::string::empty);
}

// Blank cells past the header's are only padding, unless a bare 1,234 may have pushed them there.
bool is_too_wide(const Header& header, const Cells& row) {
  if (row.size() <= header.cells.size()) return false;
  const auto is_a_split_number = [](const std::string& left, const std::string& right) {
    return !left.empty() && left.size() <= 3 && right.size() == 3 &&
           (left + right).find_first_not_of("0123456789") == std::string::npos;
  };
  return !are_blank(std::span(row).subspan(header.cells.size())) ||
         (header.delimiter == ',' &&
          std::ranges::adjacent_find(row, is_a_split_number) != row.end());
}

}  // namespace

RowError::RowError(size_t row, const std::string& problem)
    : SheetError(fmt::format("row {}: {}", row, problem)), row(row), problem(problem) {}

std::string one_of(const Names& names) { return fmt::format("{}", fmt::join(names, " or ")); }

Column Header::find(const Names& names) const {
  const auto name = std::ranges::find_first_of(names, plain_cells);
  if (name == names.end()) return std::nullopt;
  if (std::ranges::count(plain_cells, *name) > 1)
    throw SheetError(fmt::format("row {} has the column {} twice. Remove one.", row, *name));
  return std::ranges::find(plain_cells, *name) - plain_cells.begin();
}

// Hands over rows, numbered as a spreadsheet would, while `visit` returns true. Returns the number
// of a row that never ends.
std::optional<size_t> Sheet::parse_rows(
    char delimiter, const Source& next_text,
    const std::function<bool(size_t, const Cells&)>& visit) const {
  Gathered gathered;
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> freed(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  csv_set_blk_size(&parser, bytes_parsed_at_once);
  csv_set_space_func(&parser, [](unsigned char byte) { return static_cast<int>(byte == ' '); });

  QuoteMender mender(delimiter);
  const auto next_mended = [&] {
    for (std::string raw = next_text(); !raw.empty(); raw = next_text()) {
      if (std::string mended = mender.mend(raw); !mended.empty()) return mended;
    }
    return mender.finish();
  };

  size_t number = 1;
  size_t row_bytes = 0;
  std::string text;
  std::string_view left;
  for (bool at_end = false; !at_end;) {
    if (left.empty()) left = text = next_mended();
    const std::string_view piece = left.substr(0, bytes_parsed_at_once);
    left.remove_prefix(piece.size());
    at_end = piece.empty();
    if (at_end && text_.is_broken()) {
      throw SheetError(fmt::format(
          "row {} is not {} text. Save the file as \"CSV UTF-8\", or name its encoding with "
          "--encoding, such as GB18030, windows-1252 or UTF-16.",
          number, text_.encoding()));
    }
    // A quote inside a cell, as in 12" mug, is text. One that is never closed is an error.
    if (at_end) csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool parsed = at_end
                            ? csv_fini(&parser, Gathered::on_cell, Gathered::on_row, &gathered) == 0
                            : csv_parse(&parser, piece.data(), piece.size(), Gathered::on_cell,
                                        Gathered::on_row, &gathered) == piece.size();
    for (const Cells& row : std::span(gathered.rows).first(gathered.rows.size() - 1)) {
      if (!visit(number++, row)) return std::nullopt;
      row_bytes = 0;
    }
    row_bytes += piece.size();
    if (!parsed || row_bytes > row_bytes_max || gathered.rows.back().size() > row_cells_max)
      return number;
    gathered.rows.erase(gathered.rows.begin(), gathered.rows.end() - 1);
  }
  return std::nullopt;
}

const Header& Sheet::find_header(const std::function<bool(const Header&)>& fits,
                                 std::string_view wanted) {
  for (const char delimiter : {',', ';', '\t'}) {
    size_t offset = 0;
    const auto from_the_start = [&] {
      if (offset == start_.size()) start_ += text_.next(source_);
      return start_.substr(std::exchange(offset, start_.size()));
    };
    bool found = false;
    parse_rows(delimiter, from_the_start, [&](size_t number, const Cells& row) {
      header_ = {row, {}, number, delimiter};
      std::ranges::transform(row, std::back_inserter(header_.plain_cells), plain_header);
      found = fits(header_);
      return !found && number <= title_rows_max;
    });
    if (found) return header_;
  }
  throw SheetError(fmt::format("no header was found in rows 1 to {}. It needs the columns: {}.",
                               title_rows_max + 1, wanted));
}

void Sheet::for_each_row(const std::function<void(const SheetRow&)>& visit,
                         const std::function<void(const RowError&)>& on_bad_row) {
  const auto next_text = [&] {
    return start_.empty() ? text_.next(source_) : std::exchange(start_, {});
  };
  const auto endless =
      parse_rows(header_.delimiter, next_text, [&](size_t number, const Cells& row) {
        if (number <= header_.row || are_blank(row)) return true;
        try {
          if (is_too_wide(header_, row)) {
            throw RowError(number,
                           "it has more cells than the header. Put quotes round a cell that holds "
                           "the delimiter.");
          }
          visit({header_, number, row});
        } catch (const RowError& error) {
          if (!on_bad_row) throw;
          on_bad_row(error);
        }
        return true;
      });
  if (endless) {
    throw SheetError(
        fmt::format("row {} opens a quote that is never closed, or is over 4 MiB or 16,384 cells. "
                    "Put quotes round "
                    "the cell, and double those inside.",
                    *endless));
  }
}

void SheetRow::refuse(size_t column, std::string_view problem) const {
  throw RowError(number_, fmt::format("{} in the column {} {}.", shown(text(column)),
                                      shown(header_.cells[column]), problem));
}

std::string SheetRow::name(size_t column) const {
  try {
    return read_name_cell(text(column));
  } catch (const wire::BadInput& error) {
    refuse(column, error.problem);
  }
}

Quantity SheetRow::quantity(size_t column) const {
  try {
    return read_quantity_cell(std::string(text(column)), header_.delimiter);
  } catch (const wire::BadInput& error) {
    refuse(column, error.problem);
  }
}

}  // namespace holdfast::files

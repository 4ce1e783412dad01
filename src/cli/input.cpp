#include "cli/input.h"

#include <fmt/core.h>

#include <fstream>

#include "cli/environment.h"
#include "files/cells.h"
#include "store/sql/connection.h"
#include "wire/input.h"

namespace holdfast::cli {
namespace {

constexpr size_t input_piece_bytes = 65'536;

files::Source open_file(const std::filesystem::path& path) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  const auto require_readable = [file, path] {
    if (file->is_open() && !file->bad()) return;
    throw UsageError(fmt::format("{}: it cannot be read as a file.", path.string()));
  };
  file->peek();
  require_readable();
  return [file, require_readable] {
    std::string piece(input_piece_bytes, '\0');
    piece.resize(file->read(piece.data(), std::ssize(piece)).gcount());
    require_readable();
    return piece;
  };
}

sql::Result run_query(const std::string& url, const std::string& query) {
  sql::Address address;
  try {
    address = sql::parse_address(url);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--from: {}", error.what()));
  }
  if (address.hosts.size() > 1) throw UsageError("--from must name one host");
  address.password = environment("HOLDFAST_FROM_PASSWORD").value_or(address.password);
  // A pasted script could undo the setting that keeps the session from writing.
  if (query.find(';') < query.find_last_not_of("; \t\r\n"))
    throw UsageError("--query must be one SELECT, with no semicolon inside it");
  const auto connection = sql::connect_to(address, address.hosts.front(), sql::Duty::upkeep);
  if (address.protocol == sql::Protocol::mysql) {
    // The query was written for the server's own way with quotes and backslashes.
    connection->add("SET sql_mode = @@GLOBAL.sql_mode; SET SESSION TRANSACTION READ ONLY");
  } else {
    connection->add("SET default_transaction_read_only = on");
  }
  connection->run();
  connection->add(query);
  sql::Results results;
  try {
    results = connection->run();
  } catch (const StoreError& error) {
    throw UsageError(fmt::format("--query: {}", error.what()));
  }
  if (results.size() != 1) throw UsageError("--query must be one SELECT");
  return std::move(results.front());
}

void add_csv_row(const auto& cells, std::string& text) {
  const char* separator = "";
  for (const sql::Result::Cell cell : cells) {
    text += std::exchange(separator, ",");
    if (cell) text += Quantity::parse(*cell) ? std::string(*cell) : files::write_name_cell(*cell);
  }
  text += '\n';
}

files::Source as_csv(sql::Result given) {
  return [result = std::make_shared<sql::Result>(std::move(given)), next = size_t{0},
          has_begun = false]() mutable {
    std::string piece;
    if (!std::exchange(has_begun, true)) add_csv_row(result->names, piece);
    while (next < result->size() && piece.size() < input_piece_bytes)
      add_csv_row((*result)[next++], piece);
    return piece;
  };
}

}  // namespace

files::Source Input::open() const {
  if (file.empty() == query.empty()) throw UsageError("give a file, or else --from and --query");
  return query.empty() ? open_file(file) : as_csv(run_query(database_url, query));
}

files::Sheet Input::open_sheet() const {
  try {
    files::Text text(encoding);
    return {open(), std::move(text)};
  } catch (const wire::BadInput& error) {
    throw UsageError("--encoding " + error.problem);
  }
}

}  // namespace holdfast::cli

#include "feeds/sinks/stock_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace holdfast::feeds {
namespace {

// A dot comes between a schema and its table.
std::string identifier(const std::string& name) {
  return '"' + absl::StrReplaceAll(name, {{"\"", "\"\""}, {".", "\".\""}}) + '"';
}

std::string literal(std::string_view text) {
  Buffer out;
  sql::write_quoted(text, out);
  return std::move(out).take();
}

template <class Elements, class Text>
std::string listed(const Elements& elements, const Text& text_of_element) {
  return absl::StrJoin(elements, ", ", [&](std::string* out, const auto& element) {
    *out += text_of_element(element);
  });
}

}  // namespace

StockTable::StockTable(const OutletSetup& setup)
    : address_(sql::parse_address(setup.secrets.url)),
      table_(identifier(setup.text(SinkOption::table))),
      sku_column_(identifier(setup.text(SinkOption::sku_column))) {
  const auto add = [&](const std::string& name, Quantity (*figure)(const StockFigures&)) {
    if (!name.empty()) columns_.push_back({identifier(name), figure});
  };
  const auto available = [](const StockFigures& stock) { return stock.available; };
  add(setup.text(SinkOption::available_column), available);
  add(setup.text(SinkOption::on_hand_column),
      [](const StockFigures& stock) { return stock.counters.on_hand; });
  // Whatever is on hand and not for sale, so that the other system's difference is right too.
  add(setup.text(SinkOption::locked_column),
      [](const StockFigures& stock) { return stock.counters.on_hand - stock.available; });
  if (columns_.empty()) add("stock", available);
}

void StockTable::connect() {
  std::string problems;
  for (const sql::Host& host : address_.hosts) {
    try {
      connection_ = sql::connect_to(address_, host, sql::Duty::batches);
      const auto unchanged = [](const Column& column) { return column.name + " = " + column.name; };
      connection_->add(fmt::format("UPDATE {} SET {} WHERE {} IS NULL AND 1 = 0", table_,
                                   listed(columns_, unchanged), sku_column_));
      connection_->run();
      return;
    } catch (const StoreError& error) {
      problems += fmt::format("{} ", error.what());
    }
  }
  connection_.reset();
  throw LinkError(LinkError::Kind::unreachable, problems);
}

void StockTable::write(const std::vector<std::string>& skus,
                       const std::function<Figures()>& read_figures) {
  try {
    retrying([&] {
      if (!connection_) connect();
      try {
        write_once(skus, read_figures);
      } catch (...) {
        if (connection_) connection_->roll_back();
        if (connection_ && connection_->is_broken()) connection_.reset();
        throw;
      }
    });
  } catch (const StoreError& error) {
    if (connection_) throw;  // The fault is that of Holdfast's own store.
    throw LinkError(LinkError::Kind::lost, error.what());
  }
}

void StockTable::write_once(const std::vector<std::string>& skus,
                            const std::function<Figures()>& read_figures) {
  const std::string select =
      fmt::format("SELECT {0}, {1} FROM {2} WHERE {0} IN ({3})", sku_column_,
                  listed(columns_, [](const Column& column) { return column.name; }), table_,
                  listed(skus, literal));
  connection_->add("START TRANSACTION");
  const Rows before = read(select + " FOR UPDATE", skus);
  const Figures figures = read_figures();
  bool has_changes = false;
  for (const Ref<StockFigures>& stock : figures) {
    if (shows(before, *stock)) continue;
    connection_->add(statement_for(*stock, before.contains(stock->sku)));
    has_changes = true;
  }
  // A column may round a figure, or take 017 for 17, with no error.
  const Rows after = has_changes ? read(select, skus) : before;
  for (const Ref<StockFigures>& stock : figures) {
    if (!shows(after, *stock))
      throw Refused{"The table does not keep the SKU or its figure as it is given."};
  }
  connection_->commit();
}

StockTable::Rows StockTable::read(const std::string& select, const std::vector<std::string>& skus) {
  connection_->add(select);
  sql::Result result;
  try {
    result = std::move(connection_->run().back());
  } catch (const TransientStoreError&) {
    throw;
  } catch (const StoreError& error) {
    connect();  // It throws if the fault is the table's, not a row's.
    throw Refused{presentable(error.what())};
  }
  Rows rows;
  for (size_t line = 0; line < result.size(); ++line) {
    const std::string sku(
        absl::StripTrailingAsciiWhitespace(std::string(*result[line][0])));  // As char(n) pads.
    if (!std::ranges::binary_search(skus, sku))
      throw Refused{presentable("The table takes it for the SKU " + sku)};
    std::vector<std::optional<Quantity>> figures;
    for (const sql::Result::Cell& cell : result[line].subspan(1))
      figures.push_back(cell ? Quantity::parse(*cell) : std::nullopt);
    // Rows of one SKU that disagree show nothing.
    auto& shown = rows.try_emplace(sku, figures).first->second;
    if (shown != figures) shown.clear();
  }
  return rows;
}

bool StockTable::shows(const Rows& rows, const StockFigures& stock) const {
  const auto row = rows.find(stock.sku);
  return row != rows.end() &&
         std::ranges::equal(row->second, columns_, {}, {}, [&](const Column& column) {
           return std::optional(column.figure(stock));
         });
}

std::string StockTable::statement_for(const StockFigures& stock, bool has_row) const {
  const auto value = [&](const Column& column) { return to_string(column.figure(stock)); };
  if (!has_row) {
    return fmt::format("INSERT INTO {} ({}, {}) VALUES ({}, {})", table_, sku_column_,
                       listed(columns_, [](const Column& column) { return column.name; }),
                       literal(stock.sku), listed(columns_, value));
  }
  const auto assignment = [&](const Column& column) { return column.name + " = " + value(column); };
  return fmt::format("UPDATE {} SET {} WHERE {} = {}", table_, listed(columns_, assignment),
                     sku_column_, literal(stock.sku));
}

}  // namespace holdfast::feeds

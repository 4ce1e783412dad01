#include "files/stock_file.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "domain/limits.h"
#include "files/cells.h"

namespace holdfast::files {
namespace {

bool is_one_of(std::string_view cell, const Names& words) {
  return std::ranges::count(words, plain_header(cell)) > 0;
}

// WooCommerce writes `parent` for a variation that has no stock of its own.
bool has_no_figure(std::string_view cell) {
  static const Names words = {"notstocked", "parent"};
  return cell.empty() || (cell.front() > '9' && is_one_of(cell, words));
}

Quantity units_in(const SheetRow& row, size_t column) {
  const Quantity units = row.quantity(column);
  if (units.negative()) row.refuse(column, "is negative. Put what is there, or 0");
  if (units > limits::quantity)
    row.refuse(column, fmt::format("is over {}. Check the figure", to_string(limits::quantity)));
  return units;
}

Quantity figure_or_zero(const SheetRow& row, size_t column) {
  return has_no_figure(row.text(column)) ? Quantity() : row.quantity(column);
}

std::string without_colon(const std::string& name) {
  return absl::StrReplaceAll(name, {{":", ""}, {"：", ""}});
}

bool is_a_total(const std::string& sku) {
  static const Names words = {"total", "totals", "grandtotal", "subtotal",
                              "sum",   "合计",   "总计",       "小计"};
  return sku.find_first_of("0123456789") == std::string::npos &&
         is_one_of(without_colon(sku), words);
}

class Reader {
 public:
  Reader(const Header& header, Layout layout, const StockFileOptions& options)
      : layout_(std::move(layout)), options_(options), file_{layout_.kind} {
    for (const size_t column : layout_.quantities) {
      file_.quantity_columns.push_back(header.cells[column]);
      if (layout_.kind == LayoutKind::shopify_locations)
        locations_[column] = SheetRow(header, header.row, header.cells).name(column);
    }
    file_.list.basis =
        options.basis.value_or(!layout_.committed.empty() ? CountBasis::on_hand : layout_.basis);
  }

  void read(const SheetRow& row) {
    for (const size_t column : layout_.quantities) {
      try {
        read_level(row, column);
      } catch (const RowError& error) {
        refuse(error);
      }
    }
  }

  void refuse(const RowError& error) { file_.list.refuse(error.row, error.problem); }

  StockFile finish() && {
    settle_totals();
    file_.list.settle();
    return std::move(file_);
  }

 private:
  void read_level(const SheetRow& row, size_t column) {
    const bool is_recounted = layout_.on_hand && layout_.on_hand_recounted &&
                              !has_no_figure(row.text(*layout_.on_hand_recounted));
    if (has_no_figure(row.text(column)) && !is_recounted)
      return void(++file_.list.skipped[SkipCause::no_figure]);
    if (layout_.tracker && row.text(*layout_.tracker).empty())
      return void(++file_.list.skipped[SkipCause::untracked]);
    ListedLevel level{.sku = row.name(*layout_.sku), .row = static_cast<uint32_t>(row.number())};
    level.quantity = is_recounted
                         ? figure_or_zero(row, column) + units_in(row, *layout_.on_hand_recounted) -
                               figure_or_zero(row, *layout_.on_hand)
                         : units_in(row, column);
    if (!layout_.is_an_export && is_a_total(level.sku)) return totals_.push_back(std::move(level));
    sum_ = std::min(sum_ + level.quantity, limits::counter);
    const std::string warehouse = warehouse_of(row, column);
    if (!locations_.empty() && level.quantity.decimals() > 0)
      row.refuse(column,
                 "is a fraction, which no Shopify location has. Remove the column if it is none");
    for (const size_t committed : layout_.committed) {
      if (!has_no_figure(row.text(committed))) level.committed += units_in(row, committed);
    }
    if (layout_.basis == CountBasis::net_of_committed) level.quantity += level.committed;
    if (layout_.available && !has_no_figure(row.text(*layout_.available)))
      level.quantity = std::min(level.quantity, row.quantity(*layout_.available) + level.committed);
    // A given basis alone decides what becomes of Holdfast's own orders.
    if (options_.basis) level.quantity -= std::exchange(level.committed, {});
    level.quantity = std::max(level.quantity, Quantity());
    if (is_marked_out_of_stock(row) && std::exchange(level.quantity, {}).positive())
      ++file_.marked_out_of_stock;
    file_.list.add(std::move(level), warehouse);
  }

  [[nodiscard]] std::string warehouse_of(const SheetRow& row, size_t column) const {
    if (!locations_.empty()) return locations_.at(column);
    const bool is_named =
        layout_.warehouse && (options_.warehouse.empty() || !row.text(*layout_.warehouse).empty());
    return is_named ? row.name(*layout_.warehouse) : options_.warehouse;
  }

  [[nodiscard]] bool is_marked_out_of_stock(const SheetRow& row) const {
    return layout_.in_stock && !row.text(*layout_.in_stock).empty() &&
           row.quantity(*layout_.in_stock).zero();
  }

  // One that is no sum may be a SKU, so it is neither put on sale nor passed over.
  void settle_totals() {
    static const Names subtotal_names = {"subtotal", "小计"};
    for (const ListedLevel& total : totals_) {
      if (total.quantity == sum_ || is_one_of(without_colon(total.sku), subtotal_names)) {
        ++file_.list.skipped[SkipCause::total];
      } else {
        file_.list.refuse(total.row,
                          "it is named like a total, but is not the sum of the other rows. Remove "
                          "it, and if it is a SKU, use `holdfast stock count`.");
      }
    }
  }

  const Layout layout_;
  const StockFileOptions& options_;
  std::map<size_t, std::string> locations_;  // By column.
  std::vector<ListedLevel> totals_;
  Quantity sum_;
  StockFile file_;
};

}  // namespace

StockFile read_stock_file(Sheet sheet, const StockFileOptions& options) {
  std::optional<Layout> layout;
  const auto fits = [&](const Header& row) {
    layout = layout_of(row, options.map);
    return layout.has_value();
  };
  const Header& header = sheet.find_header(fits, columns_wanted(options.map));
  Reader reader(header, *layout, options);
  sheet.for_each_row([&](const SheetRow& row) { reader.read(row); },
                     [&](const RowError& error) { reader.refuse(error); });
  return std::move(reader).finish();
}

}  // namespace holdfast::files

#pragma once

#include "feeds/sinks/outlet.h"
#include "store/sql/connection.h"

namespace holdfast::feeds {

// Another system's table of stock, with a row for each SKU.
class StockTable {
 public:
  using Figures = std::vector<Ref<StockFigures>>;
  // The table cannot hold one of the SKUs, or its figure. Nothing was written.
  struct Refused {
    std::string error;
  };

  explicit StockTable(const OutletSetup& setup);

  // To a host on which it can be written. Throws LinkError.
  void connect();

  // Locks the SKUs' rows, and only then calls `read_figures`. So figures never go back in time,
  // even if a node that has lost its lease is still writing. Throws Refused, LinkError, or what
  // that call does. REQUIRES: `skus` is sorted.
  void write(const std::vector<std::string>& skus, const std::function<Figures()>& read_figures);

 private:
  struct Column {
    std::string name;  // As SQL.
    Quantity (*figure)(const StockFigures&);
  };
  using Rows = std::map<std::string, std::vector<std::optional<Quantity>>>;

  void write_once(const std::vector<std::string>& skus,
                  const std::function<Figures()>& read_figures);
  Rows read(const std::string& select, const std::vector<std::string>& skus);
  [[nodiscard]] bool shows(const Rows& rows, const StockFigures& stock) const;
  [[nodiscard]] std::string statement_for(const StockFigures& stock, bool has_row) const;

  sql::Address address_;
  std::string table_, sku_column_;
  std::vector<Column> columns_;
  std::unique_ptr<sql::Connection> connection_;
};

}  // namespace holdfast::feeds

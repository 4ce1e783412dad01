#pragma once

// The server's JSON, for people.

#include <simdjson.h>

#include <string>
#include <vector>

#include "cli/commands.h"

namespace holdfast::cli {

// Prints items in aligned columns, or as JSON Lines. A column is a member, or a path such as
// after/on_hand. Rows are aligned a thousand at a time, so a long list takes no more memory.
class ItemTable {
 public:
  ItemTable(std::vector<std::string> columns, Output output);

  // Prints what is left, so that an error hides nothing that was done before it.
  ~ItemTable() { flush(); }
  ItemTable(const ItemTable&) = delete;
  ItemTable& operator=(const ItemTable&) = delete;

  void add(simdjson::dom::element item);
  void flush();

 private:
  std::vector<std::string> columns_;
  Output output_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<size_t> widths_;
  std::vector<bool> is_numeric_;
  bool has_header_ = false;
};

// One member on each line, and then a table for each list of objects.
void print_thing(simdjson::dom::element thing);

}  // namespace holdfast::cli

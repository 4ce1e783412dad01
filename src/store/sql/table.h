#pragma once

// A struct as an SQL table. Values go to and from a database as text that both kinds read alike.

#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"

namespace holdfast::sql {

// A `name` is short, and compares byte for byte.
enum class ColumnType { name, label, text, json, integer, quantity, time, flag, bytes };

struct Column {
  std::string name;
  ColumnType type{};
  bool nullable = false;  // Then blank is NULL.
  std::string blank;      // Otherwise: its default.

  size_t offset = 0;
  bool (*member_is_blank)(const void*) = nullptr;
  void (*write_member)(const void*, Buffer&) = nullptr;
  void (*read_member)(void*, std::string_view) = nullptr;

  [[nodiscard]] bool is_blank(const void* row) const {
    return member_is_blank(static_cast<const char*>(row) + offset);
  }
  [[nodiscard]] bool is_null(const void* row) const { return nullable && is_blank(row); }
  // REQUIRES: it is not null.
  void write(const void* row, Buffer& out) const {
    write_member(static_cast<const char*>(row) + offset, out);
  }
  // REQUIRES: it is blank. Throws StoreError.
  void read(void* row, std::string_view text) const {
    read_member(static_cast<char*>(row) + offset, text);
  }
};

struct TableIndex {
  std::string name;
  std::string columns;  // As SQL.
  bool unique = false;
};

struct Table {
  std::string name;
  std::vector<Column> columns;
  std::string key;  // The primary key's columns, as SQL.
  std::vector<TableIndex> indexes;
  std::shared_ptr<void> (*make_row)() = nullptr;

  // "SELECT every column FROM it". In the second, a long JSON value gives only its length.
  std::string select, select_short;

  [[nodiscard]] bool is_keyed_by_number() const { return key == R"("number")"; }
  [[nodiscard]] bool has_in_key(const Column& column) const {
    return key.find('"' + column.name + '"') != std::string::npos;
  }
};

}  // namespace holdfast::sql

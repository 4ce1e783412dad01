#pragma once

// Each type of member as the text of one cell.

#include "store/sql/nested_json.h"
#include "store/sql/table.h"

namespace holdfast::sql {

template <class T>
constexpr ColumnType column_type() {
  if constexpr (is_a<T, std::optional>) {
    return column_type<typename T::value_type>();
  } else if constexpr (std::same_as<T, std::string>) {
    return ColumnType::text;
  } else if constexpr (std::same_as<T, Blob>) {
    return ColumnType::bytes;
  } else if constexpr (std::same_as<T, bool>) {
    return ColumnType::flag;
  } else if constexpr (std::is_integral_v<T>) {
    return ColumnType::integer;
  } else if constexpr (std::is_enum_v<T>) {
    return ColumnType::label;
  } else if constexpr (std::same_as<T, Quantity>) {
    return ColumnType::quantity;
  } else if constexpr (std::same_as<T, Time>) {
    return ColumnType::time;
  } else {
    return ColumnType::json;
  }
}

template <class T>
void write_cell(const T& value, Buffer& out) {
  using enum ColumnType;
  constexpr ColumnType type = column_type<T>();
  if constexpr (is_a<T, std::optional>) {
    write_cell(*value, out);
  } else if constexpr (type == text) {
    write_text(value, out);
  } else if constexpr (type == bytes) {
    write_blob(value, out);
  } else if constexpr (type == integer || type == flag) {
    write_integer(static_cast<int64_t>(value), out);  // Hashes wrap round.
  } else if constexpr (type == label) {
    out += name_of(value);
  } else if constexpr (type == quantity) {
    out += to_string(value);
  } else if constexpr (type == time) {
    write_time(value, out);
  } else {
    JsonWriter writer(out);
    write_nested(writer, value);
  }
}

template <class T>
void read_cell(T& value, std::string_view cell) {
  using enum ColumnType;
  constexpr ColumnType type = column_type<T>();
  if constexpr (is_a<T, std::optional>) {
    read_cell(value.emplace(), cell);
  } else if constexpr (type == text) {
    value = read_text(cell);
  } else if constexpr (type == bytes) {
    value = read_blob(cell);
  } else if constexpr (type == flag) {
    value = cell == "t" || cell == "1";
  } else if constexpr (type == integer) {
    value = static_cast<T>(read_integer(cell));
  } else if constexpr (type == label) {
    value = well_formed(enum_named<T>(cell));
  } else if constexpr (type == quantity) {
    value = well_formed(Quantity::parse(cell));
  } else if constexpr (type == time) {
    value = read_time(cell);
  } else {
    try {
      simdjson::ondemand::document document = parse_nested(cell);
      read_nested(document.get_value(), value);
    } catch (const simdjson::simdjson_error&) {
      throw_malformed();
    }
  }
}

}  // namespace holdfast::sql

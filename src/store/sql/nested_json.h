#pragma once

// Lists and the like within a row, as JSON derived from their declarations. A blank member is left
// out. A variant is its position and its value, and a map is a list of pairs.

#include <simdjson.h>

#include "base/json_writer.h"
#include "store/codec.h"
#include "store/sql/scalars.h"

namespace holdfast::sql {

// Valid until this thread's next call.
inline simdjson::ondemand::document parse_nested(std::string_view cell) {
  thread_local simdjson::ondemand::parser parser;
  thread_local std::string padded;
  padded.assign(cell).append(simdjson::SIMDJSON_PADDING, ' ');
  return parser.iterate(padded.data(), cell.size(), padded.size());
}

template <class T>
void write_nested(JsonWriter& json, const T& value) {
  if constexpr (Described<T>) {
    json.object([&] {
      for_each_member<T>([&](auto member) {
        if (!is_blank(value.*member.pointer))
          write_nested(json.key(member.name), value.*member.pointer);
      });
    });
  } else if constexpr (std::same_as<T, std::monostate>) {
    json.raw("null");
  } else if constexpr (std::same_as<T, Quantity>) {
    json.raw(to_string(value));
  } else if constexpr (is_a<T, std::optional> || is_a<T, std::shared_ptr>) {
    write_nested(json, *value);
  } else if constexpr (is_a<T, std::variant>) {
    json.array([&] {
      json.value(value.index());
      std::visit([&](const auto& alternative) { write_nested(json, alternative); }, value);
    });
  } else if constexpr (is_a<T, std::pair>) {
    json.array([&] {
      write_nested(json, value.first);
      write_nested(json, value.second);
    });
  } else if constexpr (is_a<T, std::vector> || is_a<T, std::map>) {
    json.array([&] {
      for (const auto& element : value) write_nested(json, element);
    });
  } else {
    json.value(value);
  }
}

// Calls `read_first` and then `read_second` with the elements of a list of two.
void read_pair(simdjson::ondemand::value json, const auto& read_first, const auto& read_second) {
  int count = 0;
  for (auto element : json.get_array())
    count++ == 0 ? read_first(element.value()) : read_second(element.value());
  if (count != 2) throw_malformed();
}

// REQUIRES: `value` is blank.
template <class T>
void read_nested(simdjson::ondemand::value json, T& value) {
  using Json = simdjson::ondemand::value;
  if constexpr (Described<T>) {
    for (auto field : json.get_object()) {
      const std::string_view name = field.unescaped_key();
      bool is_known = false;
      for_each_member<T>([&](auto member) {
        if (is_known || name != member.name) return;
        is_known = true;
        read_nested(field.value(), value.*member.pointer);
      });
      // Writing the row back would drop it.
      if (!is_known) throw_malformed();
    }
  } else if constexpr (std::same_as<T, std::monostate>) {
    return;
  } else if constexpr (std::same_as<T, std::string>) {
    value = std::string_view(json);
  } else if constexpr (std::same_as<T, Quantity>) {
    value = well_formed(Quantity::parse(json.raw_json_token()));
  } else if constexpr (std::same_as<T, Time>) {
    value = read_time(std::string_view(json));
  } else if constexpr (std::is_enum_v<T>) {
    value = well_formed(enum_named<T>(std::string_view(json)));
  } else if constexpr (is_a<T, std::optional>) {
    read_nested(json, value.emplace());
  } else if constexpr (is_a<T, std::shared_ptr>) {
    auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
    read_nested(json, *made);
    value = std::move(made);
  } else if constexpr (is_a<T, std::variant>) {
    uint64_t position = 0;
    read_pair(
        json, [&](Json first) { position = first; },
        [&](Json second) {
          if (position >= std::variant_size_v<T>) throw_malformed();
          boost::mp11::mp_with_index<std::variant_size_v<T>>(
              position, [&](auto index) { read_nested(second, value.template emplace<index>()); });
        });
  } else if constexpr (is_a<T, std::vector>) {
    for (auto element : json.get_array()) read_nested(element.value(), value.emplace_back());
  } else if constexpr (is_a<T, std::map>) {
    for (auto element : json.get_array()) {
      typename T::key_type key{};
      read_pair(
          element.value(), [&](Json first) { read_nested(first, key); },
          [&](Json second) { read_nested(second, value[key]); });
    }
  } else {
    value = T(json);
  }
}

}  // namespace holdfast::sql

#pragma once

#include "api/target.h"
#include "base/json_writer.h"
#include "domain/limits.h"

namespace holdfast::api {

inline size_t take_limit(Parameters& parameters) {
  return parameters.take_number("limit", 1, limits::page_items).value_or(100);
}

// The JSON of one page of a list.
class Page {
 public:
  explicit Page(size_t limit) : room_(limit) {}

  [[nodiscard]] bool empty() const { return items_.size() == 0; }
  [[nodiscard]] bool full() const { return room_ == 0 || items_.size() >= bytes_max; }

  template <class Item>
  void add(const Item& item) {
    if (!empty()) items_ += ',';
    JsonWriter(items_).value(item);
    --room_;
  }

  [[nodiscard]] std::string json() const {
    return json_object([&](JsonWriter& json) {
      json.key("items").array([&] { json.raw(items_.view()); });
      json.field("next_cursor", next_cursor);
    });
  }

  std::optional<std::string> next_cursor;

 private:
  static constexpr size_t bytes_max = 4'000'000;

  size_t room_;
  Buffer items_;
};

}  // namespace holdfast::api

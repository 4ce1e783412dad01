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

  // If the page is full, `cursor` is where the next one starts.
  bool stops_before(std::string cursor) {
    if (full()) next_cursor = std::move(cursor);
    return full();
  }

  template <class Item>
  void add(const Item& item) {
    next().value(item);
  }

  // `write_members` takes a JsonWriter.
  template <class Members>
  void add_object(const Members& write_members) {
    JsonWriter json = next();
    json.object([&] { write_members(json); });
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

  JsonWriter next() {
    if (!empty()) items_ += ',';
    if (room_ > 0) --room_;
    return JsonWriter(items_);
  }

  size_t room_;
  Buffer items_;
};

}  // namespace holdfast::api

#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "base/reflect.h"
#include "base/time.h"

namespace holdfast {

// Appends compact JSON to a buffer. Text must be UTF-8. Other types join in through an overload
// of `write_json(JsonWriter&, const T&)`.
class JsonWriter {
 public:
  explicit JsonWriter(Buffer& out) : out_(out) {}

  template <class Members>
  void object(const Members& write_members) {
    enclose('{', write_members, '}');
  }

  template <class Elements>
  void array(const Elements& write_elements) {
    enclose('[', write_elements, ']');
  }

  // `name` is one of ours, so it needs no escaping.
  [[gnu::always_inline]] JsonWriter& key(std::string_view name) {
    next(name.size() + 3,
         [&](char* out) { return Buffer::put(Buffer::put(Buffer::put(out, "\""), name), "\":"); });
    needs_comma_ = false;
    return *this;
  }

  template <class T>
  [[gnu::always_inline]] void field(std::string_view name, const T& member) {
    key(name).value(member);
  }

  // An array with one object for each element, whose members `write_members` writes.
  template <class Elements, class Members>
  void objects(std::string_view name, const Elements& elements, const Members& write_members) {
    key(name).array([&] {
      for (const auto& element : elements) object([&] { write_members(element); });
    });
  }

  // An empty name means that none was given.
  void name_or_null(std::string_view name, std::string_view text) {
    text.empty() ? key(name).raw("null") : key(name).string(text);
  }

  template <class T>
  void value(const T& item) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      string(item);
    } else if constexpr (std::same_as<T, bool>) {
      raw(item ? "true" : "false");
    } else if constexpr (std::is_arithmetic_v<T>) {
      constexpr size_t digits_max = 32;
      next(digits_max, [&](char* out) { return std::to_chars(out, out + digits_max, item).ptr; });
    } else if constexpr (std::is_enum_v<T>) {
      string(name_of(item));
    } else if constexpr (std::same_as<T, Time>) {
      next(time_bytes + 2,
           [&](char* out) { return Buffer::put(put_time(Buffer::put(out, "\""), item), "\""); });
    } else if constexpr (is_a<T, std::optional>) {
      item ? value(*item) : raw("null");
    } else if constexpr (requires { item.begin(); }) {
      array([&] {
        for (const auto& element : item) value(element);
      });
    } else {
      write_json(*this, item);
    }
  }

  void string(std::string_view text);

  // `json` is already a whole, valid value.
  void raw(std::string_view json) {
    next(json.size(), [&](char* out) { return Buffer::put(out, json); });
  }

 private:
  template <class Write>
  [[gnu::always_inline]] void next(size_t bytes_max, const Write& write) {
    const bool needs_comma = std::exchange(needs_comma_, true);
    out_.append(bytes_max + 1, [&](char* out) {
      *out = ',';
      return write(out + (needs_comma ? 1 : 0));
    });
  }

  template <class Inside>
  void enclose(char open, const Inside& write_inside, char close) {
    raw({&open, 1});
    needs_comma_ = false;
    write_inside();
    out_ += close;
    needs_comma_ = true;
  }

  Buffer& out_;
  bool needs_comma_ = false;
};

// The object whose members `write_members(JsonWriter&)` writes.
template <class Members>
std::string json_object(const Members& write_members) {
  Buffer text;
  JsonWriter json(text);
  json.object([&] { write_members(json); });
  return std::move(text).take();
}

template <class T>
std::string to_json(const T& value, size_t expected_bytes = 0) {
  Buffer text(expected_bytes);
  JsonWriter(text).value(value);
  return std::move(text).take();
}

}  // namespace holdfast

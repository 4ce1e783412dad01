#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "base/reflect.h"
#include "base/time.h"

namespace holdfast {

// Appends compact JSON to a string. Text must be UTF-8. Other types join in through an overload
// of `write_json(JsonWriter&, const T&)`.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  template <class Members>
  void object(const Members& write_members) {
    enclose('{', write_members, '}');
  }

  template <class Elements>
  void array(const Elements& write_elements) {
    enclose('[', write_elements, ']');
  }

  // `name` is one of ours, so it needs no escaping.
  JsonWriter& key(std::string_view name) {
    separate();
    out_ += '"';
    out_ += name;
    out_ += '"';
    out_ += ':';
    needs_comma_ = false;
    return *this;
  }

  template <class T>
  void field(std::string_view name, const T& member) {
    key(name).value(member);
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
      std::array<char, 32> digits;
      raw({digits.data(), std::to_chars(digits.begin(), digits.end(), item).ptr});
    } else if constexpr (std::is_enum_v<T>) {
      string(name_of(item));
    } else if constexpr (std::same_as<T, Time>) {
      raw("\"");
      append_time(out_, item);
      out_ += '"';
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
    separate();
    out_ += json;
    needs_comma_ = true;
  }

 private:
  void separate() {
    if (needs_comma_) out_ += ',';
  }

  template <class Inside>
  void enclose(char open, const Inside& write_inside, char close) {
    separate();
    out_ += open;
    needs_comma_ = false;
    write_inside();
    out_ += close;
    needs_comma_ = true;
  }

  std::string& out_;
  bool needs_comma_ = false;
};

// The object whose members `write_members(JsonWriter&)` writes.
template <class Members>
std::string json_object(const Members& write_members) {
  std::string text;
  JsonWriter json(text);
  json.object([&] { write_members(json); });
  return text;
}

}  // namespace holdfast

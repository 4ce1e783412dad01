#pragma once

// Reads JSON objects into structs, by a table of fields. Only files in this folder include it.

#include <simdjson.h>

#include "domain/commands.h"
#include "domain/limits.h"
#include "wire/input.h"

namespace holdfast::wire {

using Value = simdjson::ondemand::value;
using Object = simdjson::ondemand::object;
using JsonType = simdjson::ondemand::json_type;

[[noreturn]] void throw_malformed(simdjson::error_code error);

template <class T>
T take(simdjson::simdjson_result<T> result) {
  T value;
  if (const auto error = std::move(result).get(value)) throw_malformed(error);
  return value;
}

// A number, true, false or null, exactly as it was sent.
std::string_view token_of(Value& value);
inline bool is_null(Value& value) {
  return take(value.type()) == JsonType::null && token_of(value) == "null";
}
void require_type(Value& value, JsonType type, const char* problem);

std::string read_name(Value& value);
std::string read_text(Value& value);
bool read_bool(Value& value);
Time read_time(Value& value);
Quantity read_positive_quantity(Value& value);
Quantity read_quantity_or_zero(Value& value);
Quantity read_signed_quantity(Value& value);
Quantity read_delta(Value& value);
int64_t read_integer_between(Value& value, int64_t least, int64_t most);
// Compact, with sorted keys and numbers as they were sent, so that equal objects are equal text.
std::string read_metadata(Value& value);

inline Body read_unparsed(Value& value) {
  return Body::within(take(simdjson::to_json_string(value)));
}

template <int64_t least, int64_t most>
int64_t read_integer(Value& value) {
  return read_integer_between(value, least, most);
}

template <class Enum>
Enum read_enum(Value& value) {
  return parse_enum<Enum>(read_text(value));
}

template <class Read>
auto read_array(Value& value, size_t size_max, const Read& read_element) {
  require_type(value, JsonType::array, "must be an array");
  std::vector<decltype(read_element(value))> elements;
  for (auto next : take(value.get_array())) {
    if (elements.size() == size_max) {
      throw BadInput{{}, "has more than the " + std::to_string(size_max) + " entries allowed"};
    }
    try {
      Value element = take(next);
      elements.push_back(read_element(element));
    } catch (BadInput& error) {
      error.place_within("[" + std::to_string(elements.size()) + "]");
      throw;
    }
  }
  return elements;
}

template <class Target, class Member, class Read>
struct Field {
  std::string_view name;
  Member Target::* member;
  Read read;
  bool required;

  // Null leaves an optional field out, and clears a setting.
  void read_into(Target& target, Value& value) const {
    const bool is_given = required || !is_null(value);
    if constexpr (is_a<Member, Patch>) {
      (target.*member).given = true;
      if (is_given) (target.*member).value = read(value);
    } else if (is_given) {
      target.*member = read(value);
    }
  }
};

template <class Target, class Member, class Read>
constexpr auto required(std::string_view name, Member Target::* member, Read read) {
  return Field<Target, Member, Read>{name, member, read, true};
}

template <class Target, class Member, class Read>
constexpr auto optional(std::string_view name, Member Target::* member, Read read) {
  return Field<Target, Member, Read>{name, member, read, false};
}

[[noreturn]] void throw_unknown_field(std::string_view name,
                                      std::initializer_list<std::string_view> known);

template <class Target, class... Fields>
void read_fields(Object object, Target& target, const Fields&... fields) {
  std::array<bool, sizeof...(Fields)> seen{};
  for (auto next : object) {
    simdjson::ondemand::field member = take(std::move(next));
    const std::string_view name = take(member.unescaped_key());
    size_t position = 0;
    [[maybe_unused]] const auto read_if_named = [&](const auto& field) {
      bool& was_seen = seen[position++];
      if (field.name != name) return false;
      try {
        if (std::exchange(was_seen, true)) throw BadInput{{}, "is given twice"};
        field.read_into(target, member.value());
      } catch (BadInput& error) {
        error.place_within(field.name);
        throw;
      }
      return true;
    };
    if (!(read_if_named(fields) || ...)) throw_unknown_field(name, {fields.name...});
  }
  size_t position = 0;
  [[maybe_unused]] const auto check_given = [&](const auto& field) {
    if (!seen[position++] && field.required) throw BadInput{std::string(field.name), "is required"};
  };
  (check_given(fields), ...);
}

template <class Target, class... Fields>
Target read_object(Value& value, const Fields&... fields) {
  require_type(value, JsonType::object, "must be an object");
  Target target;
  read_fields(take(value.get_object()), target, fields...);
  return target;
}

// A request's body. Each thread reads one at a time.
class Document {
 public:
  explicit Document(Body body);
  ~Document();
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Object root();
  void require_end();

 private:
  simdjson::ondemand::document document_;
};

template <class Target, class... Fields>
Target read_body(Body body, Target target, const Fields&... fields) {
  Document document(body);
  read_fields(document.root(), target, fields...);
  document.require_end();
  return target;
}

}  // namespace holdfast::wire

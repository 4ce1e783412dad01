#include "wire/json_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/json_writer.h"

namespace holdfast::wire {
namespace {

simdjson::ondemand::parser& parser() {
  thread_local simdjson::ondemand::parser instance;
  return instance;
}

bool is_integer(std::string_view token) {
  if (token.starts_with('-')) token.remove_prefix(1);
  if (token.empty() || (token.size() > 1 && token.front() == '0')) return false;
  return std::ranges::all_of(token, [](char c) { return c >= '0' && c <= '9'; });
}

std::string_view read_string(Value& value) {
  require_type(value, JsonType::string, "must be a string");
  return take(value.get_string());
}

void require_metadata_room(size_t bytes) {
  if (bytes <= limits::metadata_bytes) return;
  throw BadInput{{}, fmt::format("is over {} bytes", limits::metadata_bytes)};
}

std::string metadata_string(std::string_view text) {
  require_metadata_room(text.size());
  return to_json(text);
}

std::string canonical(Value& value, int depth);

std::string canonical_array(Value& value, int depth) {
  std::string text = "[";
  for (auto next : take(value.get_array())) {
    Value element = take(next);
    if (text.size() > 1) text += ',';
    text += canonical(element, depth + 1);
    require_metadata_room(text.size());
  }
  return text + ']';
}

std::string canonical_object(Value& value, int depth) {
  std::map<std::string, std::string> members;
  size_t bytes = 0;
  for (auto next : take(value.get_object())) {
    simdjson::ondemand::field member = take(std::move(next));
    const std::string key = metadata_string(take(member.unescaped_key()));
    std::string copied = canonical(member.value(), depth + 1);
    require_metadata_room(bytes += key.size() + copied.size());
    if (!members.emplace(key, std::move(copied)).second)
      throw BadInput{{}, "has the key " + key + " twice"};
  }
  std::string text = "{";
  for (const auto& [key, copied] : members) {
    text.append(text.size() > 1 ? "," : "").append(key).append(":").append(copied);
  }
  return text + '}';
}

std::string canonical(Value& value, int depth) {
  std::string text;
  const JsonType type = take(value.type());
  if (type == JsonType::object || type == JsonType::array) {
    if (depth > limits::json_depth) {
      throw BadInput{{}, fmt::format("is nested over {} deep", limits::json_depth)};
    }
    text =
        type == JsonType::object ? canonical_object(value, depth) : canonical_array(value, depth);
  } else if (type == JsonType::string) {
    text = metadata_string(take(value.get_string()));
  } else {
    text = token_of(value);
    if (type == JsonType::number) {
      take(value.get_double());
    } else if (text != "true" && text != "false" && text != "null") {
      throw_malformed(simdjson::TAPE_ERROR);
    }
  }
  require_metadata_room(text.size());
  return text;
}

}  // namespace

Body::Body() {
  static const simdjson::padded_string empty_object(std::string_view("{}"));
  text_ = empty_object;
}

Body::Body(std::string& text) {
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  text_ = text;
  // Editors on Windows save files with a byte-order mark.
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  if (text_.empty()) *this = Body();
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

void check_utf8(std::string_view text) {
  if (!is_utf8(text)) throw BadInput{{}, "is not UTF-8"};
}

void check_name(std::string_view name) {
  if (name.empty() || name.size() > limits::name_bytes) {
    throw BadInput{{}, fmt::format("must be 1 to {} bytes long", limits::name_bytes)};
  }
  if (name.front() == ' ' || name.back() == ' ')
    throw BadInput{{}, "must not start or end with a space"};
  for (unsigned char previous = 0; const unsigned char byte : name) {
    if (byte < 0x20 || byte == 0x7f || (previous == 0xc2 && byte < 0xa0)) {
      throw BadInput{{}, "must not hold control characters"};
    }
    previous = byte;
  }
}

Time parse_time_or_throw(std::string_view text) {
  if (const auto time = parse_time(text)) return *time;
  throw BadInput{{}, "must be an RFC 3339 time from 1970 on, such as 2030-01-02T15:04:05Z"};
}

void throw_malformed(simdjson::error_code error) {
  if (error == simdjson::UTF8_ERROR) throw BadInput{{}, "is not UTF-8"};
  std::string_view reason = simdjson::error_message(error);
  if (reason.ends_with('.')) reason.remove_suffix(1);
  throw BadInput{{}, fmt::format("is not valid JSON ({})", reason)};
}

void throw_unknown_field(std::string_view name, std::initializer_list<std::string_view> known) {
  throw BadInput{std::string(name.empty() || name.size() > limits::name_bytes ? "a field" : name),
                 known.size() == 0
                     ? "is not known: this request takes no fields"
                     : fmt::format("is not known: the fields are {}", fmt::join(known, ", "))};
}

std::string_view token_of(Value& value) {
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

void require_type(Value& value, JsonType type, const char* problem) {
  if (take(value.type()) != type) throw BadInput{{}, problem};
}

std::string read_name(Value& value) {
  const bool is_string = take(value.type()) == JsonType::string;
  const std::string_view name = is_string ? take(value.get_string()) : token_of(value);
  if (!is_string && !is_integer(name)) throw BadInput{{}, "must be a string or an integer"};
  check_name(name);
  return std::string(name);
}

std::string read_text(Value& value) {
  const std::string_view text = read_string(value);
  if (text.size() > limits::text_bytes) {
    throw BadInput{{}, fmt::format("is over {} bytes", limits::text_bytes)};
  }
  return std::string(text);
}

bool read_bool(Value& value) {
  const std::string_view token = token_of(value);
  if (token != "true" && token != "false") throw BadInput{{}, "must be true or false"};
  return token == "true";
}

Time read_time(Value& value) { return parse_time_or_throw(read_text(value)); }

Quantity read_signed_quantity(Value& value) {
  require_type(value, JsonType::number, "must be a number");
  const std::optional<Quantity> quantity = Quantity::parse(token_of(value));
  if (!quantity || quantity->magnitude() > limits::quantity) {
    throw BadInput{{},
                   fmt::format("must be a number up to {}, with at most {} decimals",
                               to_string(limits::quantity), Quantity::decimals_max)};
  }
  return *quantity;
}

Quantity read_positive_quantity(Value& value) {
  const Quantity quantity = read_signed_quantity(value);
  if (!quantity.positive()) throw BadInput{{}, "must be more than 0"};
  return quantity;
}

Quantity read_quantity_or_zero(Value& value) {
  const Quantity quantity = read_signed_quantity(value);
  if (quantity.negative()) throw BadInput{{}, "must not be negative"};
  return quantity;
}

Quantity read_delta(Value& value) {
  const Quantity quantity = read_signed_quantity(value);
  if (quantity.zero()) throw BadInput{{}, "must not be 0"};
  return quantity;
}

int64_t read_integer_between(Value& value, int64_t least, int64_t most) {
  const std::optional<Quantity> number = Quantity::parse(token_of(value));
  if (!number || number->decimals() > 0 || *number < Quantity::units(least) ||
      *number > Quantity::units(most)) {
    throw BadInput{{}, fmt::format("must be a whole number from {} to {}", least, most)};
  }
  return number->raw() / Quantity::scale;
}

std::string read_metadata(Value& value) {
  require_type(value, JsonType::object, "must be an object");
  return canonical(value, /*depth=*/2);  // The body is the first level.
}

Document::Document(Body body) {
  const std::string_view text = body.text();
  document_ =
      take(parser().iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING));
}

Document::~Document() {
  // A parser keeps several times the largest body that it has read.
  if (parser().capacity() > size_t{1} << 20) parser() = simdjson::ondemand::parser();
}

Object Document::root() {
  if (take(document_.type()) != JsonType::object) throw BadInput{{}, "must be a JSON object"};
  return take(document_.get_object());
}

void Document::require_end() {
  if (document_.current_location().error() != simdjson::OUT_OF_BOUNDS) {
    throw BadInput{{}, "has more after its JSON object"};
  }
}

}  // namespace holdfast::wire

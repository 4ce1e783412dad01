#include "api/target.h"

#include <fmt/core.h>
#include <boost/url/pct_string_view.hpp>

#include <charconv>

#include "domain/limits.h"

namespace holdfast::api {
namespace {

enum class Plus { is_itself, is_space };

std::string decoded(std::string_view text, Plus plus, std::string_view field) {
  try {
    const auto encoded = boost::urls::make_pct_string_view({text.data(), text.size()});
    if (!encoded) throw wire::BadInput{{}, "has a % that two hex digits do not follow"};
    boost::urls::encoding_opts options;
    options.space_as_plus = plus == Plus::is_space;
    std::string plain = encoded->decode(options);
    wire::check_utf8(plain);
    return plain;
  } catch (wire::BadInput& error) {
    error.place_within(field);
    throw;
  }
}

// Removes and returns what comes before the first `separator`, which goes too.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

}  // namespace

Target::Target(std::string_view text) : path(take_until(text, '?')), query(text) {
  // Proxies may send a whole URL.
  if (const size_t scheme_end = path.starts_with('/') ? std::string_view::npos : path.find("://");
      scheme_end != std::string_view::npos) {
    path.remove_prefix(std::min(path.size(), path.find('/', scheme_end + 3)));
  }
}

std::string name_in_path(std::string_view segment, std::string_view field) {
  std::string name = decoded(segment, Plus::is_itself, field);
  try {
    wire::check_name(name);
  } catch (wire::BadInput& error) {
    error.place_within(field);
    throw;
  }
  return name;
}

Parameters::Parameters(std::string_view query) {
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    if (value.empty()) continue;
    std::string name = decoded(take_until(value, '='), Plus::is_space, "query");
    if (name.empty() || name.size() > limits::name_bytes) name = "a parameter";
    std::string text = decoded(value, Plus::is_space, name);
    left_.emplace_back(std::move(name), std::move(text));
  }
}

std::vector<std::string> Parameters::take_texts(std::string_view name) {
  std::vector<std::string> texts;
  for (auto& [given, text] : left_) {
    if (given == name) texts.push_back(std::move(text));
  }
  std::erase_if(left_, [&](const auto& parameter) { return parameter.first == name; });
  return texts;
}

bool Parameters::take_flag(std::string_view name) {
  const auto parse = [](std::string_view text) {
    if (text != "true" && text != "false") throw wire::BadInput{{}, "must be true or false"};
    return text == "true";
  };
  return !left_.empty() && take(name, parse).value_or(false);
}

std::optional<uint64_t> Parameters::take_number(std::string_view name, uint64_t least,
                                                uint64_t most) {
  return take(name, [&](std::string_view text) {
    const std::optional<uint64_t> number = parse_digits(text);
    if (number && *number >= least && *number <= most) return *number;
    throw wire::BadInput{{}, fmt::format("must be a whole number from {} to {}", least, most)};
  });
}

void Parameters::require_none_left() const {
  if (!left_.empty())
    throw wire::BadInput{left_.front().first, "is not a parameter of this request"};
}

std::string parse_name(std::string_view text) {
  wire::check_name(text);
  return std::string(text);
}

std::optional<uint64_t> parse_digits(std::string_view text, int base) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace holdfast::api

#include "api/filters.h"

#include <absl/strings/escaping.h>

namespace holdfast::api {
namespace {

[[noreturn]] void throw_bad_cursor() {
  throw wire::BadInput{{}, "must be a next_cursor from this list"};
}

}  // namespace

Filters::Filters(Parameters& parameters) : parameters_(&parameters) {
  query.since = parameters.take("since", wire::parse_time_or_throw);
  query.until = parameters.take("until", wire::parse_time_or_throw);
  const auto parse_cursor = [](std::string_view text) {
    const std::optional<uint64_t> number = parse_digits(text);
    if (!number) throw_bad_cursor();
    return *number;
  };
  query.from_number = parameters.take("cursor", parse_cursor).value_or(0);
}

Filters& Filters::by_name(Index index) {
  if (auto name = parameters_->take(name_of(index), parse_name))
    query.terms.emplace_back(index, std::move(*name));
  return *this;
}

std::string cursor_of_name(const std::string& name) { return absl::WebSafeBase64Escape(name); }

std::string take_name_cursor(Parameters& parameters) {
  const auto parse = [](std::string_view text) {
    std::string name;
    if (!absl::WebSafeBase64Unescape({text.data(), text.size()}, &name) || name.empty())
      throw_bad_cursor();
    try {
      wire::check_utf8(name);
      return parse_name(name);
    } catch (const wire::BadInput&) {
      throw_bad_cursor();
    }
  };
  return parameters.take("cursor", parse).value_or("");
}

}  // namespace holdfast::api

#include "cli/remote.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "cli/data_directory.h"
#include "cli/environment.h"

namespace holdfast::cli {
namespace {

constexpr std::string_view local_url = "http://127.0.0.1:7400";

http::Client connect(std::chrono::seconds timeout) {
  const std::string url = environment("HOLDFAST_URL").value_or(std::string(local_url));
  std::optional<std::string> key = environment("HOLDFAST_KEY");
  // The local server's key is sent to no other.
  if (!key && url == local_url) key = environment("HOLDFAST_ADMIN_KEY");
  if (!key && url == local_url) key = read_line(admin_key_file(default_data_directory()));
  if (!key)
    throw UsageError(
        "set HOLDFAST_KEY to the server's key; its log says where a key that it made is saved");
  if (std::ranges::any_of(*key, [](unsigned char byte) { return byte < ' '; })) {
    throw UsageError("HOLDFAST_KEY must not hold line breaks or other control characters");
  }
  try {
    return {url, *key, timeout};
  } catch (const http::ClientError& error) {
    throw UsageError(fmt::format("HOLDFAST_URL: {}", error.what()));
  }
}

}  // namespace

Remote::Remote(std::chrono::seconds timeout) : client(connect(timeout)) {}

Remote::Answer Remote::accepted(http::Response response) {
  auto json = parser_.parse(response.body);
  if (json.is_object() && response.status < 300) return {std::move(response.body), json.value()};
  if (!json["detail"].is_string()) {
    throw std::runtime_error(
        fmt::format("the answer, with status {}, is not Holdfast's", response.status));
  }
  throw std::runtime_error(
      fmt::format("the server answered {}: {}", response.status, std::string_view(json["detail"])));
}

void Remote::for_each_page(const std::string& target,
                           const std::function<void(simdjson::dom::array)>& visit) {
  for (std::string cursor;;) {
    const simdjson::dom::element page = get(fmt::format("{}&limit=1000{}", target, cursor)).json;
    const bool is_last = page["next_cursor"].is_null();
    if (!is_last) cursor = fmt::format("&cursor={}", text_of(page["next_cursor"]));
    visit(page["items"]);
    if (is_last) return;
  }
}

void Remote::for_each_item(const std::string& target,
                           const std::function<void(simdjson::dom::element)>& visit) {
  for_each_page(target, [&](simdjson::dom::array items) {
    for (const simdjson::dom::element item : items) visit(item);
  });
}

Quantity quantity_of(simdjson::dom::element number) {
  if (number.is_int64()) return Quantity::units(number);
  // A level has at most 15 digits, which a double holds.
  return Quantity::ten_thousandths(std::llround(number.get_double().value() * Quantity::scale));
}

}  // namespace holdfast::cli

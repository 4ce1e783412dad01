#include "feeds/links/link.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

#include "wire/input.h"

namespace holdfast::feeds {

LinkError::LinkError(Kind kind, std::string_view message,
                     std::optional<std::chrono::seconds> retry_after)
    : std::runtime_error(presentable(message)), kind(kind), retry_after(retry_after) {}

std::string presentable(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 240);
  const auto continues_a_character = [&] {
    return size < text.size() && (text[size] & 0xc0) == 0x80;
  };
  while (size > 0 && continues_a_character()) --size;
  std::string line(text.substr(0, size));
  std::ranges::replace_if(line, [](char byte) { return absl::ascii_iscntrl(byte); }, ' ');
  absl::RemoveExtraAsciiWhitespace(&line);
  return wire::is_utf8(line) ? line : absl::CHexEscape(line);
}

std::chrono::milliseconds reconnect_delay(uint64_t failures) {
  return std::chrono::milliseconds(125 << std::min<uint64_t>(failures, 4));
}

}  // namespace holdfast::feeds

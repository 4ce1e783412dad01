#include "base/json_writer.h"

#include <fmt/core.h>

#include <algorithm>

namespace holdfast {

void JsonWriter::string(std::string_view text) {
  const auto needs_escape = [](unsigned char byte) {
    return byte < 0x20 || byte == '"' || byte == '\\';
  };
  separate();
  out_ += '"';
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    out_.append(text.data(), plain);
    if (plain == text.size()) break;
    if (const char byte = text[plain]; byte == '"' || byte == '\\') {
      out_ += {'\\', byte};
    } else {
      out_ += fmt::format("\\u{:04x}", static_cast<int>(byte));
    }
    text.remove_prefix(plain + 1);
  }
  out_ += '"';
  needs_comma_ = true;
}

}  // namespace holdfast

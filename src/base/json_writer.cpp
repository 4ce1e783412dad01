#include "base/json_writer.h"

#include <fmt/core.h>

namespace holdfast {

void JsonWriter::string(std::string_view text) {
  constexpr size_t escape_bytes_max = 6;
  next(text.size() * escape_bytes_max + 2, [&](char* out) {
    *out++ = '"';
    for (const char byte : text) {
      if (static_cast<unsigned char>(byte) < 0x20) [[unlikely]] {
        out = fmt::format_to(out, "\\u{:04x}", static_cast<int>(byte));
        continue;
      }
      if (byte == '"' || byte == '\\') [[unlikely]]
        *out++ = '\\';
      *out++ = byte;
    }
    *out++ = '"';
    return out;
  });
}

}  // namespace holdfast

#include "files/text.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "wire/input.h"

namespace holdfast::files {

Text::Text(const std::string& encoding) : encoding_(encoding) {
  // With no name iconv takes the locale's, and after a slash comes leave to drop bytes.
  const bool is_a_name = !encoding.empty() && encoding.find('/') == std::string::npos;
  iconv_t opened = iconv_open("UTF-8", is_a_name ? encoding.c_str() : "no name");
  if (reinterpret_cast<intptr_t>(opened) == -1)
    throw wire::BadInput{"encoding", "must be a name such as GB18030, windows-1252 or UTF-16"};
  converter_.reset(opened, iconv_close);
}

std::string Text::next(const Source& source) {
  std::string text;
  while (text.empty() && !has_ended_ && !is_broken_) {
    const std::string bytes = source();
    has_ended_ = bytes.empty();
    undecoded_ += bytes;
    if (!has_begun_ && (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")))
      throw SheetError("it is a workbook or an archive. Save the sheet as \"CSV UTF-8\".");
    text = decode();
    if (!std::exchange(has_begun_, true) && text.starts_with("\ufeff")) text.erase(0, 3);
  }
  return text;
}

std::string Text::decode() {
  std::string text(4 * undecoded_.size() + 16, '\0');
  char* in = undecoded_.empty() ? nullptr : undecoded_.data();  // Null flushes the converter.
  char* out = text.data();
  size_t in_left = undecoded_.size();
  size_t out_left = text.size();
  const bool stopped = iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
  // EINVAL is a character that the next piece completes.
  is_broken_ = stopped && (errno != EINVAL || has_ended_);
  undecoded_.erase(0, undecoded_.size() - in_left);
  text.resize(text.size() - out_left);
  // iconv passes NULs, and code points past Unicode's last.
  size_t end = text.find('\0');
  if (!wire::is_utf8(text))
    end = std::min(end, text.find_first_of("\xF4\xF5\xF6\xF7\xF8\xF9\xFA\xFB\xFC\xFD"));
  if (end != std::string::npos) {
    text.resize(end);
    is_broken_ = true;
  }
  return text;
}

}  // namespace holdfast::files

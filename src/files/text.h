#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace holdfast::files {

// The message names the file's row, the cause and the cure.
struct SheetError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Gives a file's next bytes, and none at its end.
using Source = std::function<std::string()>;

// A file's bytes as UTF-8, a piece at a time.
class Text {
 public:
  // Throws wire::BadInput unless iconv knows the encoding.
  explicit Text(const std::string& encoding);

  // Empty at the end, or at the first bytes that are not text. Throws SheetError for a workbook.
  std::string next(const Source& source);
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  [[nodiscard]] const std::string& encoding() const { return encoding_; }

 private:
  std::string decode();

  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::string undecoded_;
  bool has_begun_ = false, has_ended_ = false, is_broken_ = false;
};

}  // namespace holdfast::files

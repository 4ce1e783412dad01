#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

namespace holdfast::cli {

// Written, and then read from its start. It has no name, so it ends with the process. Each call may
// throw std::system_error.
class TemporaryFile {
 public:
  TemporaryFile() { require(file_ != nullptr); }

  void write(std::string_view text) {
    require(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
  }
  void rewind() { require(std::fseek(file_.get(), 0, SEEK_SET) == 0); }
  std::string read(size_t bytes) {
    std::string text(bytes, '\0');
    require(std::fread(text.data(), 1, bytes, file_.get()) == bytes);
    return text;
  }

 private:
  static void require(bool has_worked) {
    if (!has_worked) throw std::system_error(errno, std::generic_category(), "a temporary file");
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
};

}  // namespace holdfast::cli

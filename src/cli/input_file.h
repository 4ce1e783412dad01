#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/environment.h"
#include "files/text.h"

namespace holdfast::cli {

// The file may be a pipe. Both this and the source throw UsageError if it cannot be read.
inline files::Source open_input(const std::filesystem::path& path) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  const auto require_readable = [file, path] {
    if (file->is_open() && !file->bad()) return;
    throw UsageError(fmt::format("{}: it cannot be read as a file.", path.string()));
  };
  file->peek();
  require_readable();
  return [file, require_readable] {
    std::string piece(65'536, '\0');
    piece.resize(file->read(piece.data(), std::ssize(piece)).gcount());
    require_readable();
    return piece;
  };
}

}  // namespace holdfast::cli

#pragma once

// Small files that must survive power loss. Failures throw std::system_error, naming the path.

#include <filesystem>
#include <optional>
#include <string>

namespace holdfast {

// Makes whatever is missing of the path, for its owner alone.
void make_private_directories(const std::filesystem::path& directory);

// Makes a file or directory that was written in another way, and its name, survive power loss.
void sync_to_disk(const std::filesystem::path& path);

// The file's first line, or nothing if there is no such file.
std::optional<std::string> read_line(const std::filesystem::path& file);

// Replaces the file, whole or not at all, with one that only its owner can read.
void write_private_line(const std::filesystem::path& file, const std::string& line);

}  // namespace holdfast

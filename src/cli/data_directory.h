#pragma once

// What a server keeps beside its store.

#include <filesystem>
#include <optional>
#include <string>

namespace holdfast::cli {

std::filesystem::path default_data_directory();

// Where a key that the server made itself is saved.
std::filesystem::path admin_key_file(const std::filesystem::path& data);

// Returns the digest of the admin key: `given` if there is one, else the last start's, else a new
// one.
std::string settle_admin_key(const std::filesystem::path& data,
                             const std::optional<std::string>& given);

}  // namespace holdfast::cli

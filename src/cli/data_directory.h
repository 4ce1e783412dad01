#pragma once

// What a server keeps beside its store.

#include <filesystem>
#include <optional>
#include <string>

#include "store/store.h"

namespace holdfast::cli {

std::filesystem::path default_data_directory();

// Where a key that the server made itself is saved.
std::filesystem::path admin_key_file(const std::filesystem::path& data);

// Returns the digest of the admin key: `given` if there is one, else the last start's, else a new
// one. A shared store keeps it for all its nodes.
std::string settle_admin_key(Store& store, const std::filesystem::path& data,
                             const std::optional<std::string>& given);

// Has `fill` make an embedded store under another name, so that no server starts on half of one.
// Throws UsageError if the folder has a store.
void make_store_in(const std::filesystem::path& data,
                   const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace holdfast::cli

#pragma once

#include <string>
#include <string_view>

namespace holdfast::api {

// SHA-256, in hex. Only this is stored of a key.
std::string digest_of_key(std::string_view key);
std::string make_key();

// In a time that tells nothing of where they differ.
bool same_secret(std::string_view left, std::string_view right);

// Takes hex in either case.
bool is_md5_of(const std::string& hex, std::string_view text);

}  // namespace holdfast::api

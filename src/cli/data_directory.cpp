#include "cli/data_directory.h"

#include "api/keys.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/environment.h"

namespace holdfast::cli {

namespace fs = std::filesystem;

fs::path default_data_directory() {
  if (const auto data_home = environment("XDG_DATA_HOME")) return fs::path(*data_home) / "holdfast";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".local/share/holdfast";
  return "/var/lib/holdfast";
}

fs::path admin_key_file(const fs::path& data) { return data / "admin.key"; }

std::string settle_admin_key(const fs::path& data, const std::optional<std::string>& given) {
  const fs::path key_file = admin_key_file(data);
  const fs::path digest_file = data / "admin.key.sha256";
  const std::optional<std::string> stored = read_line(digest_file);
  std::optional<std::string> saved_key = read_line(key_file);
  if (!given && !stored && !saved_key)
    write_private_line(key_file, saved_key.emplace(api::make_key()));

  std::string digest = given || !stored ? api::digest_of_key(given ? *given : *saved_key) : *stored;
  if (digest != stored) write_private_line(digest_file, digest);
  if (saved_key && api::digest_of_key(*saved_key) == digest) {
    log(Severity::info, "the admin key is in a file", {{"path", fs::absolute(key_file)}});
  } else if (saved_key && given) {
    fs::remove(key_file);
    log(Severity::info, "HOLDFAST_ADMIN_KEY has replaced the saved admin key");
  }
  return digest;
}

}  // namespace holdfast::cli

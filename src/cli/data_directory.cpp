#include "cli/data_directory.h"

#include <sys/stat.h>

#include "api/keys.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/environment.h"

namespace holdfast::cli {

namespace fs = std::filesystem;

fs::path default_data_directory() {
  if (const auto data = environment("HOLDFAST_DATA")) return *data;
  if (const auto data_home = environment("XDG_DATA_HOME")) return fs::path(*data_home) / "holdfast";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".local/share/holdfast";
  return "/var/lib/holdfast";
}

fs::path admin_key_file(const fs::path& data) { return data / "admin.key"; }

namespace {

fs::path digest_file(const fs::path& data) { return data / "admin.key.sha256"; }

std::string choose_digest(const fs::path& data, const std::optional<std::string>& given,
                          const std::optional<std::string>& stored) {
  if (given) return api::digest_of_key(*given);
  if (stored) return *stored;
  std::optional<std::string> saved_key = read_line(admin_key_file(data));
  if (!saved_key) {
    make_private_directories(data);
    write_private_line(admin_key_file(data), saved_key.emplace(api::make_key()));
  }
  return api::digest_of_key(*saved_key);
}

std::string settle_in_folder(const fs::path& data, const std::optional<std::string>& given) {
  const std::optional<std::string> stored = read_line(digest_file(data));
  std::string digest = choose_digest(data, given, stored);
  if (digest != stored) write_private_line(digest_file(data), digest);
  return digest;
}

// Under the head's lock, so that of the nodes that start together, one makes the key.
std::string settle_in_store(Store& store, const fs::path& data,
                            const std::optional<std::string>& given) {
  constexpr std::string_view name = "admin_key_sha256";
  Overlay rows(store, store.begin());
  const Ref<Setting> stored = rows.share<Setting>(name);
  // The folder's is that of an embedded store that has moved to the database.
  std::string digest =
      choose_digest(data, given, stored ? stored->value : read_line(digest_file(data)));
  if (stored && stored->value == digest) {
    store.abandon();
  } else {
    rows.edit<Setting>(name).value = digest;
    store.commit(rows);
  }
  return digest;
}

}  // namespace

std::string settle_admin_key(Store& store, const fs::path& data,
                             const std::optional<std::string>& given) {
  std::string digest = store.is_shared()
                           ? retrying([&] { return settle_in_store(store, data, given); })
                           : settle_in_folder(data, given);
  const fs::path key_file = admin_key_file(data);
  const std::optional<std::string> saved_key = read_line(key_file);
  if (saved_key && api::digest_of_key(*saved_key) == digest) {
    log(Severity::info, "the admin key is in a file", {{"path", fs::absolute(key_file)}});
  } else if (saved_key && given && (!store.is_shared() || !fs::exists(data / "store"))) {
    // Unless it still opens an embedded store in the same folder.
    fs::remove(key_file);
    log(Severity::info, "HOLDFAST_ADMIN_KEY has replaced the saved admin key");
  } else if (!given && store.is_shared()) {
    log(Severity::info, "the admin key is the one that the database already had");
  }
  return digest;
}

void make_store_in(const fs::path& data, const std::function<void(const fs::path&)>& fill) {
  if (fs::exists(data / "store"))
    throw UsageError(data.string() +
                     " holds a store already. Move it away, or name another folder");
  umask(0077);
  const fs::path draft = data / "store.draft";
  fs::remove_all(draft);
  try {
    fill(draft);
  } catch (const std::exception&) {
    fs::remove_all(draft);
    throw;
  }
  fs::rename(draft, data / "store");
  sync_to_disk(data / "store");
}

}  // namespace holdfast::cli

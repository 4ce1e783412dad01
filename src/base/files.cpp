#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace holdfast {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded, const fs::path& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path.string());
}

void write_and_sync(const fs::path& path, int flags, std::string_view bytes) {
  const int file = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  require(file >= 0, path);
  const bool written =
      bytes.empty() || write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  const bool synced = written && fsync(file) == 0;
  close(file);
  require(synced, path);
}

void sync_parent(const fs::path& path) {
  write_and_sync(fs::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY, {});
}

}  // namespace

void make_private_directories(const fs::path& directory) {
  fs::path path;
  for (const fs::path& name : directory) {
    path /= name;
    if (fs::is_directory(path)) continue;
    require(mkdir(path.c_str(), S_IRWXU) == 0, path);
    sync_parent(path);
  }
}

void sync_to_disk(const fs::path& path) {
  write_and_sync(path, O_RDONLY, {});
  sync_parent(path);
}

std::optional<std::string> read_line(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  std::ifstream in(file);
  require(in.is_open(), file);
  std::string line;
  std::getline(in, line);
  return line;
}

void write_private_line(const fs::path& file, const std::string& line) {
  const fs::path draft = file.string() + ".new";
  fs::remove(draft);
  write_and_sync(draft, O_WRONLY | O_CREAT | O_EXCL, line + '\n');
  fs::rename(draft, file);
  sync_parent(file);
}

}  // namespace holdfast

// A backup is a folder with the store's files in `store`, and their list in `backup.json`. That is
// written last, so a backup without it is unfinished.

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>

#include "base/files.h"
#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/data_directory.h"
#include "cli/environment.h"
#include "cli/progress_bar.h"
#include "cli/remote.h"
#include "domain/decide.h"
#include "engine/check/check.h"
#include "store/rocks/rocks_store.h"

namespace holdfast::cli {
namespace {

namespace fs = std::filesystem;

struct Manifest {
  struct File {
    std::string name;
    uint64_t bytes = 0;
    std::string checksum;  // The server sends none.
  };

  explicit Manifest(simdjson::dom::element json)
      : id(text_of(json["id"])), as_of(text_of(json["as_of"])) {
    for (const simdjson::dom::element file : simdjson::dom::array(json["files"])) {
      // Only ever a name, wherever the list came from.
      files.push_back({fs::path(text_of(file["name"])).filename(), file["bytes"],
                       std::string(file["checksum"].is_string() ? text_of(file["checksum"]) : "")});
      total_bytes += files.back().bytes;
    }
  }

  [[nodiscard]] std::string json() const {
    return json_object([&](JsonWriter& json) {
      json.field("id", id);
      json.field("as_of", as_of);
      json.objects("files", files, [&](const File& file) {
        json.field("name", file.name);
        json.field("bytes", file.bytes);
        json.field("checksum", file.checksum);
      });
    });
  }

  std::string id, as_of;
  std::vector<File> files;
  uint64_t total_bytes = 0;
};

// RocksDB has checksums of its own, but takes a log of zeros for an empty one.
std::string checksum_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  uint64_t hash = 0;
  for (std::string piece(size_t{1} << 20, '\0');
       file.read(piece.data(), std::ssize(piece)).gcount() > 0;) {
    hash = stable_hash(std::string_view(piece).substr(0, file.gcount()), hash);
  }
  return fmt::format("{:016x}", hash);
}

void download(Remote& remote, const std::string& target, uint64_t bytes, const fs::path& path) {
  std::ofstream file(path, std::ios::binary);
  for (uint64_t offset = 0; offset < bytes && file;) {
    http::Response piece =
        remote.client.fetch(http::Method::get, fmt::format("{}&offset={}", target, offset));
    if (piece.status != 200 || piece.body.empty()) {
      remote.accepted(std::move(piece));
      throw std::runtime_error("the server sent no more of " + path.string());
    }
    file.write(piece.body.data(), std::ssize(piece.body));
    offset += piece.body.size();
  }
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), path.string());
  sync_to_disk(path);
}

Manifest read_manifest(const fs::path& backup) {
  const std::optional<std::string> line = read_line(backup / "backup.json");
  if (!line)
    throw std::runtime_error(backup.string() + " has no backup.json, so it is no finished backup");
  try {
    simdjson::dom::parser parser;
    return Manifest(parser.parse(*line));
  } catch (const simdjson::simdjson_error&) {
    throw std::runtime_error((backup / "backup.json").string() + " is damaged");
  }
}

// The copy may be for a test, and must not then deliver to the live shop's systems.
std::vector<std::string> pause_stored_sinks(Store& store) {
  Overlay rows(store, store.begin());
  rows.caller = system_caller;
  std::vector<std::string> paused;
  const Outcome sinks = decide(rows, ShowSinks());
  for (const SinkFigures& figures : std::get<std::vector<SinkFigures>>(sinks.reply)) {
    if (figures.sink->from_file || figures.sink->paused) continue;
    decide(rows, ControlSink{AuditAction::pause_sink, paused.emplace_back(figures.sink->id),
                             "holdfast restore"});
  }
  if (!paused.empty()) store.commit(rows);
  return paused;
}

void copy_files(const fs::path& from, const Manifest& manifest, const fs::path& to) {
  make_private_directories(to);
  for (const auto& [name, bytes, checksum] : manifest.files) {
    fs::copy_file(from / name, to / name);
    if (fs::file_size(to / name) != bytes) {
      throw std::runtime_error(
          fmt::format("the backup is damaged: {} should have {} bytes", name, bytes));
    }
    if (checksum_of(to / name) != checksum) {
      throw std::runtime_error(
          fmt::format("the backup is damaged: {} has the wrong checksum", name));
    }
    sync_to_disk(to / name);
  }
  verify_rocks_store(to);
}

}  // namespace

int backup(const fs::path& directory, Output output) {
  if (fs::exists(directory) && (!fs::is_directory(directory) || !fs::is_empty(directory))) {
    throw UsageError(directory.string() + " must be a new or empty folder");
  }
  Remote remote(std::chrono::hours(12));  // A node on a database copies it all first.
  Manifest manifest(remote.post("/v1/backup/start", "{}").json);
  const std::string staged = "/v1/backup/" + http::percent_encoded(manifest.id);
  umask(0077);
  make_private_directories(directory / "store");
  {
    ProgressBar progress(std::ssize(manifest.files), "files");
    for (auto& [name, bytes, checksum] : manifest.files) {
      download(remote, staged + "/file?name=" + http::percent_encoded(name), bytes,
               directory / "store" / name);
      checksum = checksum_of(directory / "store" / name);
      progress.advance();
    }
  }
  const std::string text = manifest.json();
  write_private_line(directory / "backup.json", text);
  remote.post(staged + "/end", "{}");
  fmt::print("{}\n", output == Output::json
                         ? text
                         : fmt::format("Saved the store as of {} in {}: {} bytes.", manifest.as_of,
                                       directory.string(), manifest.total_bytes));
  return 0;
}

int restore(const fs::path& backup, const fs::path& data, Output output) {
  const Manifest manifest = read_manifest(backup);
  CheckReport report;
  std::vector<std::string> paused_sinks;
  make_store_in(data, [&](const fs::path& draft) {
    copy_files(backup / "store", manifest, draft);
    const std::unique_ptr<Store> store = open_rocks_store({draft});
    report = holdfast::check(*store->view());
    paused_sinks = pause_stored_sinks(*store);
  });

  if (output == Output::json) {
    fmt::print("{}\n", json_object([&](JsonWriter& json) {
                 json.field("as_of", manifest.as_of);
                 json.field("orders", report.orders);
                 json.field("finding_count", report.finding_count);
                 json.field("paused_sinks", paused_sinks);
               }));
  } else {
    fmt::print("Restored {} orders as of {} into {}. The check found {}.\n", report.orders,
               manifest.as_of, data.string(),
               report.finding_count == 0
                   ? "no drift"
                   : "drift that the backup holds: serve it, and run holdfast check");
    for (const std::string& sink : paused_sinks)
      fmt::print("The sink {} is paused until you resume it.\n", sink);
  }
  return report.finding_count == 0 ? 0 : 1;
}

}  // namespace holdfast::cli

#include "api/backups.h"

#include <fmt/core.h>

#include <fstream>

#include "api/responses.h"
#include "base/files.h"
#include "base/json_writer.h"

namespace holdfast::api {
namespace {

constexpr uint64_t piece_bytes_max = uint64_t{8} << 20;

http::Response not_staged() {
  return response_of(
      Refusal{Code::not_found,
              "There is no such backup or file. A later backup or a restart ends an earlier one."});
}

}  // namespace

Backups::Backups(Store& store, Engine& engine, std::filesystem::path staging)
    : store_(store), engine_(engine), staging_(std::move(staging)) {
  drop_copy();
}

Backups::Piece Backups::parse_piece(std::string backup, Parameters& parameters) {
  std::optional<std::string> file = parameters.take("name", parse_name);
  if (!file) throw wire::BadInput{"name", "is required"};
  return {std::move(backup), std::move(*file),
          parameters.take_number("offset", 0, INT64_MAX).value_or(0)};
}

void Backups::drop_copy() {
  std::filesystem::remove_all(staging_ / "copy");
  id_.clear();
  bytes_by_file_.clear();
}

http::Response Backups::start(Caller caller) {
  const std::lock_guard lock(mutex_);
  drop_copy();
  const std::string id = fmt::format("{:016x}", random_bits());
  const Outcome noted = engine_.run_command(NoteBackup{id}, caller);
  make_private_directories(staging_);
  store_.copy_to(staging_ / "copy");
  for (const auto& file : std::filesystem::directory_iterator(staging_ / "copy")) {
    bytes_by_file_[file.path().filename()] = file.file_size();
  }
  id_ = id;
  return json_response(json_object([&](JsonWriter& json) {
    json.field("id", id_);
    json.field("as_of", std::get<Ref<AuditEntry>>(noted.reply)->created_at);
    json.objects("files", bytes_by_file_, [&](const auto& file) {
      json.field("name", file.first);
      json.field("bytes", file.second);
    });
  }));
}

http::Response Backups::read(const Piece& piece) {
  const std::lock_guard lock(mutex_);
  const auto found = bytes_by_file_.find(piece.file);
  if (piece.backup != id_ || found == bytes_by_file_.end()) return not_staged();
  const uint64_t offset = std::min(piece.offset, found->second);
  std::string bytes(std::min(piece_bytes_max, found->second - offset), '\0');
  std::ifstream file(staging_ / "copy" / piece.file, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) {
    throw StoreError("cannot read the staged file " + piece.file);
  }
  return {200, std::move(bytes), "Content-Type: application/octet-stream\r\n"};
}

http::Response Backups::end(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (id == id_) drop_copy();
  return json_response("{}");
}

}  // namespace holdfast::api

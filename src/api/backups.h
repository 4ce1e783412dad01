#pragma once

#include "api/target.h"
#include "engine/engine.h"
#include "http/message.h"

namespace holdfast::api {

// Stages a copy of the store beside it, for a client to download. The copy shares the store's
// files, so it is quick to make. There is one at a time, so a client that dies leaves no more than
// that.
//
// Any thread may call it. Calls block, and throw std::runtime_error if the disk fails them.
class Backups {
 public:
  Backups(Store& store, Engine& engine, std::filesystem::path staging);

  struct Piece {
    std::string backup, file;
    uint64_t offset = 0;
  };
  // Throws BadInput.
  static Piece parse_piece(std::string backup, Parameters& parameters);

  http::Response start(Caller caller);
  http::Response read(const Piece& piece);
  http::Response end(const std::string& id);

 private:
  void drop_copy();

  Store& store_;
  Engine& engine_;
  const std::filesystem::path staging_;
  std::mutex mutex_;
  std::string id_;
  std::map<std::string, uint64_t> bytes_by_file_;
};

}  // namespace holdfast::api

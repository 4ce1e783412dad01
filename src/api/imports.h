#pragma once

#include <list>

#include "api/readers.h"
#include "api/target.h"
#include "engine/engine.h"

namespace holdfast::api {

// Reads stock files as they arrive and applies them, on threads of its own. Any thread may call it.
class Imports {
 public:
  Imports(Store& store, Engine& engine) : store_(store), engine_(engine) {}

  // Answers through `responder`, which must stream the body, when the import is over. Throws
  // BadInput.
  void start(Parameters& parameters, Caller caller, const Responder& responder);
  // How far each import on this node has got.
  http::Response list();
  // Blocks, and throws StoreError.
  http::Response end(const std::string& id, Caller caller);
  // Ends each import at its next piece or chunk.
  void stop() { stopping_ = true; }

 private:
  static constexpr size_t at_once_max = 2;

  struct Request;
  struct Progress {
    std::string label;
    std::atomic<uint64_t> bytes_read = 0, levels = 0, levels_done = 0;
  };

  http::Response run(const Request& request, Progress& progress, http::Responder& responder);

  Store& store_;
  Engine& engine_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::list<Progress> running_;
  Readers workers_{at_once_max, at_once_max};
};

}  // namespace holdfast::api

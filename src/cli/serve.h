#pragma once

#include <filesystem>
#include <string>

#include "engine/engine.h"
#include "http/server.h"

namespace holdfast::cli {

struct ServeOptions {
  std::filesystem::path data;
  std::string listen = "127.0.0.1:7400";
  http::ServerOptions http;
  EngineLimits engine;
};

// Serves until SIGTERM or SIGINT, and returns the exit status.
int serve(ServeOptions options);

}  // namespace holdfast::cli

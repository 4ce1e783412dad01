#pragma once

#include <filesystem>
#include <string>

#include "api/node.h"
#include "cli/store_options.h"
#include "http/server.h"

namespace holdfast::cli {

struct ServeOptions {
  std::filesystem::path data;
  std::optional<std::string> store_url;
  DatabaseAccess database_access;
  std::string listen = "127.0.0.1:7400";
  http::ServerOptions http;
  api::NodeOptions node;
  feeds::FeedOptions feeds;
  std::chrono::seconds check_interval = std::chrono::hours(1);
};

// Serves until SIGTERM or SIGINT, and returns the exit status.
int serve(ServeOptions options);

}  // namespace holdfast::cli

#include "cli/serve.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "base/files.h"
#include "base/log.h"
#include "cli/data_directory.h"
#include "cli/environment.h"
#include "store/rocks/rocks_store.h"
#include "store/sql/sql_store.h"

namespace holdfast::cli {
namespace {

void split_address(const std::string& address, http::ServerOptions& options) {
  const size_t colon = address.rfind(':');
  const std::optional<uint64_t> port =
      api::parse_digits(std::string_view(address).substr(colon + 1));
  if (colon == std::string::npos || colon == 0 || !port || *port > 65'535) {
    throw UsageError(
        "--listen must be HOST:PORT, such as 127.0.0.1:7400, 0.0.0.0:7400 or [::1]:7400");
  }
  options.host = address.substr(0, colon);
  options.port = std::to_string(*port);
  if (options.host.starts_with('[') && options.host.ends_with(']')) {
    options.host = options.host.substr(1, options.host.size() - 2);
  }
}

void check_warehouse(const std::string& warehouse) {
  try {
    wire::check_utf8(warehouse);
    if (!warehouse.empty()) wire::check_name(warehouse);
  } catch (const wire::BadInput& error) {
    throw UsageError("--compensate-warehouse " + error.problem);
  }
}

std::optional<std::string> given_admin_key() {
  const char* key = std::getenv("HOLDFAST_ADMIN_KEY");
  if (key == nullptr) return std::nullopt;
  const std::string_view text(key);
  const auto fits_a_header = [](char byte) { return byte > ' ' && byte <= '~'; };
  if (text.size() < 16 || !std::ranges::all_of(text, fits_a_header)) {
    throw UsageError("HOLDFAST_ADMIN_KEY must be 16 or more ASCII characters, with no spaces");
  }
  return key;
}

// Clients must never take the descriptors that the store needs for its next file.
size_t room_for_connections() {
  constexpr rlim_t kept_for_the_store = 1'024;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur - std::min(files.rlim_cur / 2, kept_for_the_store);
}

// The host's name and the port.
std::string name_of_node(const std::string& url) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data() + url.substr(url.rfind(':'));
}

void serve_until_signalled(const ServeOptions& options, const std::optional<sql::Address>& database,
                           const std::optional<std::string>& key) {
  // Blocked before any thread starts, so that only `sigwait` sees them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  umask(0077);

  if (!database) make_private_directories(options.data);
  const std::unique_ptr<Store> store =
      database ? open_sql_store({*database}) : open_rocks_store({options.data / "store"});
  http::Server server(options.http);
  api::NodeOptions settings = options.node;
  settings.api.admin_key_digest = settle_admin_key(*store, options.data, key);
  settings.api.backup_staging = options.data / "staging";
  settings.api.compensate.secret = environment("HOLDFAST_COMPENSATE_SECRET").value_or("");
  api::Node node(*store, std::move(settings));

  std::jthread batches([&](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { node.engine().stop(); });
    node.engine().run();
  });
  pthread_setname_np(batches.native_handle(), "engine");
  node.start(options.feeds, name_of_node(server.url()));
  server.start(node.api());
  node.checker().schedule(options.check_interval);
  log(Severity::info, "listening",
      {{"url", server.url()},
       {"data", std::filesystem::absolute(options.data)},
       {"store", database ? database->shown() : "embedded"},
       {"version", HOLDFAST_VERSION}});

  int signal = 0;
  sigwait(&signals, &signal);
  log(Severity::info, "stopping");
  node.api().prepare_to_stop();
  server.stop();
  node.feeds().stop();
}

}  // namespace

int serve(ServeOptions options) {
  split_address(options.listen, options.http);
  check_warehouse(options.node.api.compensate.warehouse);
  const std::optional<std::string> key = given_admin_key();
  // A node whose variable failed to expand must not serve an empty store of its own.
  if (!options.store_url && std::getenv("HOLDFAST_STORE") != nullptr)
    throw UsageError("HOLDFAST_STORE is set, but empty");
  std::optional<sql::Address> database;
  if (options.store_url) database = address_of(*options.store_url, options.database_access);
  options.http.connections_max = std::min(options.http.connections_max, room_for_connections());
  try {
    serve_until_signalled(options, database, key);
  } catch (const std::exception& error) {
    log(Severity::error, "cannot serve", {{"error", error.what()}});
    return 1;
  }
  log(Severity::info, "stopped");
  return 0;
}

}  // namespace holdfast::cli

#include <fmt/core.h>
#include <toml++/toml.h>

#include <thread>

#include "cli/data_directory.h"
#include "cli/options.h"
#include "cli/serve.h"

namespace holdfast::cli {
namespace {

// CLI11's own reader is not TOML, and passes over some of what it misreads.
class TomlConfig final : public CLI::ConfigBase {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    toml::table table;
    try {
      table = toml::parse(std::string(std::istreambuf_iterator<char>(input), {}));
    } catch (const toml::parse_error& error) {
      throw CLI::ConfigError(
          fmt::format("--config, line {}: {}", error.source().begin.line, error.description()));
    }
    std::vector<CLI::ConfigItem> items;
    for (const auto& [key, value] : table) {
      if (!value.is_string() && !value.is_integer()) {
        throw CLI::ConfigError(
            fmt::format("--config: {} must be a string or a whole number", key.str()));
      }
      items.push_back(
          {{},
           std::string(key),
           {value.is_string() ? **value.as_string() : std::to_string(**value.as_integer())}});
    }
    return items;
  }
};

void add_seconds(CLI::App& app, const std::string& name, std::chrono::seconds& target,
                 const std::string& help) {
  app.add_option_function<int64_t>(
         name, [&target](int64_t seconds) { target = std::chrono::seconds(seconds); }, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86'400).description(""))
      ->default_str(std::to_string(target.count()));
}

void add_serve_options(CLI::App& app, ServeOptions& options) {
  options.data = default_data_directory();
  options.http.threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
  app.add_option("--data", options.data, "Where the embedded store and the admin key are kept")
      ->type_name("DIR")
      ->default_str(options.data);
  app.add_option("--store", options.store_url,
                 "A postgres:// or mysql:// database, in place of the embedded store")
      ->type_name("URL")
      ->envname("HOLDFAST_STORE");
  add_database_access(app, options.database_access);
  app.add_option("--listen", options.listen, "Port 0 takes any that is free")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  add_number(app, "--threads", options.http.threads, 256, "Threads for connections");
  add_number(app, "--max-connections", options.http.connections_max, 1'000'000, "More get 503");
  add_number(app, "--max-queue", options.node.engine.queue_steps, 1'000'000,
             "Requests that may wait for a batch; more get 503");
  add_seconds(app, "--transfer-timeout", options.http.transfer_timeout,
              "To send a request or take a reply");
  add_seconds(app, "--idle-timeout", options.http.idle_timeout,
              "Between the requests on a connection");
}

void add_compensation_options(CLI::App& app, ServeOptions& options) {
  Policy& policy = options.node.policy;
  add_seconds(app, "--first-retry", policy.first_retry,
              "Until a compensation is retried; each later wait is twice the last");
  add_number(app, "--retries", policy.retries, 20, "Before a compensation fails");
  add_number(app, "--compensations-at-once", policy.compensations_at_once, 10'000,
             "Tried in one batch");
  add_number(app, "--archive-days", policy.archive_days, 36'500,
             "Until a finished compensation is archived");
  add_seconds(app, "--check-every", options.check_interval,
              "Between checks of the last day's returns");
  api::CompensateOptions& compensate = options.node.api.compensate;
  add_number(app, "--compensate-max-qty", compensate.quantity_max, 1'000'000'000,
             "Largest qty in /api/inventory/compensate");
  app.add_option("--compensate-warehouse", compensate.warehouse,
                 "Where it restocks, if there are several")
      ->type_name("ID");
}

}  // namespace

// CLI11 reads a configuration file only for the top-level command, so `serve` is parsed as one.
int parse_and_serve(int argc, char** argv) {
  CLI::App app("Serve the HTTP API.", "holdfast serve");
  ServeOptions options;
  add_serve_options(app, options);
  add_compensation_options(app, options);
  app.set_config("--config", "", "TOML with these names as keys; the command line wins")
      ->type_name("FILE");
  app.config_formatter(std::make_shared<TomlConfig>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return report_parse_error(app, error);
  }
  return serve(std::move(options));
}

}  // namespace holdfast::cli

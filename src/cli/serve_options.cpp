#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <toml++/toml.h>

#include <thread>

#include "cli/data_directory.h"
#include "cli/environment.h"
#include "cli/options.h"
#include "cli/serve.h"

namespace holdfast::cli {
namespace {

// Such as HOLDFAST_SINKS_MY_SHOP_URL, for the url of [sinks.my-shop].
std::string variable_for(const std::string& path) {
  std::string name = "HOLDFAST_" + absl::AsciiStrToUpper(path);
  std::ranges::replace_if(name, [](char byte) { return !absl::ascii_isalnum(byte); }, '_');
  return name;
}

// Calls `add` with each table in the section, as JSON, so that it is read as the API would read it.
void read_section(const std::string& section, const toml::node& tables, const auto& add) {
  const auto refuse = [&](std::string_view path, std::string_view problem) {
    throw CLI::ConfigError(fmt::format("--config: {} {}", path, problem));
  };
  if (!tables.is_table()) refuse(section, fmt::format("must be tables, as in [{}.NAME]", section));
  for (const auto& [name, value] : *tables.as_table()) {
    const std::string path = section + "." + std::string(name);
    if (!value.is_table())
      refuse(path, fmt::format("must be in a table, as in [{}.NAME]", section));
    toml::table table = *value.as_table();
    for (const std::string key : {"url", "secret"}) {
      if (const auto given = environment(variable_for(fmt::format("{}.{}", path, key)).c_str()))
        table.insert_or_assign(key, *given);
    }
    std::ostringstream json;
    json << toml::json_formatter(table, toml::format_flags::allow_unicode_strings |
                                            toml::format_flags::quote_dates_and_times);
    std::string text = std::move(json).str();
    try {
      wire::check_name(name);
      add(std::string(name), wire::Body(text));
    } catch (wire::BadInput& error) {
      error.place_within(path);
      refuse(error.field, error.problem);
    }
  }
}

// CLI11's own reader is not TOML, and passes over some of what it misreads.
class TomlConfig final : public CLI::ConfigBase {
 public:
  TomlConfig(const CLI::App& app, feeds::FeedOptions& feeds) : app_(app), feeds_(feeds) {}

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
      if (key == "sinks" || key == "consumers") {
        const auto add =
            key == "sinks" ? &feeds::FeedOptions::add_sink : &feeds::FeedOptions::add_consumer;
        read_section(std::string(key), value, std::bind_front(add, &feeds_));
        continue;
      }
      if (key == "config")
        throw CLI::ConfigError("--config: config is no key that a file may have");
      if (!value.is_string() && !value.is_integer()) {
        throw CLI::ConfigError(
            fmt::format("--config: {} must be a string or a whole number", key.str()));
      }
      // CLI11 would let the file win.
      const bool is_overridden = environment(variable_for(std::string(key)).c_str()) &&
                                 app_.get_option_no_throw("--" + std::string(key)) != nullptr;
      if (is_overridden) continue;
      items.push_back(
          {{},
           std::string(key),
           {value.is_string() ? **value.as_string() : std::to_string(**value.as_integer())}});
    }
    return items;
  }

 private:
  const CLI::App& app_;
  feeds::FeedOptions& feeds_;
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
      ->type_name("URL");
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
  add_seconds(app, "--lease", options.feeds.lease,
              "Until another node takes over the sinks of one that has died");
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
  for (CLI::Option* option : app.get_options()) {
    if (option != app.get_help_ptr()) option->envname(variable_for(option->get_single_name()));
  }
  app.footer("The command line wins over the environment, and that over the file.");
  const std::optional<std::string> file = environment("HOLDFAST_CONFIG");
  app.set_config(
         "--config", file.value_or(""),
         "TOML with these names as keys, and any sinks and consumers; or set HOLDFAST_CONFIG",
         /*config_required=*/file.has_value())
      ->type_name("FILE");
  app.config_formatter(std::make_shared<TomlConfig>(app, options.feeds));
  app.allow_config_extras(CLI::config_extras_mode::error);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return report_parse_error(app, error);
  }
  return serve(std::move(options));
}

}  // namespace holdfast::cli

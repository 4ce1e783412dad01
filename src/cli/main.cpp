#include <CLI/CLI.hpp>

#include <thread>

#include "cli/commands.h"
#include "cli/data_directory.h"
#include "cli/environment.h"
#include "cli/serve.h"

namespace holdfast::cli {
namespace {

constexpr int bad_usage = 2;

void add_seconds(CLI::App& app, const std::string& name, std::chrono::seconds& target,
                 const std::string& help) {
  app.add_option_function<int64_t>(
         name, [&target](int64_t seconds) { target = std::chrono::seconds(seconds); }, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86'400).description(""))
      ->default_str(std::to_string(target.count()));
}

template <class Number>
void add_number(CLI::App& app, const std::string& name, Number& target, int64_t most,
                const std::string& help) {
  app.add_option(name, target, help)
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, most).description(""))
      ->capture_default_str();
}

void add_serve_options(CLI::App& app, ServeOptions& options) {
  options.data = default_data_directory();
  options.http.threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
  app.add_option("--data", options.data, "Where the store and the admin key are kept")
      ->type_name("DIR")
      ->default_str(options.data);
  app.add_option("--listen", options.listen, "Port 0 takes any that is free")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  add_number(app, "--threads", options.http.threads, 256, "Threads for connections");
  add_number(app, "--max-connections", options.http.connections_max, 1'000'000, "More get 503");
  add_number(app, "--max-queue", options.engine.queue_steps, 1'000'000,
             "Requests that may wait for a batch; more get 503");
  add_seconds(app, "--transfer-timeout", options.http.transfer_timeout,
              "To send a request or take a reply");
  add_seconds(app, "--idle-timeout", options.http.idle_timeout,
              "Between the requests on a connection");
}

// CLI11 reads a configuration file only for the top-level command, so `serve` is parsed as one.
int parse_and_serve(int argc, char** argv) {
  CLI::App app("Serve the HTTP API on the embedded store.", "holdfast serve");
  ServeOptions options;
  add_serve_options(app, options);
  app.set_config("--config", "", "TOML with these names as keys; the command line wins")
      ->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  return serve(std::move(options));
}

int run(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "serve") return parse_and_serve(argc - 1, argv + 1);

  CLI::App app("Holdfast keeps a shop's orders and stock in step.", "holdfast");
  app.footer(
      "Commands other than serve are clients of the server at HOLDFAST_URL, with the key "
      "HOLDFAST_KEY.\n"
      "By default that is the local one. They exit 0 for success, 1 for a refusal or a finding, 2 "
      "for bad usage.");
  app.set_version_flag("--version", "holdfast " HOLDFAST_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("serve", "Serve the HTTP API on the embedded store");

  Output output = Output::text;
  int status = bad_usage;
  const auto add_client = [&](const char* name, const char* help,
                              const std::function<int()>& command) {
    CLI::App* client =
        app.add_subcommand(name, help)->callback([&status, command] { status = command(); });
    client->add_flag_callback("--json", [&output] { output = Output::json; }, "Print JSON");
    return client;
  };

  add_client("check", "Recount all stock from movements and orders", [&] { return check(output); });

  DemoOptions sale;
  CLI::App& demo_app = *add_client("demo", "Run a flash sale on a SKU of its own",
                                   [&] { return demo(sale, output); });
  add_number(demo_app, "--units", sale.units, 1'000'000'000, "Units on sale");
  add_number(demo_app, "--buyers", sale.buyers, 100'000'000, "Buyers, who want one each");
  add_number(demo_app, "--connections", sale.connections, 1'000, "Buyers at once");

  ExtendHoldsOptions extension;
  auto* when =
      add_client("extend-holds", "Make every open hold last longer, as in a payment outage", [&] {
        return extend_holds(extension, output);
      })->add_option_group("How long");
  when->require_option(1);
  when->add_option("--until", extension.until, "An RFC 3339 time")->type_name("TIME");
  when->add_option("--seconds", extension.seconds, "From now")->check(CLI::Range(1, 30 * 86'400));

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  return status;
}

}  // namespace
}  // namespace holdfast::cli

int main(int argc, char** argv) {
  try {
    return holdfast::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast: %s\n", error.what());
    return dynamic_cast<const holdfast::cli::UsageError*>(&error) != nullptr
               ? holdfast::cli::bad_usage
               : 1;
  }
}

#include "cli/commands.h"
#include "cli/data_directory.h"
#include "cli/environment.h"
#include "cli/options.h"
#include "cli/verb_call.h"

namespace holdfast::cli {
namespace {

void add_input(CLI::App& command, Input& input) {
  auto* file = command.add_option("file", input.file, "CSV; or else give --from and --query");
  command
      .add_option("--encoding", input.encoding,
                  "Such as GB18030, windows-1252 or UTF-16; by default UTF-8")
      ->type_name("NAME")
      ->needs(file);
  auto* from =
      command
          .add_option(
              "--from", input.database_url,
              "A postgres:// or mysql:// database; HOLDFAST_FROM_PASSWORD may hold its password")
          ->type_name("URL");
  from->needs(
      command
          .add_option("--query", input.query, "A SELECT, with the columns that a file would have")
          ->type_name("SQL")
          ->needs(from));
}

// Adds the commands to the parser, and holds their options.
class Commands {
 public:
  explicit Commands(CLI::App& app) : app_(app) {
    add_verbs(app, status_);
    add_sales();
    add_returns();
    add_files();
    add_upkeep();
  }

  [[nodiscard]] int status() const { return status_; }

 private:
  CLI::App& add(const char* name, const char* help, const std::function<int()>& command) {
    CLI::App* added =
        app_.add_subcommand(name, help)->callback([this, command] { status_ = command(); });
    added->add_flag_callback("--json", [this] { output_ = Output::json; }, "Print JSON");
    return *added;
  }

  void add_period(CLI::App& command) {
    command.add_option("--since", period_.since, "A date (UTC) or an RFC 3339 time")
        ->type_name("TIME");
    command.add_option("--until", period_.until, "The same, and left out of the period")
        ->type_name("TIME");
  }

  void add_sales() {
    CLI::App& sale = add("demo", "Run a flash sale on a SKU of its own",
                         [this] { return demo(demo_, output_); });
    add_number(sale, "--units", demo_.units, 1'000'000'000, "Units on sale");
    add_number(sale, "--buyers", demo_.buyers, 100'000'000, "Buyers, who want one each");
    add_number(sale, "--connections", demo_.connections, 1'000, "Buyers at once");

    auto* when =
        add("extend-holds", "Make every open hold last longer, as in a payment outage", [this] {
          return extend_holds(extension_, output_);
        }).add_option_group("How long");
    when->require_option(1);
    when->add_option("--until", extension_.until, "An RFC 3339 time")->type_name("TIME");
    when->add_option("--seconds", extension_.seconds, "From now")
        ->check(CLI::Range(1, 30 * 86'400));

    add("trace", "Show one timeline of an order, return or adjustment",
        [this] { return trace(argument_, output_); })
        .add_option("id", argument_)
        ->required();
  }

  void add_returns() {
    CLI::App& waiting = add("compensations", "List, retry, force or discard compensations",
                            [this] { return compensations(compensations_, output_); });
    waiting.add_option("action", compensations_.action)
        ->required()
        ->check(CLI::IsMember({"list", "retry", "force", "discard"}));
    waiting.add_option("ids", compensations_.ids, "Or else filters");
    for (const std::string name : {"state", "cause", "kind", "sku", "reference", "archived"}) {
      waiting.add_option_function<std::string>(
          "--" + name,
          [this, name](const std::string& value) { compensations_.filters[name] = value; },
          "A filter");
    }
    waiting.add_option("--reason", compensations_.reason, "For the audit log");

    CLI::App& csv =
        add("report", "Print a period's returns, or its opening and closing stock, as CSV",
            [this] { return report(argument_, period_, output_); });
    csv.add_option("kind", argument_)->required()->check(CLI::IsMember({"returns", "stock"}));
    add_period(csv);

    CLI::App& compare = add("reconcile", "Compare a list of returns, or of levels, with Holdfast",
                            [this] { return reconcile(compared_, period_, output_); });
    add_input(compare, compared_);
    add_period(compare);
  }

  void add_files() {
    CLI::App& in = add("import", "Set levels from a plain sheet, a shop's export, or a query",
                       [this] { return import_file(import_, output_); });
    add_input(in, import_.input);
    in.add_flag("--dry-run", import_.dry_run, "Show the changes, and keep none");
    in.add_flag("--skip-bad-rows", import_.skip_bad_rows, "Import the other rows");
    in.add_option("--map", import_.map, "The header for sku, quantity, warehouse or committed")
        ->type_name("FIELD=HEADER")
        ->delimiter(',')
        ->allow_extra_args(false);
    for (const auto& [name, help] :
         {std::pair<std::string, std::string>("warehouse", "For rows that name none"),
          {"basis", "on_hand, or net_of_committed if paid orders are already taken off"},
          {"run", "The same levels take effect once under one name, however late"}}) {
      in.add_option_function<std::string>(
            "--" + name,
            [this, key = name](const std::string& value) { import_.parameters[key] = value; }, help)
          ->type_name("NAME");
    }

    CLI::App& past = add("load", "Load an older system's orders or returns, with their ids",
                         [this] { return load(load_, output_); });
    past.add_option("kind", load_.kind)->required()->check(CLI::IsMember({"orders", "returns"}));
    add_input(past, load_.input);
    past.add_option("--utc-offset", load_.utc_offset, "Such as +08:00, for times that have none")
        ->type_name("OFFSET");
    past.add_flag("--dry-run", load_.dry_run, "Show what would be refused, and keep nothing");

    CLI::App& out = add("export", "Print stock, orders, returns or movements as CSV or JSON Lines",
                        [this] { return export_list(exported_, period_, output_); });
    out.add_option("kind", exported_)
        ->capture_default_str()
        ->check(CLI::IsMember({"stock", "orders", "returns", "movements"}));
    add_period(out);
  }

  void add_upkeep() {
    CLI::App& recount = add("check", "Recount all stock from movements and orders",
                            [this] { return check(check_, output_); });
    auto* repair = recount.add_flag(
        "--repair", check_.repair, "Show a plan to mend what it finds, and ask before applying it");
    recount.add_flag("--yes", check_.yes, "Do not ask")->needs(repair);
    recount.add_option("--reason", check_.reason, "For the audit log")->needs(repair);

    add("backup", "Download a copy of the store, while sales go on",
        [this] { return backup(argument_, output_); })
        .add_option("folder", argument_, "New or empty")
        ->required();

    CLI::App& back = add("restore", "Make a data folder from a backup, and check it",
                         [this] { return restore(argument_, data_, output_); });
    back.add_option("backup", argument_)->required();
    back.add_option("--data", data_, "As for serve")->type_name("DIR")->capture_default_str();

    CLI::App& move = add("migrate", "Copy a whole store, which no node serves, and check the copy",
                         [this] { return migrate(migration_, output_); });
    move.add_option("from", migration_.from, "A data folder, or a postgres:// or mysql:// URL")
        ->required();
    move.add_option("to", migration_.to, "The same, with no store in it")->required();
    add_database_access(move, migration_.access);
  }

  CLI::App& app_;
  int status_ = bad_usage;
  Output output_ = Output::text;
  std::string argument_;
  std::string data_ = default_data_directory();
  Input compared_;
  std::string exported_ = "stock";
  Period period_;
  ImportOptions import_;
  LoadOptions load_;
  DemoOptions demo_;
  ExtendHoldsOptions extension_;
  CompensationsOptions compensations_;
  CheckOptions check_;
  MigrateOptions migration_;
};

int run(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "serve") return parse_and_serve(argc - 1, argv + 1);

  CLI::App app("Holdfast keeps a shop's orders and stock in step.", "holdfast");
  app.set_version_flag("--version", "holdfast " HOLDFAST_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("serve", "Serve the HTTP API");

  Commands commands(app);
  // Last, or each command would inherit it.
  app.footer(
      "Commands other than serve, restore and migrate are clients of the server at HOLDFAST_URL, "
      "with the key HOLDFAST_KEY.\n"
      "By default that is the local one. They exit 0 for success, 1 for a refusal or a finding, 2 "
      "for bad usage.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return report_parse_error(app, error);
  }
  // A report cut short by a full disk must not pass for a whole one.
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "standard output");
  return commands.status();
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

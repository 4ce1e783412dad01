#pragma once

// The commands other than `serve`. Each returns its exit status, or throws.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cli/input.h"

namespace holdfast::cli {

enum class Output { text, json };

struct CheckOptions {
  bool repair = false;
  bool yes = false;
  std::string reason = "holdfast check --repair";
};
int check(const CheckOptions& options, Output output);

// One of the two is given.
struct ExtendHoldsOptions {
  std::string until;
  int64_t seconds = 0;
};
int extend_holds(const ExtendHoldsOptions& options, Output output);

struct DemoOptions {
  int64_t units = 1'000;
  int64_t buyers = 100'000;
  int64_t connections = 128;
};
int demo(const DemoOptions& options, Output output);

int trace(const std::string& id, Output output);

// Each is a time, a date, or empty.
struct Period {
  std::string since, until;

  // The query parameters. Throws UsageError.
  [[nodiscard]] std::string query() const;
};
// `kind` is returns or stock.
int report(const std::string& kind, const Period& period, Output output);
int reconcile(const Input& input, const Period& period, Output output);

struct ImportOptions {
  Input input;
  bool dry_run = false;
  bool skip_bad_rows = false;
  std::vector<std::string> map;                   // Each is FIELD=HEADER.
  std::map<std::string, std::string> parameters;  // Those that go to the server as they are.
};
int import_file(const ImportOptions& options, Output output);
struct LoadOptions {
  Input input;
  std::string kind;  // orders or returns.
  std::string utc_offset;
  bool dry_run = false;
};
int load(const LoadOptions& options, Output output);

// `kind` is stock, orders, returns or movements.
int export_list(const std::string& kind, const Period& period, Output output);

struct CompensationsOptions {
  std::string action;  // list, retry, force or discard.
  std::vector<std::string> ids;
  std::map<std::string, std::string> filters;
  std::string reason;
};
int compensations(const CompensationsOptions& options, Output output);

int backup(const std::filesystem::path& directory, Output output);
// These two need no server.
int restore(const std::filesystem::path& backup, const std::filesystem::path& data, Output output);

// Each end is a data folder or a database's URL.
struct MigrateOptions {
  std::string from, to;
  DatabaseAccess access;
};
int migrate(const MigrateOptions& options, Output output);

}  // namespace holdfast::cli

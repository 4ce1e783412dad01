#pragma once

// Applies a list of levels as counts, a chunk at a time, so that orders go on between them.
//
// An import's id is the list's fingerprint and the name of a run, and each chunk's count is named
// after it. So the store itself says how far an import got, to any node and after any crash.

#include "engine/engine.h"
#include "files/level_list.h"

namespace holdfast::api {

struct LevelImportOptions {
  // If it is empty, the run is the last one if that is recent and not ended, or else a new one.
  std::string run;
  bool dry_run = false;
  Caller caller;
  // Hears how many levels are done, before each chunk. It may throw, to stop there.
  std::function<void(size_t)> on_progress;
};

struct LevelImport {
  static constexpr size_t changes_kept = 1'000;
  struct Change {
    size_t row = 0;
    std::string sku, warehouse;
    std::optional<Quantity> before;  // On hand, and nothing for a new level.
    Quantity after;
  };

  std::string id;  // Empty if there were no levels.
  std::optional<Time> as_of;
  size_t changed = 0, unchanged = 0;
  size_t already_applied = 0;  // By an earlier attempt at this run.
  std::map<files::SkipCause, size_t> skipped;
  std::vector<std::string> new_warehouses;
  size_t decimals_raised = 0;   // In SKUs.
  size_t held_back = 0;         // Levels with committed units for which Holdfast has no paid order.
  std::vector<Change> changes;  // The first of them.
};

// Both block, and throw StoreError. The chunks before an error or a refusal stay applied.
std::variant<LevelImport, Refusal> import_levels(Store& store, Engine& engine,
                                                 const files::LevelList& list,
                                                 const LevelImportOptions& options);
// Says that the import's outcome has reached its caller, so the same levels next mean a new run.
MaybeRefusal end_import(Engine& engine, const std::string& id, Caller caller);

}  // namespace holdfast::api

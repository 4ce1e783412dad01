#include "api/imports.h"

#include <fmt/core.h>

#include "api/import_levels.h"
#include "api/page.h"
#include "base/log.h"
#include "files/stock_file.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

// The client has gone, or the server is stopping.
struct Interrupted {};

std::string parse_run(std::string_view text) {
  constexpr size_t bytes_max = 64;  // Leaves room for the rest of a count's id.
  if (text.size() > bytes_max) throw wire::BadInput{{}, "must be at most 64 bytes"};
  return parse_name(text);
}

void write_summary(JsonWriter& json, const files::StockFile& file, const LevelImport& done) {
  std::map<files::SkipCause, size_t> skipped = file.list.skipped;
  for (const auto& [cause, rows] : done.skipped) skipped[cause] += rows;
  size_t skipped_in_all = 0;
  for (const auto& [cause, rows] : skipped) skipped_in_all += rows;

  json.name_or_null("id", done.id);
  json.field("as_of", done.as_of);
  json.field("layout", file.layout);
  json.field("quantity_columns", file.quantity_columns);
  json.field("basis", file.list.basis);
  json.field("changed", done.changed);
  json.field("unchanged", done.unchanged);
  json.field("already_applied", done.already_applied);
  json.field("skipped", skipped_in_all);
  json.field("refused", file.list.refused);
  json.key("skipped_because").object([&] {
    for (const auto& [cause, rows] : skipped) json.field(name_of(cause), rows);
  });
  json.field("new_warehouses", done.new_warehouses);
  json.field("decimals_raised", done.decimals_raised);
  json.field("held_back", done.held_back);
  json.field("marked_out_of_stock", file.marked_out_of_stock);
  json.objects("changes", done.changes, [&](const LevelImport::Change& change) {
    json.field("row", change.row);
    json.field("sku", change.sku);
    json.field("warehouse", change.warehouse);
    json.field("before", change.before);
    json.field("after", change.after);
  });
}

void write_bad_rows(JsonWriter& json, const files::LevelList& list) {
  json.objects("bad_rows", list.bad_rows, [&](const auto& bad) {
    json.field("row", bad.first);
    json.field("detail", bad.second);
  });
}

http::Response refused_for_bad_rows(const files::LevelList& list) {
  const Refusal refusal{
      Code::invalid_request,
      fmt::format("The file has {} bad {}, so nothing was imported. Mend the file, or import the "
                  "rest with --skip-bad-rows.",
                  list.refused, list.refused == 1 ? "row" : "rows"),
      "body"};
  http::Response response = response_of(refusal);
  const std::string more = json_object([&](JsonWriter& json) {
    json.field("refused", list.refused);
    write_bad_rows(json, list);
  });
  response.body.back() = ',';  // One object of the two.
  response.body.append(more, 1);
  return response;
}

}  // namespace

struct Imports::Request {
  Request(Parameters& parameters, Caller caller)
      : text(parameters.take("encoding", parse_name).value_or("UTF-8")) {
    const auto take_name = [&](std::string_view name) {
      return parameters.take(name, parse_name).value_or("");
    };
    file = {{take_name("sku_column"), take_name("quantity_column"), take_name("warehouse_column"),
             take_name("committed_column")},
            take_name("warehouse"),
            parameters.take("basis", wire::parse_enum<CountBasis>)};
    levels = {parameters.take("run", parse_run).value_or(""), parameters.take_flag("dry_run"),
              caller};
    skips_bad_rows = parameters.take_flag("skip_bad_rows");
    label = take_name("label");
    parameters.require_none_left();
  }

  files::Text text;
  files::StockFileOptions file;
  LevelImportOptions levels;
  bool skips_bad_rows = false;
  std::string label;
};

void Imports::start(Parameters& parameters, Caller caller, const Responder& responder) {
  const Request request(parameters, caller);
  const std::lock_guard lock(mutex_);
  if (running_.size() == at_once_max) {
    return answer(responder,
                  response_of(Refusal{Code::unavailable,
                                      "Two imports are running. Try again when one has ended."}));
  }
  const auto progress = running_.emplace(running_.end());
  progress->label = request.label;
  const auto work = [this, request, progress, responder] {
    const std::shared_ptr<void> unlist(nullptr, [&](void* /*none*/) {
      const std::lock_guard erasing(mutex_);
      running_.erase(progress);
    });
    try {
      return run(request, *progress, *responder);
    } catch (const Interrupted&) {
      log(Severity::warning, "an import was interrupted",
          {{"levels_done", std::to_string(progress->levels_done)}});
      return response_of(unavailable());
    }
  };
  workers_.submit(work, responder);
}

http::Response Imports::run(const Request& request, Progress& progress,
                            http::Responder& responder) {
  const auto next_piece = [&] {
    std::optional<std::string> piece = stopping_ ? std::nullopt : responder.next_body_piece();
    if (!piece) throw Interrupted();
    progress.bytes_read += piece->size();
    return std::move(*piece);
  };
  files::StockFile file;
  try {
    file = files::read_stock_file({next_piece, request.text}, request.file);
  } catch (const files::SheetError& error) {
    // Most clients read no answer until they have sent everything.
    while (!next_piece().empty()) {
    }
    return response_of(Refusal{Code::invalid_request,
                               fmt::format("Nothing was imported: {}", error.what()), "body"});
  }
  if (file.list.refused > 0 && !request.skips_bad_rows) return refused_for_bad_rows(file.list);

  progress.levels = file.list.levels.size();
  LevelImportOptions options = request.levels;
  options.on_progress = [&](size_t done) {
    progress.levels_done = done;
    if (stopping_ || responder.abandoned) throw Interrupted();
  };
  const auto outcome = import_levels(store_, engine_, file.list, options);
  if (const auto* refusal = std::get_if<Refusal>(&outcome)) return response_of(*refusal);
  const auto& done = std::get<LevelImport>(outcome);
  http::Response response = json_response(json_object([&](JsonWriter& json) {
    json.field("dry_run", options.dry_run);
    write_summary(json, file, done);
    write_bad_rows(json, file.list);
  }));
  if (done.already_applied < file.list.levels.size()) response.status = 201;
  return response;
}

http::Response Imports::list() {
  Page page(at_once_max);
  const std::lock_guard lock(mutex_);
  for (const Progress& progress : running_) {
    page.add_object([&](JsonWriter& json) {
      json.name_or_null("label", progress.label);
      json.field("bytes_read", progress.bytes_read.load());
      json.field("levels", progress.levels.load());
      json.field("levels_done", progress.levels_done.load());
    });
  }
  return json_response(page.json());
}

http::Response Imports::end(const std::string& id, Caller caller) {
  const MaybeRefusal refusal = end_import(engine_, id, caller);
  return refusal ? response_of(*refusal) : json_response("{}");
}

}  // namespace holdfast::api

#include <fmt/core.h>

#include <condition_variable>
#include <thread>

#include "base/hash.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/progress_bar.h"
#include "cli/remote.h"
#include "cli/temporary_file.h"
#include "http/server.h"

namespace holdfast::cli {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;

constexpr std::string_view how_to_resume =
    "Run the same command again: it goes on where it stopped, and applies nothing twice.";

std::string query_of(const ImportOptions& options) {
  std::string query =
      fmt::format("dry_run={}&skip_bad_rows={}&encoding={}", options.dry_run, options.skip_bad_rows,
                  http::percent_encoded(options.input.encoding));
  for (const auto& [name, value] : options.parameters)
    query += fmt::format("&{}={}", name, http::percent_encoded(value));
  for (const std::string& pair : options.map) {
    const std::string field = pair.substr(0, pair.find('='));
    if (field == pair ||
        (field != "sku" && field != "quantity" && field != "warehouse" && field != "committed")) {
      throw UsageError(
          "--map takes FIELD=HEADER, where FIELD is sku, quantity, warehouse or committed");
    }
    query +=
        fmt::format("&{}_column={}", field, http::percent_encoded(pair.substr(field.size() + 1)));
  }
  return query;
}

void draw_progress(const std::stop_token& stop, const std::string& label, int64_t file_bytes) {
  Remote remote(std::chrono::seconds(5));
  std::optional<ProgressBar> reading(std::in_place, file_bytes, "bytes read");
  std::optional<ProgressBar> applying;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  while (!std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(200),
                                                 [&] { return stop.stop_requested(); })) {
    for (const element running : array(remote.get("/v1/imports").json["items"])) {
      if (running["label"].is_null() || text_of(running["label"]) != label) continue;
      if (reading) reading->advance_to(running["bytes_read"]);
      if (int64_t(running["levels"]) == 0) continue;
      reading.reset();
      if (!applying) applying.emplace(running["levels"], "levels");
      applying->advance_to(running["levels_done"]);
    }
  }
}

// To its end, or to just past what the server takes. A pipe may pause for longer than a request
// can.
files::Source read_ahead(const files::Source& source) {
  const auto spool = std::make_shared<TemporaryFile>();
  size_t left = 0;
  for (ProgressBar progress(0, "bytes read");
       left <= http::ServerOptions().streamed_body_bytes_max;) {
    progress.advance_to(static_cast<int64_t>(left));
    const std::string piece = source();
    if (piece.empty()) break;
    spool->write(piece);
    left += piece.size();
  }
  spool->rewind();
  return [spool, left]() mutable {
    const size_t bytes = std::min<size_t>(left, 65'536);
    return left -= bytes, spool->read(bytes);
  };
}

http::Response upload(Remote& remote, const ImportOptions& options) {
  const std::string label = fmt::format("{:016x}", random_bits());
  const std::string target = fmt::format("/v1/imports?label={}&{}", label, query_of(options));
  const std::filesystem::path& file = options.input.file;
  const bool is_a_pipe = !file.empty() && !is_regular_file(file);
  const files::Source source = is_a_pipe ? read_ahead(options.input.open()) : options.input.open();
  const auto bytes = static_cast<int64_t>(is_regular_file(file) ? file_size(file) : 0);
  const std::jthread watcher([&](const std::stop_token& stop) {
    try {
      if (ProgressBar::is_visible()) draw_progress(stop, label, bytes);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the upload tells the cause.
    }
  });
  try {
    return remote.client.upload(target, source);
  } catch (const http::ClientError& error) {
    throw std::runtime_error(fmt::format("{}. {}", error.what(), how_to_resume));
  }
}

void print_bad_rows(std::FILE* out, element answer) {
  const array rows = answer["bad_rows"];
  for (const element bad : rows)
    fmt::print(out, "row {}: {}\n", int64_t(bad["row"]), text_of(bad["detail"]));
  if (const uint64_t more = uint64_t(answer["refused"]) - rows.size(); more > 0)
    fmt::print(out, "... and {} more bad rows.\n", more);
}

void print_changes(element summary) {
  const array changes = summary["changes"];
  for (const element change : changes) {
    fmt::print("{} in {}: {} -> {}\n", text_of(change["sku"]), text_of(change["warehouse"]),
               change["before"].is_null() ? "new" : to_string(quantity_of(change["before"])),
               to_string(quantity_of(change["after"])));
  }
  if (const uint64_t more = uint64_t(summary["changed"]) - changes.size(); more > 0)
    fmt::print("... and {} more changes.\n", more);
}

void print_notes(element summary) {
  constexpr auto notes = std::to_array<std::pair<const char*, const char*>>({
      {"/skipped_because/no_figure", "Skipped, as blank or not stocked"},
      {"/skipped_because/repeated", "Skipped, as repeating an earlier row"},
      {"/skipped_because/total", "Skipped, as the total of the rows above"},
      {"/skipped_because/untracked", "Skipped, as not tracked"},
      {"/skipped_because/kit", "Skipped, as a kit has no stock of its own"},
      {"/skipped_because/stale", "Skipped, as counted since this import began"},
      {"/marked_out_of_stock", "Taken as 0, as the file marks them out of stock"},
      {"/held_back", "Levels with committed units left out, as Holdfast has no order for them"},
      {"/decimals_raised", "SKUs whose decimals were raised to fit a fraction"},
  });
  if (array(summary["new_warehouses"]).size() > 0)
    fmt::print("New warehouses: {}\n", simdjson::minify(summary["new_warehouses"]));
  for (const auto& [pointer, note] : notes) {
    if (int64_t rows = 0; summary.at_pointer(pointer).get(rows) == simdjson::SUCCESS && rows > 0)
      fmt::print("{}: {}\n", note, rows);
  }
  if (const int64_t levels = summary["already_applied"]; levels > 0) {
    fmt::print("Levels left alone, as applied when this run began at {}: {}\n",
               text_of(summary["as_of"]), levels);
  }
}

void print_summary(element summary) {
  const bool is_dry_run = summary["dry_run"];
  if (is_dry_run) print_changes(summary);
  print_bad_rows(stdout, summary);
  fmt::print("Read as {}, with quantities from {}.\n", text_of(summary["layout"]),
             simdjson::minify(summary["quantity_columns"]));
  print_notes(summary);
  fmt::print("{} changed, {} unchanged, {} skipped, {} refused.{}\n", int64_t(summary["changed"]),
             int64_t(summary["unchanged"]), int64_t(summary["skipped"]),
             int64_t(summary["refused"]),
             is_dry_run ? " This was a dry run: nothing is kept." : "");
}

// For an answer that is about the file or the options. Any other is left to the caller.
bool report_refusal(const http::Response& response, const ImportOptions& options, Output output) {
  simdjson::dom::parser parser;
  const auto problem = parser.parse(response.body);
  if (response.status < 400 || response.status == 401 || !problem["detail"].is_string())
    return false;
  const std::string_view detail = problem["detail"];
  if (problem["field"].is_string() && text_of(problem["field"]) != "body")
    throw UsageError(std::string(detail));
  if (output == Output::json) {
    fmt::print("{}\n", response.body);
    return true;
  }
  if (problem["bad_rows"].is_array()) print_bad_rows(stderr, problem.value_unsafe());
  fmt::print(stderr, "holdfast: {}: {}\n", options.input.name(), detail);
  if (response.status == 503) fmt::print(stderr, "{}\n", how_to_resume);
  return true;
}

}  // namespace

int import_file(const ImportOptions& options, Output output) {
  Remote remote(std::chrono::hours(12));
  http::Response response = upload(remote, options);
  if (report_refusal(response, options, output)) return 1;
  const auto [text, summary] = remote.accepted(std::move(response));
  output == Output::json ? fmt::print("{}\n", text) : print_summary(summary);
  // The run stays open until its summary is out, so that a lost one can be had with no new effect.
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "standard output");
  if (options.dry_run || summary["id"].is_null()) return 0;
  try {
    remote.post(fmt::format("/v1/imports/{}/end", http::percent_encoded(text_of(summary["id"]))),
                "");
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("the file is applied, but its run may still be open: {}", error.what()));
  }
  return 0;
}

}  // namespace holdfast::cli

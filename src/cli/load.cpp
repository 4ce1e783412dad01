#include <fmt/core.h>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/progress_bar.h"
#include "cli/remote.h"
#include "cli/temporary_file.h"
#include "files/legacy_rows.h"

namespace holdfast::cli {
namespace {

// The batches, kept on disk between checking every row and sending the first.
class BatchSpool {
 public:
  struct Batch {
    std::vector<size_t> rows;
    size_t bytes = 0;
  };

  explicit BatchSpool(std::string path) : path_(std::move(path)) {}

  void add(const files::LegacyRequest& request) {
    constexpr size_t requests_max = 2'000;
    constexpr size_t bytes_max = size_t{2} << 20;
    if (batches.empty() || batches.back().rows.size() == requests_max ||
        batches.back().bytes >= bytes_max)
      batches.emplace_back();
    Batch& batch = batches.back();
    const std::string text = fmt::format(R"({}{{"path":"{}","body":{}}})",
                                         batch.rows.empty() ? "" : ",", path_, request.body);
    file_.write(text);
    batch.rows.push_back(request.row);
    batch.bytes += text.size();
    ++count;
  }

  void rewind() { file_.rewind(); }
  std::string next_body(const Batch& batch) {
    return R"({"requests":[)" + file_.read(batch.bytes) + "]}";
  }

  std::vector<Batch> batches;
  int64_t count = 0;

 private:
  std::string path_;
  TemporaryFile file_;
};

struct LoadTally {
  int64_t loaded = 0, known = 0, refused = 0;

  void add(size_t row, simdjson::dom::element response, Output output) {
    const int64_t status = response["status"];
    if (status < 400) return void(++(status == 200 ? known : loaded));
    const simdjson::dom::element problem = response["body"];
    if (status == 503) throw std::runtime_error(std::string(text_of(problem["detail"])));
    ++refused;
    if (output == Output::text) return fmt::print("row {}: {}\n", row, text_of(problem["detail"]));
    fmt::print("{}\n", json_object([&](JsonWriter& json) {
                 json.field("row", row);
                 json.key("problem").raw(simdjson::minify(problem));
               }));
  }
};

}  // namespace

int load(const LoadOptions& options, Output output) {
  if (!options.utc_offset.empty() && !parse_time("2030-01-02T03:04:05" + options.utc_offset))
    throw UsageError("--utc-offset must be such as +08:00 or -05:00");
  Remote remote(std::chrono::minutes(5));
  BatchSpool spool("/v1/legacy/" + options.kind);
  try {
    files::read_legacy_rows(options.input.open_sheet(),
                            *enum_named<files::LegacyKind>(options.kind), options.utc_offset,
                            [&](const files::LegacyRequest& request) { spool.add(request); });
  } catch (const files::SheetError& error) {
    throw std::runtime_error(
        fmt::format("{}: {} Nothing was loaded.", options.input.name(), error.what()));
  }

  LoadTally tally;
  spool.rewind();
  try {
    ProgressBar progress(spool.count, options.kind);
    for (const BatchSpool::Batch& batch : spool.batches) {
      const simdjson::dom::array responses =
          remote
              .post(options.dry_run ? "/v1/batch?dry_run=true" : "/v1/batch",
                    spool.next_body(batch))
              .json["responses"];
      for (auto row = batch.rows.begin(); const simdjson::dom::element response : responses) {
        tally.add(*row++, response, output);
        progress.advance();
      }
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("{}\nRun the same command again: it loads nothing twice.", error.what()));
  }
  if (output == Output::text) {
    fmt::print("{} loaded, {} known already, {} refused.{}\n", tally.loaded, tally.known,
               tally.refused, options.dry_run ? " This was a dry run: nothing is kept." : "");
  } else {
    fmt::print("{}\n", json_object([&](JsonWriter& json) {
                 json.field("loaded", tally.loaded);
                 json.field("known", tally.known);
                 json.field("refused", tally.refused);
                 json.field("dry_run", options.dry_run);
               }));
  }
  return tally.refused == 0 ? 0 : 1;
}

}  // namespace holdfast::cli

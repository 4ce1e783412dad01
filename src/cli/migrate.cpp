#include <fmt/core.h>

#include <csignal>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/data_directory.h"
#include "cli/environment.h"
#include "cli/progress_bar.h"
#include "engine/check/check.h"
#include "store/copy.h"
#include "store/rocks/rocks_store.h"
#include "store/sql/sql_store.h"

namespace holdfast::cli {
namespace {

namespace fs = std::filesystem;

// A mistyped one must not become a folder that is named after a password.
bool is_meant_as_url(std::string_view given) {
  return given.find(':') != std::string_view::npos && !given.starts_with('/') &&
         !given.starts_with('.');
}

struct Place {
  Place(const std::string& given, const DatabaseAccess& access) {
    if (is_meant_as_url(given)) {
      database = address_of(given, access);
    } else {
      folder = given;
    }
  }

  [[nodiscard]] std::string shown() const { return database ? database->shown() : folder.string(); }

  [[nodiscard]] std::unique_ptr<Store> open() const {
    if (database) return open_sql_store({*database});
    if (!fs::exists(folder / "store")) throw UsageError(shown() + " holds no store");
    return open_rocks_store({folder / "store"});
  }

  std::optional<sql::Address> database;
  fs::path folder;
};

void copy(const Place& from, const Place& to) {
  const std::unique_ptr<Store> source = from.open();
  const std::unique_ptr<View> view = source->view();
  if (holds_nothing(view->head()))
    throw std::runtime_error(from.shown() + " holds nothing to copy");
  ProgressBar progress(static_cast<int64_t>(size_of_copy(view->head())), "records");
  const auto fill = [&](Store& destination) {
    copy_store(*view, destination, [&] { progress.advance(); });
    if (retrying([&] { return source->glance(); }).head.token != view->head().token) {
      throw std::runtime_error(from.shown() +
                               " changed during the copy. Stop all its nodes, and run this again");
    }
  };
  if (to.database) return fill_sql_store({*to.database}, fill);
  make_store_in(to.folder, [&](const fs::path& draft) { fill(*open_rocks_store({draft})); });
}

}  // namespace

int migrate(const MigrateOptions& options, Output output) {
  std::signal(SIGPIPE, SIG_IGN);
  if (is_meant_as_url(options.from) && is_meant_as_url(options.to) &&
      (!options.access.password_file.empty() || environment("HOLDFAST_STORE_PASSWORD"))) {
    throw UsageError("one password would be sent to both databases. Put each in its URL");
  }
  const Place from(options.from, options.access);
  const Place to(options.to, options.access);
  copy(from, to);
  const CheckReport report = holdfast::check(*to.open()->view());

  if (output == Output::json) {
    fmt::print("{}\n", json_object([&](JsonWriter& json) {
                 json.field("orders", report.orders);
                 json.field("returns", report.returns);
                 json.field("movements", report.movements);
                 json.field("finding_count", report.finding_count);
               }));
  } else {
    fmt::print("Copied {} orders, {} returns and {} movements into {}. The check found {}.\n",
               report.orders, report.returns, report.movements, to.shown(),
               report.finding_count == 0 ? "no drift" : "drift: serve it, and run holdfast check");
  }
  return report.finding_count == 0 ? 0 : 1;
}

}  // namespace holdfast::cli

#include <fmt/core.h>

#include <set>

#include "cli/commands.h"
#include "cli/input_file.h"
#include "cli/remote.h"
#include "files/lists.h"
#include "wire/input.h"
#include "wire/replies.h"

namespace holdfast::cli {
namespace {

using files::ListedUnits;
using Key = std::pair<std::string, std::string>;

// Prints each difference as it is found, and crosses off what the file has.
class Comparison {
 public:
  Comparison(files::OutsideList list, Output output) : list_(std::move(list)), output_(output) {}

  void compare(const Key& key, const ListedUnits& held, std::string_view state = {}) {
    const auto listed = list_.units.extract(key);
    if (listed ? listed.mapped() == held : held == ListedUnits()) {
      if (listed) ++agreeing_;
    } else {
      print(key, listed ? std::optional(listed.mapped()) : std::nullopt, held, state);
    }
  }

  int finish() {
    for (const auto& [key, listed] : list_.units) {
      listed == ListedUnits() ? void(++agreeing_) : print(key, listed, std::nullopt, {});
    }
    if (output_ == Output::text) fmt::print("{} agree, {} differ.\n", agreeing_, differing_);
    return differing_ == 0 ? 0 : 1;
  }

 private:
  [[nodiscard]] std::string describe(const std::optional<ListedUnits>& units) const {
    if (!units) return "none listed";
    if (!list_.is_of_returns) return to_string(units->received) + " on hand";
    return fmt::format("{} received and {} restocked", to_string(units->received),
                       to_string(units->restocked));
  }

  void write_units(JsonWriter& json, const std::optional<ListedUnits>& units) const {
    if (!units) return json.raw("null");
    json.object([&] {
      json.field(list_.is_of_returns ? "received" : "on_hand", units->received);
      if (list_.is_of_returns) json.field("restocked", units->restocked);
    });
  }

  void print(const Key& key, const std::optional<ListedUnits>& listed,
             const std::optional<ListedUnits>& held, std::string_view state) {
    ++differing_;
    if (output_ == Output::json) {
      return fmt::print("{}\n", json_object([&](JsonWriter& json) {
                          json.field(list_.is_of_returns ? "return" : "sku", key.first);
                          json.name_or_null(list_.is_of_returns ? "sku" : "warehouse", key.second);
                          write_units(json.key("file"), listed);
                          write_units(json.key("holdfast"), held);
                          if (list_.is_of_returns) json.name_or_null("state", state);
                        }));
    }
    const std::string subject =
        list_.is_of_returns
            ? fmt::format("return {}, SKU {}", key.first, key.second)
            : fmt::format("SKU {}{}{}", key.first, key.second.empty() ? "" : " in ", key.second);
    fmt::print("{}: the file has {}; Holdfast has {}{}.\n", subject, describe(listed),
               describe(held), state.empty() ? "" : fmt::format(" (it is {})", state));
  }

  files::OutsideList list_;
  Output output_;
  uint64_t agreeing_ = 0, differing_ = 0;
};

void compare_returns(Remote& remote, const Period& period, Comparison& comparison) {
  remote.for_each_item("/v1/reports/returns?" + period.query(), [&](simdjson::dom::element row) {
    comparison.compare(Key(text_of(row["return_id"]), text_of(row["sku_id"])),
                       {quantity_of(row["expected_qty"]), quantity_of(row["actual_qty"])},
                       row["state"]);
  });
}

// Only in the warehouses that the file names, or in all together if it names none.
void compare_levels(Remote& remote, const Period& period,
                    const std::set<std::string, std::less<>>& warehouses, Comparison& comparison) {
  // What is on hand at the end is all that counts, so the period is cut to nothing.
  const std::string until = period.until.empty() ? "9999-12-31" : period.until;
  std::string sku;
  Quantity total;
  const auto compare_total = [&] {
    if (!sku.empty()) comparison.compare({sku, ""}, {std::exchange(total, {})});
  };
  remote.for_each_item("/v1/reports/stock?" + Period{until, {}}.query(),
                       [&](simdjson::dom::element row) {
                         const Key level(text_of(row["sku"]), text_of(row["warehouse"]));
                         const Quantity on_hand = quantity_of(row["opening"]);
                         if (warehouses.contains(level.second))
                           comparison.compare(level, {on_hand});
                         if (!warehouses.contains("") && !warehouses.empty()) return;
                         if (level.first != sku) compare_total();
                         sku = level.first;
                         total += on_hand;
                       });
  compare_total();
}

}  // namespace

int reconcile(const std::filesystem::path& file, const std::string& encoding, const Period& period,
              Output output) {
  (void)period.query();  // Refuses a bad one by its own name.
  files::OutsideList list;
  try {
    list = files::read_outside_list({open_input(file), files::Text(encoding)});
  } catch (const wire::BadInput& error) {
    throw UsageError("--encoding " + error.problem);
  } catch (const files::SheetError& error) {
    throw UsageError(fmt::format("{}: {}", file.string(), error.what()));
  }
  const bool is_of_returns = list.is_of_returns;
  if (!is_of_returns && !period.since.empty()) {
    throw UsageError(
        "--since is for a list of returns. For levels as they were at a time, give --until");
  }
  std::set<std::string, std::less<>> warehouses;
  if (!is_of_returns) {
    for (const auto& [level, units] : list.units) warehouses.insert(level.second);
  }

  Remote remote(std::chrono::hours(1));
  Comparison comparison(std::move(list), output);
  is_of_returns ? compare_returns(remote, period, comparison)
                : compare_levels(remote, period, warehouses, comparison);
  return comparison.finish();
}

}  // namespace holdfast::cli

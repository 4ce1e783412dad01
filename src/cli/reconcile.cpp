#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <set>

#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/remote.h"
#include "files/lists.h"
#include "wire/replies.h"

namespace holdfast::cli {
namespace {

using files::ListedUnits;
using Key = std::pair<std::string, std::string>;

// Prints each difference as it is found, and crosses off what the file has.
class Comparison {
 public:
  Comparison(files::OutsideList list, std::string_view source, Output output)
      : list_(std::move(list)), source_(source), output_(output) {}

  [[nodiscard]] bool lists(const Key& key) const { return list_.units.contains(key); }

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
    std::string text;
    for (size_t index = 0; index < list_.figures.size(); ++index) {
      text += fmt::format(
          "{}{} {}", index > 0 ? " and " : "", to_string((*units)[index]),
          absl::StrReplaceAll(std::string(name_of(list_.figures[index])), {{"_", " "}}));
    }
    return text;
  }

  void write_units(JsonWriter& json, const std::optional<ListedUnits>& units) const {
    if (!units) return json.raw("null");
    json.object([&] {
      for (size_t index = 0; index < list_.figures.size(); ++index)
        json.field(name_of(list_.figures[index]), (*units)[index]);
    });
  }

  void print(const Key& key, const std::optional<ListedUnits>& listed,
             const std::optional<ListedUnits>& held, std::string_view state) {
    ++differing_;
    if (output_ == Output::json) {
      return fmt::print("{}\n", json_object([&](JsonWriter& json) {
                          json.field(list_.is_of_returns() ? "return" : "sku", key.first);
                          json.name_or_null(list_.is_of_returns() ? "sku" : "warehouse",
                                            key.second);
                          write_units(json.key("file"), listed);
                          write_units(json.key("holdfast"), held);
                          if (list_.is_of_returns()) json.name_or_null("state", state);
                        }));
    }
    const std::string subject =
        list_.is_of_returns()
            ? fmt::format("return {}, SKU {}", key.first, key.second)
            : fmt::format("SKU {}{}{}", key.first, key.second.empty() ? "" : " in ", key.second);
    fmt::print("{}: the {} has {}; Holdfast has {}{}.\n", subject, source_, describe(listed),
               describe(held), state.empty() ? "" : fmt::format(" (it is {})", state));
  }

  files::OutsideList list_;
  std::string_view source_;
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

// Levels are compared only in the warehouses that the list names, or in all together if it names
// none.
void compare_past_levels(Remote& remote, const std::string& until,
                         const std::set<std::string, std::less<>>& warehouses,
                         Comparison& comparison) {
  // What is on hand at the end is all that counts, so the period is cut to nothing.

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

void compare_current_levels(Remote& remote, const std::vector<files::ListedFigure>& figures,
                            const std::set<std::string, std::less<>>& warehouses,
                            Comparison& comparison) {
  const auto units_of = [&](simdjson::dom::element stock) {
    const Quantity on_hand = quantity_of(stock["on_hand"]);
    const Quantity available = quantity_of(stock["available"]);
    return ListedUnits{figures.front() == files::ListedFigure::on_hand ? on_hand : available,
                       figures.size() > 1 ? on_hand - available : Quantity()};
  };
  remote.for_each_item("/v1/stock?", [&](simdjson::dom::element stock) {
    const simdjson::dom::array levels = stock["warehouses"];
    const Key total(text_of(stock["sku"]), "");
    // A kit has no stock of its own, so a list may well leave it out.
    if ((warehouses.contains("") || warehouses.empty()) &&
        (levels.size() > 0 || comparison.lists(total)))
      comparison.compare(total, units_of(stock));
    for (const simdjson::dom::element level : levels) {
      if (warehouses.contains(text_of(level["warehouse"])))
        comparison.compare(Key(total.first, text_of(level["warehouse"])), units_of(level));
    }
  });
}

}  // namespace

int reconcile(const Input& input, const Period& period, Output output) {
  (void)period.query();  // Refuses a bad one by its own name.
  files::OutsideList list;
  try {
    list = files::read_outside_list(input.open_sheet());
  } catch (const files::SheetError& error) {
    throw UsageError(fmt::format("{}: {}", input.name(), error.what()));
  }
  const bool is_of_returns = list.is_of_returns();
  if (!is_of_returns && !period.since.empty()) {
    throw UsageError(
        "--since is for a list of returns. For levels as they were at a time, give --until");
  }
  // With --until, what is on hand is all that can be compared.
  if (!is_of_returns && !period.until.empty()) {
    if (list.figures.front() == files::ListedFigure::available)
      throw UsageError("--until needs a column of what was on hand");
    list.figures.resize(1);
    for (auto& [level, units] : list.units) units[1] = {};
  }
  const std::vector<files::ListedFigure> figures = list.figures;
  std::set<std::string, std::less<>> warehouses;
  if (!is_of_returns) {
    for (const auto& [level, units] : list.units) warehouses.insert(level.second);
  }

  Remote remote(std::chrono::hours(1));
  Comparison comparison(std::move(list), input.query.empty() ? "file" : "query", output);
  if (is_of_returns) {
    compare_returns(remote, period, comparison);
  } else if (period.until.empty()) {
    compare_current_levels(remote, figures, warehouses, comparison);
  } else {
    compare_past_levels(remote, period.until, warehouses, comparison);
  }
  return comparison.finish();
}

}  // namespace holdfast::cli

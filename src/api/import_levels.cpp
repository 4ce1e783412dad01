#include "api/import_levels.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <future>

#include "base/json_writer.h"
#include "domain/decide.h"
#include "domain/limits.h"
#include "domain/stock/flow.h"
#include "domain/stock/levels.h"

namespace holdfast::api {
namespace {

using files::ListedLevel;
using files::SkipCause;
using Levels = std::ranges::subrange<std::deque<ListedLevel>::const_iterator>;

// Changing it would give an interrupted import's ids to other levels.
constexpr ptrdiff_t chunk_levels = 1'000;
// Under a day, so that a nightly job never takes up last night's run.
constexpr std::chrono::hours resumable_for{12};

std::string count_id(std::string_view import_id, const auto& part) {
  return fmt::format("import-{}-{}", import_id, part);
}

// Names are compared byte for byte, so a slip would make a second warehouse and double its stock.
std::string loosely(std::string name) {
  absl::AsciiStrToLower(&name);
  std::erase_if(name, [](char byte) { return byte == ' ' || byte == '.'; });
  return name;
}

// What to ask of the engine for some levels, given the items as they are.
struct Chunk {
  struct Origin {
    size_t row;
    std::optional<Quantity> on_hand;
  };

  std::vector<Step> steps;  // Settings, then the count.
  std::vector<Outcome> outcomes;
  std::vector<Origin> origins;  // One for each line.
  size_t decimals_raised = 0, held_back = 0, kits = 0;
};

class Importer {
 public:
  Importer(Store& store, Engine& engine, const files::LevelList& list,
           const LevelImportOptions& options)
      : store_(store), engine_(engine), list_(list), options_(options) {}

  std::variant<LevelImport, Refusal> run() && {
    // The store's clock, which on a database is not this node's.
    const Step probe{CountStock{"\n"}, /*dry_run=*/true};
    now_ = std::get<Ref<Count>>(engine_.run_steps({probe}, options_.caller).front().reply)->as_of;
    read([&](Overlay& rows) { choose_run(rows); });
    if (auto refusal = read([&](Overlay& rows) { return name_warehouses(rows); })) return *refusal;

    const auto& all = list_.levels;
    size_t number = 1;
    std::future<MaybeRefusal> applying;  // While the next chunk is planned.
    const auto await_last = [&] { return applying.valid() ? applying.get() : std::nullopt; };
    for (auto start = all.begin(), end = start; start != all.end(); start = end, ++number) {
      // A SKU's levels stay together, so that its decimals are set once.
      end = start + std::min(chunk_levels, all.end() - start);
      while (end != all.end() && end->sku == (end - 1)->sku) ++end;
      auto chunk = read([&](Overlay& rows) { return plan(rows, {start, end}, number); });
      if (auto refusal = await_last()) return *refusal;
      options_.on_progress(start - all.begin());
      if (chunk) {
        applying = std::async(std::launch::async, &Importer::apply, this, std::move(*chunk));
      } else {
        result_.already_applied += end - start;
      }
    }
    if (auto refusal = await_last()) return *refusal;
    return std::move(result_);
  }

 private:
  // An embedded store's view is dear to make, and a database's is dear to keep.
  template <class Read>
  std::invoke_result_t<Read, Overlay&> read(const Read& work) {
    return retrying([&] {
      const std::shared_ptr<View> view = kept_view_ ? kept_view_ : store_.view();
      if (!store_.is_shared()) kept_view_ = view;
      Head head = view->head();
      head.at = std::max(head.at, now_);
      Overlay rows(*view, head, engine_.policy());
      return work(rows);
    });
  }

  // Every chunk is as of the run's start, so goods that move meanwhile are added to its figures.
  void choose_run(Overlay& rows) {
    const uint64_t fingerprint = list_.fingerprint();
    const bool is_named = !options_.run.empty();
    for (size_t number = 1;; ++number) {
      result_.id = fmt::format("{:016x}-{}", fingerprint,
                               is_named ? "run-" + options_.run : std::to_string(number));
      rows.want<Count>(count_id(result_.id, "end"));
      const auto* first = rows.find<Count>(count_id(result_.id, 1));
      result_.as_of = first != nullptr ? first->as_of : now_;
      if (first == nullptr || is_named) return;
      if (rows.find<Count>(count_id(result_.id, "end")) == nullptr &&
          now_ - first->as_of < resumable_for) {
        return;
      }
    }
  }

  MaybeRefusal name_warehouses(Overlay& rows) {
    const Shop shop = shop_of(rows);
    warehouses_ = list_.warehouses;
    std::map<std::string, std::string> by_loose_name;
    for (const Warehouse& known : shop.warehouses) by_loose_name[loosely(known.id)] = known.id;
    for (std::string& warehouse : warehouses_) {
      if (warehouse.empty() && resolve_warehouse(rows, warehouse)) {
        return Refusal{Code::warehouse_required,
                       "There are several warehouses, and the file names none. Add a warehouse "
                       "column, or name one with --warehouse."};
      }
      const bool is_new = find_warehouse(shop, warehouse) == nullptr;
      is_undeclared_.push_back(is_new);
      if (!is_new) continue;
      const auto [alike, is_unlike_any] = by_loose_name.emplace(loosely(warehouse), warehouse);
      if (!is_unlike_any) {
        return Refusal{Code::unknown_warehouse,
                       fmt::format("Nothing was imported: the warehouse {} would be new beside {}. "
                                   "Spell them alike, or declare both first.",
                                   to_json(warehouse), to_json(alike->second)),
                       warehouse};
      }
      result_.new_warehouses.push_back(warehouse);
    }
    if (shop.warehouses.size() + result_.new_warehouses.size() <= limits::warehouses) return {};
    return Refusal{
        Code::too_many,
        fmt::format("There can be {} warehouses, and the file would add {} to {}.",
                    limits::warehouses, result_.new_warehouses.size(), shop.warehouses.size())};
  }

  // Nothing if the chunk is applied already.
  std::optional<Chunk> plan(Overlay& rows, const Levels& levels, size_t number) {
    CountStock count{count_id(result_.id, number), result_.as_of, list_.basis};
    if (rows.find<Count>(count.id) != nullptr) return std::nullopt;
    for (const ListedLevel& level : levels) rows.want<Item>(level.sku);
    rows.load_wanted();

    Chunk chunk;
    std::vector<bool> to_declare = is_undeclared_;
    std::map<std::string_view, int64_t> decimals;
    for (const ListedLevel& listed : levels) {
      const std::string& warehouse = warehouses_[listed.warehouse];
      if (to_declare[listed.warehouse]) chunk.steps.push_back({SetWarehouse{warehouse}});
      to_declare[listed.warehouse] = false;
      const auto* item = rows.find<Item>(listed.sku);
      if (item != nullptr && item->is_kit()) {
        ++chunk.kits;
        continue;
      }
      const Level* level = item != nullptr ? find_level(*item, warehouse) : nullptr;
      const Quantity held_back = committed_elsewhere(rows, listed, level);
      if (held_back.positive()) ++chunk.held_back;
      const Quantity quantity = std::max(Quantity(), listed.quantity - held_back);
      if (quantity.decimals() > (item != nullptr ? item->decimals : 0))
        decimals[listed.sku] = std::max<int64_t>(decimals[listed.sku], quantity.decimals());
      count.lines.push_back({listed.sku, quantity, warehouse});
      chunk.origins.push_back(
          {listed.row, level != nullptr ? std::optional(level->counters.on_hand) : std::nullopt});
    }
    for (const auto& [sku, places] : decimals)
      chunk.steps.push_back({SetItem{.id = std::string(sku), .decimals = {true, places}}});
    chunk.decimals_raised = decimals.size();
    chunk.steps.push_back({std::move(count)});
    if (options_.dry_run) {
      chunk.outcomes = try_out(rows, chunk.steps);
    } else {
      is_undeclared_ = to_declare;
    }
    return chunk;
  }

  // Holdfast's own paid orders keep their units off sale. Any others must stay out of on_hand.
  Quantity committed_elsewhere(Overlay& rows, const ListedLevel& listed, const Level* level) const {
    if (level == nullptr || listed.committed.zero()) return listed.committed;
    const Quantity committed_here =
        level->counters.committed - flow_after(rows, listed.sku, *level, *result_.as_of).committed;
    return std::max(Quantity(), listed.committed - std::max(Quantity(), committed_here));
  }

  // A dry run is decided on the view, by the engine's rules but at no cost to orders.
  std::vector<Outcome> try_out(Overlay& rows, const std::vector<Step>& steps) const {
    rows.caller = options_.caller;
    do {
      for (const Step& step : steps) prefetch(rows, step.command);
    } while (rows.load_wanted());
    std::vector<Outcome> outcomes;
    outcomes.reserve(steps.size());
    for (const Step& step : steps) outcomes.push_back(decide(rows, step.command));
    return outcomes;
  }

  MaybeRefusal apply(Chunk chunk) {
    if (!options_.dry_run)
      chunk.outcomes = engine_.run_steps(std::move(chunk.steps), options_.caller);
    for (const Outcome& each : chunk.outcomes) {
      if (each.refusal() != nullptr && each.refusal()->code != Code::id_reused)
        return *each.refusal();
    }
    const Outcome& outcome = chunk.outcomes.back();
    if (outcome.effect != Effect::created) {  // Another attempt at this run is ahead of this one.
      result_.already_applied += chunk.origins.size() + chunk.kits;
      return std::nullopt;
    }
    result_.decimals_raised += chunk.decimals_raised;
    result_.held_back += chunk.held_back;
    if (chunk.kits > 0) result_.skipped[SkipCause::kit] += chunk.kits;
    auto origin = chunk.origins.begin();
    for (const CountLine& line : std::get<Ref<Count>>(outcome.reply)->lines) tally(line, *origin++);
    return std::nullopt;
  }

  void tally(const CountLine& line, const Chunk::Origin& origin) {
    if (line.result != CountResult::applied) {
      ++result_
            .skipped[line.result == CountResult::stale ? SkipCause::stale : SkipCause::untracked];
    } else if (origin.on_hand && line.variance.zero()) {
      ++result_.unchanged;
    } else if (result_.changed++ < LevelImport::changes_kept) {
      result_.changes.push_back({origin.row, line.sku, line.warehouse, origin.on_hand,
                                 origin.on_hand.value_or(Quantity()) + line.variance});
    }
  }

  Store& store_;
  Engine& engine_;
  const files::LevelList& list_;
  const LevelImportOptions& options_;
  Time now_;
  std::shared_ptr<View> kept_view_;
  // Both by position in the list's warehouses.
  std::vector<std::string> warehouses_;
  std::vector<bool> is_undeclared_;
  LevelImport result_;
};

}  // namespace

std::variant<LevelImport, Refusal> import_levels(Store& store, Engine& engine,
                                                 const files::LevelList& list,
                                                 const LevelImportOptions& options) {
  if (list.levels.empty()) return LevelImport();
  return Importer(store, engine, list, options).run();
}

MaybeRefusal end_import(Engine& engine, const std::string& id, Caller caller) {
  if (engine.run_command(ShowRow{table_of<Count>, count_id(id, 1)}, caller).refusal() != nullptr)
    return Refusal{Code::not_found, "There is no such import."};
  const Outcome outcome = engine.run_command(CountStock{count_id(id, "end")}, caller);
  return outcome.refusal() != nullptr ? MaybeRefusal(*outcome.refusal()) : std::nullopt;
}

}  // namespace holdfast::api

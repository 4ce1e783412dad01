// Events and movements only say which SKUs to look at. What is written is their figures now, so
// neither a repeat nor a gap does harm, and every start goes over all SKUs.

#include <set>

#include "feeds/sinks/stock_table.h"

namespace holdfast::feeds {
namespace {

using Skus = std::vector<std::string>;

constexpr size_t skus_at_once = 500;
// For whatever else has written to the table, and for the SKUs that it refused.
constexpr std::chrono::minutes sweep_every{10};

class Mirror final : public Outlet {
 public:
  explicit Mirror(const OutletSetup& setup)
      : store_(setup.store), engine_(setup.engine), table_(setup) {}

  [[nodiscard]] Appetite appetite() const override {
    return {.entries = 32'768, .spacing = std::chrono::milliseconds(100), .takes_movements = true};
  }

  void connect() override { table_.connect(); }

  void deliver(const Parcel& parcel) override {
    std::set<std::string_view> changed;
    for (const Recorded<Movement>& movement : parcel.movements) changed.insert(movement.entry.sku);
    for (const Message* message : parcel.messages) {
      const Event& event = message->event.entry;
      const auto* item = std::get_if<Ref<Item>>(&event.data);
      if (item != nullptr && !has_a_figure(**item)) refused_.erase((*item)->id);
      if (item != nullptr) changed.insert((*item)->id);
      if (event.type == EventType::warehouse_changed) sweep_at_ = {};
    }
    for (Skus& skus : in_groups(with_their_kits(changed))) write(std::move(skus));
    for (Message* message : parcel.messages) message->verdict = Message::Verdict::delivered;
  }

  void hurry() override { sweep_at_ = {}; }

  bool tend() override {
    // One that is merely due waits for the last, or a slow sweep would never reach its end.
    if (sweep_at_ == Instant() || (later_.empty() && steady_now() >= sweep_at_)) plan_sweep();
    if (!later_.empty()) {
      // Copied, so that it is still there after a failure.
      const size_t last = later_.size() - 1;
      write(later_[last]);
      later_.erase(later_.begin() + last);
    }
    if (later_.empty()) later_since_.reset();
    return !later_.empty();
  }

  void add_to(SinkProgress& progress) const override {
    constexpr size_t shown_max = 100;
    if (later_since_)
      progress.behind_since =
          std::min(progress.behind_since.value_or(*later_since_), *later_since_);
    // Until the first sweep has ended, what an earlier one found may still be so.
    if (sweep_at_ == Instant() || (!later_.empty() && refused_.size() < progress.unwritten_count))
      return;
    progress.unwritten_count = refused_.size();
    progress.unwritten.clear();
    for (auto next = refused_.begin();
         next != refused_.end() && progress.unwritten.size() < shown_max; ++next)
      progress.unwritten.push_back({next->first, next->second});
  }

 private:
  [[nodiscard]] std::set<std::string_view> with_their_kits(std::set<std::string_view> skus) const {
    std::set<std::string_view> kits;
    for (const std::string_view sku : skus) {
      if (const auto found = kits_of_.find(sku); found != kits_of_.end())
        kits.insert(found->second.begin(), found->second.end());
    }
    skus.merge(kits);
    return skus;
  }

  // One that was refused goes alone, so that it holds up no other.
  [[nodiscard]] std::vector<Skus> in_groups(const auto& sorted_skus) const {
    std::vector<Skus> groups;
    std::vector<Skus> suspects;
    for (const auto& sku : sorted_skus) {
      if (refused_.contains(sku)) {
        suspects.push_back({std::string(sku)});
        continue;
      }
      if (groups.empty() || groups.back().size() == skus_at_once) groups.emplace_back();
      groups.back().emplace_back(sku);
    }
    std::ranges::move(suspects, std::back_inserter(groups));
    return groups;
  }

  void plan_sweep() {
    Skus all;
    store_.view()->scan<Item>("", [&](const Item& item) {
      note_components(item);
      if (has_a_figure(item)) all.push_back(item.id);
      return true;
    });
    later_ = in_groups(all);
    std::ranges::reverse(later_);
    later_since_ = later_since_.value_or(system_time());
    sweep_at_ = steady_now() + sweep_every;
  }

  // A group that is refused is halved for later, until the SKU to blame is alone.
  void write(Skus skus) {
    try {
      table_.write(skus, [&] { return figures_of(skus); });
      for (const std::string& sku : skus) refused_.erase(sku);
    } catch (const StockTable::Refused& refusal) {
      if (skus.size() == 1) return blame(skus.front(), refusal.error);
      const auto middle = skus.begin() + std::ssize(skus) / 2;
      later_.emplace_back(middle, skus.end());
      later_.emplace_back(skus.begin(), middle);
      later_since_ = later_since_.value_or(system_time());
    }
  }

  // It is tried once more, since it may only have met a table that was being replaced.
  void blame(const std::string& sku, const std::string& error) {
    if (figures_of({sku}).empty()) return;
    const bool is_first = !refused_.contains(sku);
    refused_[sku] = error;
    if (is_first) later_.push_back({sku});
  }

  StockTable::Figures figures_of(const Skus& skus) {
    std::vector<Step> steps;
    for (const std::string& sku : skus) {
      steps.push_back({ShowRow{table_of<Item>, sku}});
      steps.push_back({ShowStock{sku}});
    }
    const std::vector<Outcome> outcomes = engine_.run_steps(std::move(steps), system_caller);
    StockTable::Figures figures;
    for (size_t step = 0; step < outcomes.size(); step += 2) {
      const auto* item = std::get_if<Ref<Item>>(&outcomes[step].reply);
      if (item == nullptr || !has_a_figure(**item)) continue;
      note_components(**item);
      figures.push_back(std::get<Ref<StockFigures>>(outcomes[step + 1].reply));
    }
    return figures;
  }

  // An item with no level has had no stock here, so the other system's figure may be the true one.
  [[nodiscard]] bool has_a_figure(const Item& item) const {
    return !item.untracked && (item.is_kit() || !item.levels.empty() || kits_.contains(item.id));
  }

  void note_components(const Item& kit) {
    if (kit.is_kit()) kits_.insert(kit.id);
    for (const Component& component : kit.components) kits_of_[component.sku].insert(kit.id);
  }

  Store& store_;
  Engine& engine_;
  StockTable table_;
  std::set<std::string> kits_;  // With those that are kits no longer.
  std::map<std::string, std::set<std::string>, std::less<>> kits_of_;
  std::map<std::string, std::string, std::less<>> refused_;
  std::vector<Skus> later_;  // The last is next.
  std::optional<Time> later_since_;
  Instant sweep_at_;
};

}  // namespace

std::unique_ptr<Outlet> make_mirror(const OutletSetup& setup) {
  return std::make_unique<Mirror>(setup);
}

}  // namespace holdfast::feeds

#include "domain/stock/flow.h"

namespace holdfast {
namespace {

constexpr size_t page_entries_max = 24;

std::string page_id(std::string_view sku, const Level& level, uint64_t page) {
  return joined_id(joined_id(sku, level.warehouse), std::to_string(page));
}

}  // namespace

bool count_came_after(const Level& level, const Moment& moment) {
  if (!level.counted) return false;
  // A count from a clock that runs fast has not seen what is happening only now.
  if (moment.turn && *moment.turn > level.count_accepted_in_turn) return false;
  return !moment.is_after(*level.counted);
}

void record_flow(Overlay& rows, std::string_view sku, Level& level, const FlowEntry& entry) {
  std::string id = page_id(sku, level, level.flow_page);
  if (level.flow_latest_at == Time{}) rows.assume_new<Flow>(id);
  const auto* open_page = rows.find<Flow>(id);
  if (open_page != nullptr && open_page->entries.size() >= page_entries_max) {
    id = page_id(sku, level, ++level.flow_page);
    rows.assume_new<Flow>(id);
    rows.edit<Flow>(id).earlier_pages_latest_at = level.flow_latest_at;
  }
  auto& entries = rows.edit<Flow>(id).entries;
  if (entries.empty() || entries.back().occurred_at != entry.occurred_at) {
    entries.push_back(entry);
  } else {
    entries.back().on_hand += entry.on_hand;
    entries.back().committed += entry.committed;
  }
  // Never left at zero, which means that there is no page yet.
  level.flow_latest_at =
      std::max({level.flow_latest_at, entry.occurred_at, Time(Time::duration(1))});
}

FlowEntry flow_after(Overlay& rows, std::string_view sku, const Level& level, Time time) {
  FlowEntry sum;
  uint64_t wanted_down_to = level.flow_page;
  Time latest_at = level.flow_latest_at;
  for (uint64_t page = level.flow_page; latest_at > time; --page) {
    // Reading twice as far back each time keeps the number of loads logarithmic.
    if (page < wanted_down_to) {
      const uint64_t until = page - std::min(page, level.flow_page - page);
      while (wanted_down_to > until) rows.want<Flow>(page_id(sku, level, --wanted_down_to));
    }
    const Flow& flow = *rows.find<Flow>(page_id(sku, level, page));
    for (const FlowEntry& entry : flow.entries) {
      if (entry.occurred_at <= time) continue;
      sum.on_hand += entry.on_hand;
      sum.committed += entry.committed;
    }
    latest_at = flow.earlier_pages_latest_at;
  }
  return sum;
}

void want_flow(Overlay& rows, std::string_view sku, const Level& level) {
  if (level.flow_latest_at != Time{}) rows.want<Flow>(page_id(sku, level, level.flow_page));
}

}  // namespace holdfast

#include "domain/compensations/backlog.h"

#include <fmt/core.h>

namespace holdfast {
namespace {

constexpr uint64_t page_entries = 64;
constexpr uint64_t lines_for_a_unit_of_weight = 16;

std::string page_id(std::string_view backlog, size_t lane, uint64_t position) {
  return joined_id(backlog, fmt::format("{}.{}", lane, position / page_entries));
}

bool has_woken(const LaneSpan& span) { return span.first < span.woken_end; }

void take_from_lane(Overlay& rows, Backlog& backlog, size_t lane, std::vector<std::string>& ids) {
  LaneSpan& span = backlog.lanes[lane];
  const uint64_t wanted_end = std::min(span.woken_end, span.first + rows.compensation_budget);
  for (uint64_t position = span.first; position < wanted_end; position += page_entries) {
    rows.want<BacklogPage>(page_id(backlog.id, lane, position));
  }
  while (has_woken(span) && rows.compensation_budget > 0) {
    const std::string id = page_id(backlog.id, lane, span.first);
    const auto& entries = rows.find<BacklogPage>(id)->entries;
    size_t next = span.first % page_entries;
    for (; next < entries.size() && has_woken(span) && rows.compensation_budget > 0; ++next) {
      ids.push_back(std::to_string(entries[next].number + 1));
      rows.compensation_budget -= std::min(rows.compensation_budget, entries[next].weight);
      ++span.first;
    }
    if (next == entries.size()) rows.erase<BacklogPage>(id);
  }
  if (span.first == span.end) span = {};
}

}  // namespace

void add_to_backlog(Overlay& rows, std::string_view backlog, const Compensation& compensation) {
  auto& lanes = rows.edit<Backlog>(backlog).lanes;
  lanes.resize(enum_names<Lane>.size());
  const auto lane = static_cast<size_t>(compensation.lane);
  rows.edit<BacklogPage>(page_id(backlog, lane, lanes[lane].end++))
      .entries.push_back(
          {compensation.number, 1 + compensation.line_count / lines_for_a_unit_of_weight});
}

bool wake_backlog(Overlay& rows, std::string_view backlog) {
  if (rows.find<Backlog>(backlog) == nullptr) return false;
  for (LaneSpan& span : rows.edit<Backlog>(backlog).lanes) span.woken_end = span.end;
  return true;
}

std::vector<std::string> take_woken(Overlay& rows, std::string_view backlog_id) {
  std::vector<std::string> ids;
  auto& backlog = rows.edit<Backlog>(backlog_id);
  for (size_t lane = 0; lane < backlog.lanes.size(); ++lane)
    take_from_lane(rows, backlog, lane, ids);
  if (std::ranges::all_of(backlog.lanes, [](const LaneSpan& span) { return span.end == 0; })) {
    rows.erase<Backlog>(backlog_id);
  }
  return ids;
}

void come_back_for_woken(Overlay& rows, std::string_view backlog_id) {
  const auto* backlog = rows.find<Backlog>(backlog_id);
  if (backlog == nullptr || backlog->has_timer || std::ranges::none_of(backlog->lanes, has_woken)) {
    return;
  }
  rows.edit<Backlog>(backlog_id).has_timer = true;
  rows.schedule({rows.now(), TimerKind::backlog, std::string(backlog_id)});
}

}  // namespace holdfast

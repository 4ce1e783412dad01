#include "store/store.h"

#include "store/terms.h"

namespace holdfast {

void View::list_movements(const Query& query, const Visitor<Recorded<Movement>>& visit) {
  const std::string* reference = query.term(Index::reference);
  const Ref<Order> order = reference != nullptr ? find<Order>(*reference) : nullptr;
  if (!order) return list_indexed_movements(query, visit);

  bool wants_more = true;
  const auto visit_span = [&](const MovementSpan& span) {
    const uint64_t end = span.first + span.count;
    if (end <= query.from_number) return;
    list_indexed_movements(
        {.from_number = std::max(span.first, query.from_number)},
        [&](const Recorded<Movement>& found) {
          if (query.covers(found.at) && has_terms(movements_table, &found.entry, query)) {
            wants_more = visit(found);
          }
          return wants_more && found.number + 1 < end;
        });
  };
  std::span<const MovementSpan> spans = order->hold_movements;
  const auto visit_spans_before = [&](uint64_t number) {
    for (; wants_more && !spans.empty() && spans.front().first < number; spans = spans.subspan(1))
      visit_span(spans.front());
    return wants_more;
  };
  list_indexed_movements(query, [&](const Recorded<Movement>& found) {
    return wants_more = visit_spans_before(found.number) && visit(found);
  });
  visit_spans_before(UINT64_MAX);
}

bool Store::read_events(EventCursor from, const Visitor<Recorded<Event>>& visit) {
  bool is_known = from.count == 0;
  read_events_from(from.count - (is_known ? 0 : 1), [&](const Recorded<Event>& event) {
    return is_known ? visit(event) : (is_known = event.batch_token == from.batch_token);
  });
  return is_known;
}

}  // namespace holdfast

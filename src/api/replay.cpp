#include "api/replay.h"

#include "api/event_feed.h"
#include "wire/feed_requests.h"

namespace holdfast::api {
namespace {

// Movements start from the cursor's millisecond, since they are not numbered with events.
std::optional<SinkPlace> place_of(View& view, EventCursor cursor) {
  if (cursor.count == 0) return SinkPlace();
  if (cursor.count > view.head().event_count) return std::nullopt;
  const Recorded<Event> last = view.event(cursor.count - 1);
  if (last.batch_token != cursor.batch_token) return std::nullopt;
  SinkPlace place{cursor.count, view.head().movement_count, cursor.batch_token};
  view.list_movements({.since = last.at}, [&](const Recorded<Movement>& first) {
    return place.movements = first.number, false;
  });
  return place;
}

}  // namespace

Readers::Read parse_replay(std::string sink, wire::Body body, Parameters& parameters, Store& store,
                           Engine& engine, Caller caller) {
  const bool dry_run = parameters.take_flag("dry_run");
  const wire::ReplayRequest request = wire::parse_replay(body);
  std::optional<EventCursor> cursor;
  try {
    cursor = request.cursor == "oldest" ? EventCursor() : parse_cursor(request.cursor);
  } catch (const wire::BadInput&) {
    throw wire::BadInput{"cursor", "must be oldest, now, a next_cursor or an event's id"};
  }
  return
      [=, &store, &engine,
       command = ControlSink{AuditAction::replay_sink, std::move(sink), request.reason}]() mutable {
        if (cursor) command.place = place_of(*store.view(), *cursor);
        if (cursor && !command.place) return response_of(cursor_lost());
        return response_of(engine.run_steps({{command, dry_run}}, caller).front());
      };
}

}  // namespace holdfast::api

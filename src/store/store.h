#pragma once

#include <filesystem>
#include <functional>
#include "domain/overlay.h"
#include "store/errors.h"

namespace holdfast {

using Clock = std::function<Time()>;

// Numbered rows or movements that have all the terms, with `since` <= their time < `until`.
struct Query {
  std::vector<std::pair<Index, std::string>> terms{};
  std::optional<Time> since{}, until{};
  uint64_t from_number = 0;

  // Null if it has none.
  [[nodiscard]] const std::string* term(Index index) const {
    const auto found = std::ranges::find(terms, index, &std::pair<Index, std::string>::first);
    return found != terms.end() ? &found->second : nullptr;
  }
  [[nodiscard]] bool covers(Time at) const {
    return at >= since && at < until.value_or(Time::max());
  }
};

// Each visitor returns whether it wants more.
template <class T>
using Visitor = std::function<bool(const T&)>;

// The store as it was after one batch. One thread uses it at a time; it holds up no writer.
class View : public RowSource {
 public:
  [[nodiscard]] virtual const Head& head() const = 0;
  // Rows whose id is `from_id` or later, by id.
  virtual void scan(TableId table, std::string_view from_id, const Visitor<AnyRow>& visit) = 0;
  // By number. The cost follows the rows visited, not the table's size.
  virtual void list(TableId table, const Query& query, const Visitor<AnyRow>& visit) = 0;
  void list_movements(const Query& query, const Visitor<Recorded<Movement>>& visit);
  // Those with any of these references, in no order, but for those of holds.
  virtual void list_movements_of(std::span<const std::string_view> references,
                                 const std::function<void(const Movement&)>& visit) = 0;
  virtual void list_events(uint64_t from_number, const Visitor<Recorded<Event>>& visit) = 0;
  // REQUIRES: no batch has run on an embedded store since the view was made.
  virtual void list_timers(const Visitor<Timer>& visit) = 0;
  // False only if none is.
  [[nodiscard]] virtual bool timers_may_be_due() const { return true; }

  // The same as `scan` and `list`, for a known table.
  template <class Row>
  void scan(std::string_view from_id, const Visitor<Row>& visit) {
    scan(table_of<Row>, from_id,
         [&](const AnyRow& row) { return visit(*static_cast<const Row*>(row.get())); });
  }
  template <class Row>
  void list(const Query& query, const Visitor<Row>& visit) {
    list(table_of<Row>, query,
         [&](const AnyRow& row) { return visit(*static_cast<const Row*>(row.get())); });
  }
  // REQUIRES: the number is below the head's count.
  Recorded<Event> event(uint64_t number) {
    Recorded<Event> found;
    list_events(number, [&](const Recorded<Event>& event) { return found = event, false; });
    return found;
  }
  // Null if absent.
  template <class Row>
  Ref<Row> find(const std::string& id) {
    Slot slot{.table = table_of<Row>, .id = id};
    load(std::array{&slot});
    return std::static_pointer_cast<const Row>(slot.stored);
  }

 private:
  // Finds no movement of a hold by its reference.
  virtual void list_indexed_movements(const Query& query,
                                      const Visitor<Recorded<Movement>>& visit) = 0;
};

// A place in the event feed: how many events lie behind it, and the batch of the last of them.
struct EventCursor {
  uint64_t count = 0;
  uint64_t batch_token = 0;
};

// What a movement or an event gets from its batch.
struct Stamp {
  Time at;
  uint64_t batch_token = 0;

  bool operator==(const Stamp&) const = default;
};

// What one write adds to a store: a decided batch, or a portion of another store.
struct Changes {
  const Head& before;
  const Head& after;
  const std::deque<Slot>& slots;  // Those whose `current` is not their `stored` have changed.
  std::span<const Movement> movements;
  std::span<const Event> events;
  std::span<const Timer> timers;
  std::span<const Stamp> movement_stamps{}, event_stamps{};  // In a copy, one for each.

  [[nodiscard]] Stamp stamp(std::span<const Stamp> given, size_t index) const {
    return given.empty() ? Stamp{after.at, after.token} : given[index];
  }
};

// A Store keeps decided batches, in order, across crashes. It knows no business rules.
//
// One thread runs batches: `begin`, `take_due_timers`, any number of `load`s, then `commit` or
// `abandon`. Any thread may call `view` and what follows it, and sees every batch whose commit has
// returned.
class Store : public RowSource {
 public:
  // Whether other nodes may use it too. Then a batch holds the head against them, and a view's head
  // has the time of its making.
  [[nodiscard]] virtual bool is_shared() const { return false; }

  struct Glance {
    Head head;
    bool timers_may_be_due = true;
  };
  // Between batches. It holds nothing.
  virtual Glance glance() = 0;

  // Returns the head with the batch's time, which never runs backwards.
  virtual Head begin() = 0;
  // Whether this batch may be reading one that a failover could still lose. A commit settles it.
  [[nodiscard]] virtual bool head_is_in_doubt() const { return false; }
  // The earliest due timers, about `count` at most. The batch's commit removes them.
  virtual std::vector<Timer> take_due_timers(size_t count) = 0;
  // Ends the batch by writing all of the changes or none. By then they survive power loss.
  virtual void write(const Changes& changes) = 0;
  // The same, for a decided batch. Returns the new head.
  Head commit(const Overlay& batch) {
    Head head = batch.next_head(random_bits());
    write({batch.previous_head(), head, batch.slots(), batch.movements(), batch.events(),
           batch.timers()});
    return head;
  }
  // Ends the batch, if there is one, with nothing written.
  virtual void abandon() noexcept = 0;
  // To a database server, since `begin`.
  [[nodiscard]] virtual size_t round_trips() const { return 0; }

  virtual std::unique_ptr<View> view() = 0;
  // These cost less than a view, and see at least as much.
  virtual void read_events_from(uint64_t number, const Visitor<Recorded<Event>>& visit) = 0;
  virtual void read_movements_from(uint64_t number, const Visitor<Recorded<Movement>>& visit) = 0;
  // False if `from` is no place in this store's feed.
  bool read_events(EventCursor from, const Visitor<Recorded<Event>>& visit);
  virtual EventCursor end_of_events() = 0;
  // Makes `directory` an embedded store that holds every batch so far, while batches go on.
  virtual void copy_to(const std::filesystem::path& directory) = 0;
};

}  // namespace holdfast

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <deque>
#include <span>
#include <utility>

#include "base/hash.h"
#include "domain/policy.h"
#include "domain/tables.h"

namespace holdfast {

// One row's place in an overlay. A null row in a loaded slot is known to be absent.
struct Slot {
  TableId table = 0;
  std::string id;
  AnyRow stored{}, current{};
  enum class State { unknown, wanted, loaded } state = State::unknown;
  uint64_t edited_in_step = 0;
  uint64_t listed_in_pass = 0;
};

// Who sent a command, and from where. Both outlive its batch.
struct Caller {
  std::string_view actor, address{};
};
// For what Holdfast does by itself.
inline constexpr Caller system_caller{"system"};

class RowSource {
 public:
  virtual ~RowSource() = default;
  // Sets `stored` in each slot, and returns roughly the bytes that it read. May throw.
  virtual size_t load(std::span<Slot* const> slots) = 0;
  // The same, until about `bytes_max` are read. Marks the slots that it loads, one at least.
  virtual size_t load_some(std::span<Slot* const> slots, size_t bytes_max);
  // Whether a load costs a round trip.
  [[nodiscard]] virtual bool is_remote() const { return false; }
};

// The world as one batch sees it: stored rows under the batch's own changes, and the movements,
// events and timers that it adds. Rules read and write nothing else.
//
// A pointer to a row stays valid until `rollback` or `forget_undo`, but a later `put`, `edit` or
// `erase` of that row may leave it showing the old value.
class Overlay {
 public:
  // `head` is the last batch's, with this batch's time.
  Overlay(RowSource& source, Head head, Policy policy = {});

  [[nodiscard]] Time now() const { return head_.at; }
  // `given`, or else now, in its turn.
  [[nodiscard]] Moment moment(std::optional<Time> given = {}) const {
    return given ? Moment{*given, {}} : Moment{now(), movement_count()};
  }
  [[nodiscard]] uint64_t movement_count() const { return head_.movement_count + movements_.size(); }
  // Makes room for about this many commands.
  void reserve(size_t commands);

  // Of the command being decided.
  Caller caller;
  const Policy policy;
  // What is left of the policy's `compensations_at_once`.
  uint64_t compensation_budget = policy.compensations_at_once;

  // Asks for a row in the next load, and returns it if it is loaded and exists.
  template <class Row>
  const Row* want(std::string_view id) {
    return static_cast<const Row*>(want(table_of<Row>, id).current.get());
  }
  Slot& want(TableId table, std::string_view id);
  // Loads wanted rows until `bytes_max` have been read in this batch. False if it loaded none.
  bool load_wanted(size_t bytes_max = SIZE_MAX);
  [[nodiscard]] size_t loaded_bytes() const { return loaded_bytes_; }
  // Leaves the rows still wanted to be loaded when they are asked for again.
  void drop_wanted();

  [[nodiscard]] bool loads_are_remote() const { return source_.is_remote(); }
  struct NotLoaded {};
  // While it is set, a row that is not loaded is wanted, and throws NotLoaded.
  bool is_rehearsing = false;
  [[nodiscard]] size_t load_count() const { return load_count_; }

  // Null if absent. A row that nobody wanted in time costs a load of its own.
  template <class Row>
  const Row* find(std::string_view id) {
    return static_cast<const Row*>(loaded(table_of<Row>, id).current.get());
  }
  template <class Row>
  Ref<Row> share(std::string_view id) {
    return std::static_pointer_cast<const Row>(loaded(table_of<Row>, id).current);
  }

  template <class Row>
  Ref<Row> put(Row row) {
    Ref<Row> shared = std::make_shared<Row>(std::move(row));
    replace(loaded(table_of<Row>, shared->id), shared);
    return shared;
  }

  // Says that no stored row has this id, which spares a load.
  template <class Row>
  void assume_new(std::string_view id) {
    Slot& slot = slot_of(table_of<Row>, id);
    if (slot.state == Slot::State::unknown) slot.state = Slot::State::loaded;
  }

  // Hands over a stored row that the caller has already read.
  void assume_stored(TableId table, std::string_view id, AnyRow row);

  // The row to change in place, made if absent. Only for rows that no reply or event shares yet.
  template <class Row>
  Row& edit(std::string_view id) {
    Slot& slot = loaded(table_of<Row>, id);
    if (slot.edited_in_step != step_) {
      const auto* old = static_cast<const Row*>(slot.current.get());
      const auto copy = old ? std::make_shared<Row>(*old) : std::make_shared<Row>();
      if (!old) copy->id = id;
      replace(slot, copy);
      slot.edited_in_step = step_;
    }
    return *static_cast<Row*>(const_cast<void*>(slot.current.get()));
  }

  template <class Row>
  void erase(std::string_view id) {
    replace(loaded(table_of<Row>, id), nullptr);
  }

  // A row with the next number and the batch's time, to fill in and `put`.
  template <Numbered Row>
  Row make(std::string id) {
    Row row;
    row.id = std::move(id);
    row.number = row_counts_[table_of<Row>]++;
    row.created_at = now();
    return row;
  }
  // The same, for rows that Holdfast names itself.
  template <Numbered Row>
  Row make() {
    Row row = make<Row>(std::to_string(row_counts_[table_of<Row>] + 1));
    assume_new<Row>(row.id);
    return row;
  }

  void record(Movement movement) { movements_.push_back(std::move(movement)); }
  void emit(EventType type, Event::Data data, EventLink previous = 0) {
    events_.push_back({type, std::move(data), previous});
  }
  [[nodiscard]] EventLink last_event() const { return head_.event_count + events_.size(); }
  // For a row whose events can be traced.
  template <class Row>
  Ref<Row> put_with_event(Row row, EventType type) {
    const EventLink previous = std::exchange(row.last_event, last_event() + 1);
    Ref<Row> saved = put(std::move(row));
    emit(type, saved, previous);
    return saved;
  }
  void schedule(Timer timer) { timers_.push_back(std::move(timer)); }

  struct Savepoint {
    size_t undo, movements, events, timers;
    std::array<uint64_t, table_count> row_counts;
  };
  Savepoint savepoint();
  void rollback(const Savepoint& to);
  [[nodiscard]] bool has_written_since(const Savepoint& from) const {
    return undo_.size() > from.undo;
  }
  // Ends every savepoint, and frees the rows that they kept.
  void forget_undo() { undo_.clear(); }

  template <class Row>
  struct Change {
    const Row* before;
    const Row* after;
  };
  // Each row of the table that was written since `from`, once.
  template <class Row>
  std::vector<Change<Row>> changed_since(const Savepoint& from) {
    std::vector<Change<Row>> changes;
    ++pass_;
    for (const Undo& undo : std::span(undo_).subspan(from.undo)) {
      Slot& slot = *undo.slot;
      if (slot.table != table_of<Row> || std::exchange(slot.listed_in_pass, pass_) == pass_)
        continue;
      changes.push_back({static_cast<const Row*>(undo.before.get()),
                         static_cast<const Row*>(slot.current.get())});
    }
    return changes;
  }

  // Calls `visit(const Row* stored, const Row& current)` for each that the batch has written.
  template <class Row, class Visit>
  void for_each_written(const Visit& visit) const {
    for (const auto& [id, slot] : by_id_[table_of<Row>]) {
      if (slot->current == slot->stored || !slot->current) continue;
      visit(static_cast<const Row*>(slot->stored.get()),
            *static_cast<const Row*>(slot->current.get()));
    }
  }

  // For the store, at commit. Slots whose `current` is not their `stored` have changed.
  [[nodiscard]] const std::deque<Slot>& slots() const { return slots_; }
  [[nodiscard]] const std::vector<Movement>& movements() const { return movements_; }
  [[nodiscard]] const std::vector<Event>& events() const { return events_; }
  [[nodiscard]] const std::vector<Timer>& timers() const { return timers_; }
  [[nodiscard]] bool has_changes() const;
  [[nodiscard]] const Head& previous_head() const { return head_; }
  [[nodiscard]] Head next_head(uint64_t token) const;

 private:
  struct Undo {
    Slot* slot;
    AnyRow before;
  };

  Slot& slot_of(TableId table, std::string_view id);
  Slot& loaded(TableId table, std::string_view id);
  [[noreturn]] void stop_rehearsed_step();
  void replace(Slot& slot, AnyRow row);

  RowSource& source_;
  Head head_;
  std::array<uint64_t, table_count> row_counts_{};
  std::deque<Slot> slots_;
  std::array<boost::unordered_flat_map<std::string_view, Slot*, TextHash>, table_count> by_id_;
  std::array<Slot*, table_count> last_used_{};
  std::vector<Slot*> wanted_;
  size_t wanted_by_stopped_steps_ = 0;
  size_t loaded_bytes_ = 0;
  size_t load_count_ = 0;
  std::vector<Undo> undo_;
  uint64_t step_ = 1;
  uint64_t pass_ = 0;
  std::vector<Movement> movements_;
  std::vector<Event> events_;
  std::vector<Timer> timers_;
};

}  // namespace holdfast

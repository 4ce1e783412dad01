#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>

#include "domain/overlay.h"

namespace holdfast {

using Clock = std::function<Time()>;

// Any call on a store or a view may throw this. From `commit`, it means that the batch may or may
// not be stored.
struct StoreError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Numbered rows or movements that have all the terms, with `since` <= their time < `until`.
struct Query {
  std::vector<std::pair<Index, std::string>> terms{};
  std::optional<Time> since{}, until{};
  uint64_t from_number = 0;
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
  virtual void list_movements(const Query& query, const Visitor<Recorded<Movement>>& visit) = 0;
  // REQUIRES: the number is below the head's count.
  virtual Recorded<Event> event(uint64_t number) = 0;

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
  // Null if absent.
  template <class Row>
  Ref<Row> find(const std::string& id) {
    Slot slot{.table = table_of<Row>, .id = id};
    load(std::array{&slot});
    return std::static_pointer_cast<const Row>(slot.stored);
  }
};

// A place in the event feed: how many events lie behind it, and the batch of the last of them.
struct EventCursor {
  uint64_t count = 0;
  uint64_t batch_token = 0;
};

// A Store keeps decided batches, in order, across crashes. It knows no business rules.
//
// One thread runs batches: `begin`, `take_due_timers`, any number of `load`s, then `commit` or
// `abandon`. Any thread may call the rest, and sees every batch whose commit has returned.
class Store : public RowSource {
 public:
  // Returns the head with the batch's time, which never runs backwards.
  virtual Head begin() = 0;
  // The earliest due timers, about `count` at most. The batch's commit removes them.
  virtual std::vector<Timer> take_due_timers(size_t count) = 0;
  // Writes all of the batch or none, and returns the new head. By then the batch survives power
  // loss.
  virtual Head commit(const Overlay& batch) = 0;
  // Ends the batch, if there is one, with nothing written.
  virtual void abandon() noexcept = 0;

  virtual std::unique_ptr<View> view() = 0;
  // False if `from` is no place in this store's feed.
  virtual bool read_events(EventCursor from, const Visitor<Recorded<Event>>& visit) = 0;
  virtual EventCursor end_of_events() = 0;
  // Makes `directory` a store that holds every batch so far, while batches go on.
  virtual void copy_to(const std::filesystem::path& directory) = 0;
};

}  // namespace holdfast

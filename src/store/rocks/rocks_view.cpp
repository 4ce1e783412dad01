#include "store/rocks/rocks_view.h"

#include "store/rocks/pages.h"
#include "store/rocks/row_format.h"
#include "store/rocks/timer_queue.h"
#include "store/terms.h"

namespace holdfast::rocks {
namespace {

// The numbers that have every one of some terms, in order. With no terms, that is all of them.
class Matches {
 public:
  Matches(rocksdb::Iterator& index, std::vector<uint64_t> terms, uint64_t end)
      : index_(&index), terms_(std::move(terms)), end_(end) {}

  std::optional<uint64_t> first_from(uint64_t number) {
    while (!terms_.empty() && number < end_) {
      if (block_ != number / block_numbers && !seek(number / block_numbers)) return std::nullopt;
      const uint64_t start = *block_ * block_numbers;
      if (const auto offset = common_.first_from(std::max(number, start) - start)) {
        number = start + *offset;
        break;
      }
      number = start + block_numbers;
    }
    return number < end_ ? std::optional(number) : std::nullopt;
  }

 private:
  // Moves to the first block, from `block` on, that every term has. Each term in turn skips ahead,
  // so the rarest one sets the pace.
  bool seek(uint64_t block) {
    for (size_t agreed = 0, turn = 0; agreed < terms_.size(); ++turn) {
      const uint64_t term = terms_[turn % terms_.size()];
      index_->Seek(postings_key(term, block));
      if (!has_entry(*index_)) return false;
      const auto [found_term, found_block] = parse_postings_key(index_->key().ToStringView());
      if (found_term != term) return false;
      if (found_block != block) agreed = 0;
      block = found_block;
      Postings postings;
      postings.apply(index_->value().ToStringView());
      if (agreed++ > 0) postings.keep_common(common_);
      common_ = postings;
    }
    block_ = block;
    return true;
  }

  rocksdb::Iterator* index_;
  std::vector<uint64_t> terms_;
  uint64_t end_;
  std::optional<uint64_t> block_;
  Postings common_;
};

class RocksView final : public View {
 public:
  RocksView(const Database& database, WriteBack::Folded state)
      : database_(database), state_(std::move(state)) {
    options_.snapshot = state_.snapshot->snapshot();
    // A long scan must not push what orders need out of the cache.
    scan_options_ = options_;
    scan_options_.fill_cache = false;
  }

  [[nodiscard]] const Head& head() const override { return state_.head; }

  size_t load(std::span<Slot* const> slots) override { return database_.load(slots, options_); }

  void scan(TableId table, std::string_view from_id, const Visitor<AnyRow>& visit) override {
    Buffer from;
    append_row_key(from, table, from_id);
    const std::string end(1, static_cast<char>(table + 1));
    const rocksdb::Slice end_slice(end);
    rocksdb::ReadOptions options = scan_options_;
    options.iterate_upper_bound = &end_slice;
    const auto rows = database_.iterate(Family::rows, options);
    for (rows->Seek(from.view()); has_entry(*rows); rows->Next()) {
      if (!visit(decode_row(table, rows->value().ToStringView()))) return;
    }
  }

  void list(TableId table, const Query& query, const Visitor<AnyRow>& visit) override {
    PageReader<std::string> ids(database_.iterate(Family::rows, options_), id_page_prefix(table));
    for_each_match(table, query, ids, head().row_count(table),
                   [&](const Recorded<std::string>& id) {
                     Slot slot{.table = table, .id = id.entry};
                     load(std::array{&slot});
                     if (!slot.stored) throw StoreError("a listed row is missing");
                     return !has_terms(table, slot.stored.get(), query) || visit(slot.stored);
                   });
  }

  void list_indexed_movements(const Query& query,
                              const Visitor<Recorded<Movement>>& visit) override {
    const auto& options = query.terms.empty() ? scan_options_ : options_;
    PageReader<Movement> movements(database_.iterate(Family::movements, options), "");
    for_each_match(movements_table, query, movements, head().movement_count,
                   [&](const Recorded<Movement>& movement) {
                     return !has_terms(movements_table, &movement.entry, query) || visit(movement);
                   });
  }

  void list_movements_of(std::span<const std::string_view> references,
                         const std::function<void(const Movement&)>& visit) override {
    const auto index = database_.iterate(Family::index, options_);
    std::vector<std::pair<uint64_t, std::string_view>> found;
    for (const std::string_view reference : references) {
      Matches matches(*index, {term_of(movements_table, Index::reference, reference)},
                      head().movement_count);
      for (auto number = matches.first_from(0); number; number = matches.first_from(*number + 1))
        found.emplace_back(*number, reference);
    }
    std::ranges::sort(found);  // So that each page is read once.
    PageReader<Movement> movements(database_.iterate(Family::movements, options_), "");
    for (const auto& [number, reference] : found) {
      const Movement& movement = movements.at(number).entry;
      if (movement.reference == reference) visit(movement);
    }
  }

  void list_events(uint64_t number, const Visitor<Recorded<Event>>& visit) override {
    PageReader<Event> events(database_.iterate(Family::events, options_), "");
    while (number < head().event_count && visit(events.at(number))) ++number;
  }

  void list_timers(const Visitor<Timer>& visit) override {
    const auto pages = database_.iterate(Family::timers, scan_options_);
    for (pages->SeekToFirst(); has_entry(*pages); pages->Next()) {
      std::vector<Timer> timers;
      read_timer_page(due_at_of(*pages), pages->value().ToStringView(), timers);
      if (!std::ranges::all_of(timers, visit)) return;
    }
  }

 private:
  template <class Entry, class Visit>
  void for_each_match(TableId table, const Query& query, PageReader<Entry>& pages, uint64_t count,
                      const Visit& visit) {
    // Time never runs backwards, so a period is a range of numbers.
    const uint64_t end = query.until ? pages.first_at_or_after(*query.until, count) : count;
    const uint64_t start = query.since ? pages.first_at_or_after(*query.since, end) : 0;
    std::vector<uint64_t> terms;
    terms.reserve(query.terms.size());
    for (const auto& term : query.terms) terms.push_back(term_of(table, term.first, term.second));
    const auto index = database_.iterate(Family::index, options_);
    Matches matches(*index, std::move(terms), end);
    auto number = matches.first_from(std::max(start, query.from_number));
    while (number && visit(pages.at(*number))) number = matches.first_from(*number + 1);
  }

  const Database& database_;
  WriteBack::Folded state_;
  rocksdb::ReadOptions options_, scan_options_;
};

}  // namespace

std::unique_ptr<View> make_view(const Database& database, WriteBack::Folded state) {
  return std::make_unique<RocksView>(database, std::move(state));
}

}  // namespace holdfast::rocks

#include "store/sql/connection.h"

#include <utility>

#include "store/sql/rows.h"

namespace holdfast::sql {

Timeouts timeouts_of(Duty duty) {
  using namespace std::chrono_literals;
  switch (duty) {
    // Five tries for the head outlast a stalled node's hold on it.
    case Duty::batches: return {.lock = 2s, .stall = 5s, .reply = 10s};
    case Duty::snapshots: return {.lock = 2s, .stall = 60s, .reply = 10s};
    default: return {.lock = 600s, .stall = 60s, .reply = 3'600s};
  }
}

Buffer& Connection::next_statement() {
  if (open_message_.size() >= statement_bytes) {
    messages_.emplace_back(open_message_.view());
    open_message_.clear();
  }
  if (open_message_.size() > 0) open_message_ += ';';
  return open_message_;
}

void Connection::add_insert(const Table& table, std::span<const void* const> rows,
                            IfPresent if_present) {
  while (!rows.empty()) {
    std::vector<Piece> pieces;
    cells_.fill(table, rows.first(std::min(rows.size(), values_max)), statement_bytes, pieces);
    rows = rows.subspan(cells_.rows());
    add_rows(table, cells_, if_present);
    for (const Piece& piece : pieces)
      add_insert(schema().pieces, std::array<const void*, 1>{&piece}, IfPresent::replace);
  }
}

Results Connection::run() {
  Results results = send_all(false);
  for (Result& result : results) join_pieces(result);
  return results;
}

void Connection::join_pieces(Result& result) {
  const Table& table = schema().pieces;
  for (Result::Cell& cell : result.cells) {
    const std::optional<InPieces> pieces = cell ? pieces_of(*cell) : std::nullopt;
    if (!pieces) continue;
    add(table.select + R"( WHERE "value" = ? AND "part" < ? ORDER BY "part")",
        {pieces->value, pieces->count});
    const Result found = std::move(send_all(false).front());
    if (std::cmp_not_equal(found.size(), pieces->count)) throw_malformed();
    const auto whole = std::make_shared<std::string>();
    for (size_t line = 0; line < found.size(); ++line)
      *whole += read_row<Piece>(table, found[line]).bytes.bytes;
    result.storage.push_back(whole);
    cell = *whole;
  }
}

void Connection::commit() {
  add("COMMIT");
  send_all(true);
}

void Connection::roll_back() noexcept {
  if (open_message_.size() > 0) broken_ = true;  // Those must not be sent.
  if (broken_) return;
  try {
    add("ROLLBACK");
    run();
  } catch (const StoreError&) {
    broken_ = true;
  }
}

Results Connection::send_all(bool commits) {
  std::vector<std::string> messages = std::exchange(messages_, {});
  if (open_message_.size() > 0) messages.emplace_back(open_message_.view());
  open_message_.clear();
  Results results;
  for (const std::string& message : messages) {
    const bool holds_commit = commits && &message == &messages.back();
    round_trip(holds_commit, [&] { send(message, holds_commit, results); });
  }
  return results;
}

void Connection::round_trip(bool holds_commit, const std::function<void()>& talk) {
  ++round_trips_;
  try {
    talk();
  } catch (const Failure& failure) {
    broken_ = true;
    was_told_to_try_again_ = failure.kind == Failure::Kind::try_again;
    if (failure.kind == Failure::Kind::lost && holds_commit)
      throw StoreError("the outcome of a commit is unknown: " + failure.message);
    if (failure.kind == Failure::Kind::other) throw StoreError(failure.message);
    throw TransientStoreError(failure.message);
  }
}

void write_quoted(std::string_view text, Buffer& out) {
  out.append(2 * text.size() + 2, [&](char* end) {
    *end++ = '\'';
    for (size_t quote = text.find('\''); quote != std::string_view::npos; quote = text.find('\'')) {
      end = Buffer::put(Buffer::put(end, text.substr(0, quote)), "''");
      text.remove_prefix(quote + 1);
    }
    return Buffer::put(Buffer::put(end, text), "'");
  });
}

}  // namespace holdfast::sql

#include "store/sql/connection.h"

#include <utility>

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
  while (!rows.empty())
    rows = rows.subspan(add_rows(table, rows.first(std::min(rows.size(), values_max)), if_present));
}

Results Connection::run() { return send_all(false); }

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

#pragma once

// Single values as text.

#include "base/buffer.h"
#include "base/time.h"
#include "store/errors.h"

namespace holdfast::sql {

// Bytes that are no text. They are stored compressed, as a database is slow to read them in.
struct Blob {
  std::string bytes;

  [[nodiscard]] bool empty() const { return bytes.empty(); }
};

[[noreturn]] inline void throw_malformed() { throw StoreError("a stored value is malformed"); }

template <class T>
T well_formed(std::optional<T> read) {
  if (!read) throw_malformed();
  return *read;
}

// PostgreSQL cannot hold U+0000, so it is stored as U+0001 and "0", and U+0001 as itself and "1".
void write_text(std::string_view text, Buffer& out);
std::string read_text(std::string_view cell);
void write_blob(const Blob& blob, Buffer& out);
Blob read_blob(std::string_view cell);
// In UTC, with no zone.
void write_time(Time time, Buffer& out);
Time read_time(std::string_view cell);
void write_integer(int64_t number, Buffer& out);
int64_t read_integer(std::string_view cell);

}  // namespace holdfast::sql

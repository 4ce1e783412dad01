#include "store/sql/scalars.h"

#include <lz4.h>

#include <charconv>

#include "store/codec.h"

namespace holdfast::sql {
namespace {

constexpr char escape = '\x01';

}  // namespace

void write_text(std::string_view text, Buffer& out) {
  out.append(2 * text.size(), [&](char* end) {
    for (const char byte : text) {
      const bool is_escaped = byte == '\0' || byte == escape;
      if (is_escaped) *end++ = escape;
      *end++ = is_escaped ? static_cast<char>('0' + byte) : byte;
    }
    return end;
  });
}

std::string read_text(std::string_view cell) {
  std::string text;
  for (size_t at = cell.find(escape); at != std::string_view::npos; at = cell.find(escape)) {
    if (at + 1 == cell.size()) throw_malformed();
    text.append(cell.substr(0, at)).push_back(static_cast<char>(cell[at + 1] - '0'));
    cell.remove_prefix(at + 2);
  }
  return std::move(text.append(cell));
}

// Its size, then one LZ4 block.
void write_blob(const Blob& blob, Buffer& out) {
  const auto size = static_cast<int>(blob.bytes.size());
  const int room = LZ4_compressBound(size);
  Encoder(out).varint(size);
  out.append(room, [&](char* end) {
    return end + LZ4_compress_default(blob.bytes.data(), end, size, room);
  });
}

Blob read_blob(std::string_view cell) {
  constexpr size_t ratio_max = 255;
  Decoder in(cell);
  const uint64_t size = in.varint();
  if (size > ratio_max * cell.size()) throw_malformed();
  Blob blob{std::string(size, '\0')};
  const int read = LZ4_decompress_safe(in.rest().data(), blob.bytes.data(),
                                       static_cast<int>(in.rest().size()), static_cast<int>(size));
  if (std::cmp_not_equal(read, size)) throw_malformed();
  return blob;
}

void write_time(Time time, Buffer& out) {
  out.append(time_bytes, [&](char* start) {
    char* const zone = put_time(start, time) - 1;
    start[std::string_view("2030-01-02").size()] = ' ';
    return zone;
  });
}

// Such as 2030-01-02 03:04:05.678, with any number of decimals, and perhaps +00 or Z.
Time read_time(std::string_view cell) {
  using namespace std::chrono;
  constexpr size_t fraction_at = 19;
  if (cell.size() < fraction_at) throw_malformed();
  const auto part = [&](size_t at, size_t size = 2) {
    return static_cast<int>(read_integer(cell.substr(at, size)));
  };
  Time time = sys_days(year(part(0, 4)) / part(5) / part(8)) + hours(part(11)) + minutes(part(14)) +
              seconds(part(17));
  const std::string_view fraction = cell.substr(0, cell.find_first_of("+Z")).substr(fraction_at);
  for (int place = 1, worth = 100; place < std::ssize(fraction) && worth > 0; ++place, worth /= 10)
    time += milliseconds((fraction[place] - '0') * worth);
  return time;
}

void write_integer(int64_t number, Buffer& out) {
  constexpr size_t digits_max = 20;
  out.append(digits_max,
             [&](char* end) { return std::to_chars(end, end + digits_max, number).ptr; });
}

int64_t read_integer(std::string_view cell) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc() || end != cell.end()) throw_malformed();
  return number;
}

}  // namespace holdfast::sql

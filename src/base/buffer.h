#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

namespace holdfast {

// Bytes that are added a few at a time. Each append to a std::string is a call into the library,
// and those were a fifth of an order's cost.
class Buffer {
 public:
  explicit Buffer(size_t expected_bytes = 0) : storage_(expected_bytes, '\0') {}

  // Lets `write` put up to `bytes_max` at the end. It returns where it stopped.
  template <class Write>
  [[gnu::always_inline]] void append(size_t bytes_max, const Write& write) {
    if (storage_.size() - size_ < bytes_max) [[unlikely]]
      grow(bytes_max);
    char* const start = storage_.data();
    size_ = write(start + size_) - start;
  }
  [[gnu::always_inline]] void operator+=(std::string_view bytes) {
    append(bytes.size(), [&](char* out) { return put(out, bytes); });
  }
  [[gnu::always_inline]] void operator+=(char byte) { *this += {&byte, 1}; }

  [[gnu::always_inline]] static char* put(char* out, std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(out, bytes.data(), bytes.size());
    return out + bytes.size();
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {storage_.data(), size_}; }
  void clear() { size_ = 0; }
  [[nodiscard]] std::string take() && {
    storage_.resize(size_);
    return std::move(storage_);
  }

 private:
  [[gnu::noinline]] void grow(size_t more) {
    storage_.resize(std::max({size_ + more, size_ + size_ / 2, storage_.capacity()}));
  }

  std::string storage_;
  size_t size_ = 0;
};

}  // namespace holdfast

#pragma once

// The binary form of rows, movements and events, derived from their declarations.
//
// A struct is a varint with one bit for each member that is not blank, then those members in
// order. So a member added at the end reads as blank from older data.

#include <boost/endian/conversion.hpp>

#include "base/buffer.h"
#include "store/store.h"

namespace holdfast {

template <class T>
bool is_blank(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (is_a<T, std::optional>) {
    return !value;
  } else if constexpr (Described<T> || is_a<T, std::variant>) {
    return false;
  } else {
    return value == T{};
  }
}

class Encoder {
 public:
  explicit Encoder(Buffer& out) : out_(out) {}

  void varint(uint64_t number) {
    out_.append(varint_bytes_max, [&](char* out) { return put_varint(out, number); });
  }

  void bytes(std::string_view text) {
    out_.append(varint_bytes_max + text.size(),
                [&](char* out) { return Buffer::put(put_varint(out, text.size()), text); });
  }

  // Big-endian, so that keys sort by it.
  void fixed(uint64_t number) {
    const uint64_t big = boost::endian::native_to_big(number);
    out_ += {reinterpret_cast<const char*>(&big), sizeof big};
  }

  template <class T>
  void put(const T& value) {
    if constexpr (Described<T>) {
      put_members(value);
    } else if constexpr (std::same_as<T, std::monostate>) {
      return;
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      bytes(value);
    } else if constexpr (std::same_as<T, Quantity>) {
      const bool whole = value.raw() % Quantity::scale == 0;
      varint(zigzag(whole ? value.raw() / Quantity::scale : value.raw()) << 1 | (whole ? 0 : 1));
    } else if constexpr (std::same_as<T, Time>) {
      varint(value.time_since_epoch().count());
    } else if constexpr (std::same_as<T, int64_t>) {
      varint(zigzag(value));
    } else if constexpr (is_a<T, std::optional> || is_a<T, std::shared_ptr>) {
      put(*value);
    } else if constexpr (is_a<T, std::variant>) {
      varint(value.index());
      std::visit([&](const auto& alternative) { put(alternative); }, value);
    } else if constexpr (is_a<T, std::pair>) {
      put(value.first);
      put(value.second);
    } else if constexpr (is_a<T, std::vector> || is_a<T, std::map>) {
      varint(value.size());
      for (const auto& element : value) put(element);
    } else {
      varint(static_cast<uint64_t>(value));
    }
  }

 private:
  static constexpr size_t varint_bytes_max = 10;

  static char* put_varint(char* out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
    *out = static_cast<char>(number);
    return out + 1;
  }

  static uint64_t zigzag(int64_t number) {
    return static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
  }

  template <class T>
  void put_members(const T& value) {
    uint64_t present = 0;
    int position = 0;
    for_each_member<T>([&](auto member) {
      present |= static_cast<uint64_t>(!is_blank(value.*member.pointer)) << position++;
    });
    varint(present);
    for_each_member<T>([&](auto member) {
      if ((present & 1) != 0) put(value.*member.pointer);
      present >>= 1;
    });
  }

  Buffer& out_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view in) : in_(in) {}

  [[nodiscard]] bool done() const { return in_.empty(); }
  [[nodiscard]] std::string_view rest() const { return in_; }

  uint64_t varint() {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      require(shift < 64 && !in_.empty());
      const auto byte = static_cast<uint8_t>(in_.front());
      in_.remove_prefix(1);
      number |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
  }

  std::string_view take(size_t size) {
    require(size <= in_.size());
    const std::string_view taken = in_.substr(0, size);
    in_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes() { return take(varint()); }

  uint64_t fixed() {
    return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(take(8).data()));
  }

  // REQUIRES: `value` is blank.
  template <class T>
  void get(T& value) {
    if constexpr (Described<T>) {
      uint64_t present = varint();
      for_each_member<T>([&](auto member) {
        if ((present & 1) != 0) get(value.*member.pointer);
        present >>= 1;
      });
      require(present == 0);
    } else if constexpr (std::same_as<T, std::monostate>) {
      return;
    } else if constexpr (std::same_as<T, std::string>) {
      value = bytes();
    } else if constexpr (std::same_as<T, Quantity>) {
      const uint64_t coded = varint();
      value = Quantity::ten_thousandths(unzigzag(coded >> 1)) *
              ((coded & 1) != 0 ? 1 : Quantity::scale);
    } else if constexpr (std::same_as<T, Time>) {
      value = Time(Time::duration(varint()));
    } else if constexpr (std::same_as<T, int64_t>) {
      value = unzigzag(varint());
    } else if constexpr (is_a<T, std::optional>) {
      get(value.emplace());
    } else if constexpr (is_a<T, std::shared_ptr>) {
      auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
      get(*made);
      value = std::move(made);
    } else if constexpr (is_a<T, std::variant>) {
      boost::mp11::mp_with_index<std::variant_size_v<T>>(
          below(std::variant_size_v<T>), [&](auto index) { get(value.template emplace<index>()); });
    } else if constexpr (is_a<T, std::vector>) {
      value.resize(below(in_.size()));
      for (auto& element : value) get(element);
    } else if constexpr (is_a<T, std::map>) {
      for (uint64_t count = varint(); count > 0; --count) get(value[get<typename T::key_type>()]);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(below(enum_names<T>.size()));
    } else {
      value = static_cast<T>(varint());
    }
  }

  template <class T>
  T get() {
    T value{};
    get(value);
    return value;
  }

 private:
  static int64_t unzigzag(uint64_t coded) {
    return static_cast<int64_t>(coded >> 1 ^ -(coded & 1));
  }

  static void require(bool well_formed) {
    if (!well_formed) throw StoreError("a stored record is malformed");
  }

  uint64_t below(uint64_t bound) {
    const uint64_t number = varint();
    require(number < bound);
    return number;
  }

  std::string_view in_;
};

}  // namespace holdfast

// Saved work as bytes: a version, then plain values, strings and vectors, each after its length.
// One function that takes either archive describes a layout for both directions.
#pragma once

#include <string>
#include <type_traits>
#include "core/bytes.hpp"
#include "io/store/checked_bytes.hpp"

namespace kikudex {

inline constexpr std::uint32_t saved_work_version = 2;

class Encoder {
 public:
  Encoder() { put(saved_work_version); }

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  template <class T>
  void put_values(std::span<const T> values) {
    writer_.put_all(values);
  }

  Bytes bytes() { return std::move(writer_.bytes); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      writer_.put_all<T>({&value, 1});
    } else {
      writer_.put_all<typename T::value_type>(value);
    }
  }

  ByteWriter writer_;
};

class Decoder {
 public:
  /// Messages call the bytes `name`.
  Decoder(std::span<const std::byte> bytes, const std::string& name)
      : reader_(bytes), version_(reader_.take_all<std::uint32_t>().at(0)) {
    if (version_ > saved_work_version)
      throw InputError(name + ": a later version of kikudex saved this; use that version");
  }

  std::uint32_t version() const { return version_; }

  template <class... Values>
  void operator()(Values&... values) {
    (take(values), ...);
  }

  /// Where their number is known.
  template <class T>
  void take_values(std::span<T> values) {
    const std::vector<T> stored = reader_.take_all<T>();
    if (stored.size() != values.size())
      throw RunError("saved progress or a shard is damaged; delete it");
    std::ranges::copy(stored, values.begin());
  }

 private:
  template <class T>
  void take(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = reader_.take_all<std::uint8_t>().at(0) != 0;
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      value = reader_.take_all<T>().at(0);
    } else {
      const auto items = reader_.take_all<typename T::value_type>();
      value.assign(items.begin(), items.end());
    }
  }

  ByteReader reader_;
  std::uint32_t version_;
};

}  // namespace kikudex

// Turns plain data into bytes and back. The bytes are for the cache alone: only
// the build of fpin that wrote them can read them.
#ifndef FPIN_SUPPORT_SERIAL_H
#define FPIN_SUPPORT_SERIAL_H

#include "llvm/ADT/StringRef.h"
#include <cstring>
#include <string>

namespace fpin {
namespace serial {

// A binding pack reaches every field, so a new one cannot be forgotten.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"

template <typename T> void put(const T &Value, std::string &Out) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    Out.append(reinterpret_cast<const char *>(&Value), sizeof(T));
  } else if constexpr (std::is_same_v<T, std::string>) {
    put(Value.size(), Out);
    Out += Value;
  } else if constexpr (requires { Value.has_value(); }) {
    put(Value.has_value(), Out);
    if (Value)
      put(*Value, Out);
  } else if constexpr (requires(T Items) { Items.clear(); }) {
    put(Value.size(), Out);
    for (const auto &Item : Value)
      put(Item, Out);
  } else {
    const auto &[... Fields] = Value;
    (put(Fields, Out), ...);
  }
}

template <typename T> void take(T &Value, llvm::StringRef &In);

template <typename T> T next(llvm::StringRef &In) {
  T Value{};
  take(Value, In);
  return Value;
}

template <typename T> void take(T &Value, llvm::StringRef &In) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    const char *Start = In.begin();
    In = In.drop_front(sizeof(T));
    std::memcpy(&Value, Start, sizeof(T));
  } else if constexpr (std::is_same_v<T, std::string>) {
    size_t Size = next<size_t>(In);
    Value = In.take_front(Size);
    In = In.drop_front(Size);
  } else if constexpr (requires { Value.has_value(); }) {
    Value.reset();
    if (next<bool>(In))
      Value = next<typename T::value_type>(In);
  } else if constexpr (requires { Value.clear(); }) {
    Value.clear();
    for (size_t Left = next<size_t>(In); Left; --Left)
      if constexpr (requires { typename T::mapped_type; })
        take(Value[next<typename T::key_type>(In)], In);
      else
        Value.insert(Value.end(), next<typename T::value_type>(In));
  } else {
    auto &[... Fields] = Value;
    (take(Fields, In), ...);
  }
}

#pragma clang diagnostic pop

} // namespace serial

template <typename... T> std::string toBytes(const T &...Values) {
  std::string Bytes;
  (serial::put(Values, Bytes), ...);
  return Bytes;
}

template <typename T> T fromBytes(llvm::StringRef Bytes) {
  return serial::next<T>(Bytes);
}

} // namespace fpin

#endif

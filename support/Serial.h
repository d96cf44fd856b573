// Turns plain data into bytes and back. The bytes are for the cache alone: only
// the build of fpin that wrote them can read them.
#ifndef FPIN_SUPPORT_SERIAL_H
#define FPIN_SUPPORT_SERIAL_H

#include "llvm/ADT/StringRef.h"
#include <cstdlib>
#include <cstring>
#include <string>
#include <tuple>

namespace fpin {
namespace serial {

/// Stands for any field in an initialiser.
struct AnyField {
  template <typename T> operator T() const { std::abort(); }
};

/// An aggregate has as many fields as it takes initialisers.
template <typename T, typename... Taken> constexpr size_t fieldCount() {
  if constexpr (requires { T{Taken()..., AnyField()}; })
    return fieldCount<T, Taken..., AnyField>();
  else
    return sizeof...(Taken);
}

// One case for each tail of a list of names. A macro cannot call itself, so it
// leaves a call behind, and FPIN_RESCAN goes over the text until none is left.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FPIN_CASES(Length, First, ...)                                         \
  if constexpr (Count == Length) {                                             \
    auto &[First __VA_OPT__(, ) __VA_ARGS__] = Value;                          \
    return std::tie(First __VA_OPT__(, ) __VA_ARGS__);                         \
  }                                                                            \
  __VA_OPT__(FPIN_LATER FPIN_PARENTHESES(Length - 1, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
#define FPIN_LATER() FPIN_CASES
#define FPIN_PARENTHESES ()
#define FPIN_ONCE(...) __VA_ARGS__
#define FPIN_FOUR(...) FPIN_ONCE(FPIN_ONCE(FPIN_ONCE(FPIN_ONCE(__VA_ARGS__))))
#define FPIN_MANY(...) FPIN_FOUR(FPIN_FOUR(FPIN_FOUR(FPIN_FOUR(__VA_ARGS__))))
#define FPIN_RESCAN(...) FPIN_MANY(FPIN_MANY(FPIN_MANY(FPIN_MANY(__VA_ARGS__))))

/// A tuple of references to the fields. A structured binding compiles only if
/// it names them all, so a new one cannot be forgotten.
template <typename T> auto fieldsOf(T &Value) {
  if constexpr (requires { std::tuple_size<T>::value; }) {
    return std::apply([](auto &...Items) { return std::tie(Items...); }, Value);
  } else {
    constexpr size_t Count = fieldCount<std::remove_const_t<T>>();
    static_assert(std::is_aggregate_v<T> && Count >= 1 && Count <= 64,
                  "only a plain struct of 1 to 64 fields can be serialised");
    FPIN_RESCAN(FPIN_CASES(
        64, F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15,
        F16, F17, F18, F19, F20, F21, F22, F23, F24, F25, F26, F27, F28, F29,
        F30, F31, F32, F33, F34, F35, F36, F37, F38, F39, F40, F41, F42, F43,
        F44, F45, F46, F47, F48, F49, F50, F51, F52, F53, F54, F55, F56, F57,
        F58, F59, F60, F61, F62, F63, F64))
  }
}

#undef FPIN_CASES
#undef FPIN_LATER
#undef FPIN_PARENTHESES
#undef FPIN_ONCE
#undef FPIN_FOUR
#undef FPIN_MANY
#undef FPIN_RESCAN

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
    std::apply([&](const auto &...Fields) { (put(Fields, Out), ...); },
               fieldsOf(Value));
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
    std::apply([&](auto &...Fields) { (take(Fields, In), ...); },
               fieldsOf(Value));
  }
}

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

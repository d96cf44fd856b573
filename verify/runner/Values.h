// Makes up the numbers that a kernel reads, and compares those that it wrote.
#ifndef FPIN_VERIFY_RUNNER_VALUES_H
#define FPIN_VERIFY_RUNNER_VALUES_H

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>

namespace fpin::runner {

struct ElementType {
  unsigned Bytes = 4;
  /// 0 for an integer.
  unsigned FractionBits = 23;

  /// Takes a bundle's name for a type; an unknown one is a float.
  static ElementType named(std::string_view Name);
  bool isNan(uint64_t Bits) const;
  /// How many values lie from one to the other. Nothing for an integer or a
  /// NaN.
  std::optional<uint64_t> ulpsBetween(uint64_t A, uint64_t B) const;
};

enum class Range : uint8_t {
  /// Either sign, from 1/16 to 4.
  Ordinary,
  /// From 1/16 to 1, which suits roots, logarithms and probabilities.
  Positive,
  /// Products of two of these overflow and underflow now and then.
  Wide,
  /// Zeros, subnormals, the largest values, infinities, and a few plain ones.
  Edges,
};

constexpr std::array AllRanges{Range::Ordinary, Range::Positive, Range::Wide,
                               Range::Edges};

const char *nameOf(Range R);

/// An integer is below \p IntegerBound, so that it can serve as an index.
uint64_t draw(ElementType Type, Range From, uint64_t IntegerBound,
              std::mt19937_64 &Random);

void fill(std::span<uint8_t> Bytes, ElementType Type, Range From,
          uint64_t IntegerBound, uint64_t Seed);

/// Counts the elements that a launch wrote, and how far two versions of them
/// lie apart.
struct Census {
  /// The most ulps of each class. One class more takes any greater distance,
  /// and the last what has none: integers, NaNs and the sign of a zero.
  static constexpr std::array<uint64_t, 6> Bounds{1, 2, 4, 16, 256, 65536};

  /// Those that either version changed.
  uint64_t Written = 0;
  std::array<uint64_t, Bounds.size() + 2> Differing{};

  void add(std::span<const uint8_t> Start, std::span<const uint8_t> Want,
           std::span<const uint8_t> Got, ElementType Type);
  /// Such as "3-4".
  static std::string nameOf(size_t Class);
};

struct ElementGap {
  size_t Offset;
  uint64_t Want, Got;
};

/// The first element that differs, other than in a NaN's payload. With
/// \p MayHoldDoubles, a pair of elements may be one such NaN too.
std::optional<ElementGap> firstMismatch(std::span<const uint8_t> Want,
                                        std::span<const uint8_t> Got,
                                        ElementType Type, bool MayHoldDoubles,
                                        bool &NanPayloadsDiffer);

} // namespace fpin::runner

#endif

#include "verify/runner/Values.h"
#include <algorithm>
#include <cstring>

namespace fpin::runner {
namespace {

constexpr ElementType Double{8, 52};

uint64_t signOf(ElementType Type) { return 1ULL << (8 * Type.Bytes - 1); }

uint64_t infinityOf(ElementType Type) {
  return signOf(Type) - (1ULL << Type.FractionBits);
}

uint64_t readAt(std::span<const uint8_t> Bytes, size_t Offset,
                ElementType Type) {
  uint64_t Bits = 0;
  if (Offset + Type.Bytes <= Bytes.size())
    std::memcpy(&Bits, &Bytes[Offset], Type.Bytes);
  return Bits;
}

} // namespace

ElementType ElementType::named(std::string_view Name) {
  constexpr std::array<std::pair<std::string_view, ElementType>, 8> Types{
      {{"f16", {2, 10}},
       {"bf16", {2, 7}},
       {"f64", Double},
       {"bool", {1, 0}},
       {"i8", {1, 0}},
       {"i16", {2, 0}},
       {"i32", {4, 0}},
       {"i64", {8, 0}}}};
  for (auto [Known, Type] : Types)
    if (Known == Name)
      return Type;
  return {};
}

bool ElementType::isNan(uint64_t Bits) const {
  return FractionBits && (Bits & (signOf(*this) - 1)) > infinityOf(*this);
}

std::optional<uint64_t> ElementType::ulpsBetween(uint64_t A, uint64_t B) const {
  if (!FractionBits || isNan(A) || isNan(B))
    return std::nullopt;
  uint64_t Sign = signOf(*this), X = A & (Sign - 1), Y = B & (Sign - 1);
  return (A ^ B) & Sign ? X + Y : std::max(X, Y) - std::min(X, Y);
}

const char *nameOf(Range R) {
  return std::array{"ordinary", "positive", "wide-range",
                    "edge"}[static_cast<size_t>(R)];
}

uint64_t draw(ElementType Type, Range From, uint64_t IntegerBound,
              std::mt19937_64 &Random) {
  uint64_t Noise = Random(), Pick = Random();
  if (!Type.FractionBits)
    return Noise % std::max<uint64_t>(IntegerBound, 1);
  uint64_t Unit = 1ULL << Type.FractionBits, Infinity = infinityOf(Type);
  uint64_t One = (Infinity >> 1) & ~(Unit - 1), Reach = One / Unit * 9 / 16;
  uint64_t Fraction = Noise % Unit, Sign = Noise >> 63 ? signOf(Type) : 0;
  switch (From) {
  case Range::Ordinary:
    return Sign | (One - 4 * Unit + Pick % 6 * Unit + Fraction);
  case Range::Positive:
    return One - 4 * Unit + Pick % 4 * Unit + Fraction;
  case Range::Wide:
    return Sign |
           (One - Reach * Unit + Pick % (2 * Reach + 1) * Unit + Fraction);
  case Range::Edges:
    break;
  }
  std::array<uint64_t, 10> Edges{0,
                                 0,
                                 1,
                                 Fraction,
                                 Unit + Fraction,
                                 Infinity - 1 - Fraction,
                                 Infinity,
                                 One,
                                 One + Fraction,
                                 One - 3 * Unit + Fraction};
  return Sign | Edges[Pick % Edges.size()];
}

void fill(std::span<uint8_t> Bytes, ElementType Type, Range From,
          uint64_t IntegerBound, uint64_t Seed) {
  std::mt19937_64 Random(Seed);
  for (size_t At = 0; At + Type.Bytes <= Bytes.size(); At += Type.Bytes) {
    uint64_t Bits = draw(Type, From, IntegerBound, Random);
    std::memcpy(&Bytes[At], &Bits, Type.Bytes);
  }
}

void Census::add(std::span<const uint8_t> Start, std::span<const uint8_t> Want,
                 std::span<const uint8_t> Got, ElementType Type) {
  for (size_t At = 0; At < Want.size(); At += Type.Bytes) {
    uint64_t A = readAt(Want, At, Type), B = readAt(Got, At, Type);
    Written += A != B || A != readAt(Start, At, Type);
    if (A == B || (Type.isNan(A) && Type.isNan(B)))
      continue;
    uint64_t Ulps = Type.ulpsBetween(A, B).value_or(0);
    ++(Ulps ? Differing[std::ranges::lower_bound(Bounds, Ulps) - Bounds.begin()]
            : Differing.back());
  }
}

std::string Census::nameOf(size_t Class) {
  if (Class > Bounds.size())
    return "other";
  uint64_t Least = Class ? Bounds[Class - 1] + 1 : 1;
  return std::to_string(Least) + (Class == Bounds.size() ? "+"
                                  : Least == Bounds[Class]
                                      ? ""
                                      : "-" + std::to_string(Bounds[Class]));
}

std::optional<ElementGap> firstMismatch(std::span<const uint8_t> Want,
                                        std::span<const uint8_t> Got,
                                        ElementType Type, bool MayHoldDoubles,
                                        bool &NanPayloadsDiffer) {
  if (std::ranges::equal(Want, Got))
    return std::nullopt;
  if (Want.size() % Type.Bytes)
    Type = ElementType::named("i8");
  for (size_t At = 0; At < std::max(Want.size(), Got.size());
       At += Type.Bytes) {
    uint64_t A = readAt(Want, At, Type), B = readAt(Got, At, Type);
    if (A == B)
      continue;
    size_t Pair = At & ~size_t(7);
    if (!(Type.isNan(A) && Type.isNan(B)) &&
        !(MayHoldDoubles && Double.isNan(readAt(Want, Pair, Double)) &&
          Double.isNan(readAt(Got, Pair, Double))))
      return ElementGap{At, A, B};
    NanPayloadsDiffer = true;
  }
  return std::nullopt;
}

} // namespace fpin::runner

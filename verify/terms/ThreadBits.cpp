// The rules for a thread's number, once it is written as the sum of its bits.
// Triton lays a block out by masking, shifting and joining those bits, which
// LLVM respells at will. On such sums each spelling comes to one term.
#include "verify/terms/IntegerTerms.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

namespace {

/// `High` plus masks that lie below all its bits, and that do not overlap.
struct Split {
  TermId High = NoTerm;
  uint64_t Constant = 0;
  /// A bit of the thread's number, and the mask that it sets.
  SmallVector<std::pair<TermId, uint64_t>> Masks = {};
  /// The bits that `High` leaves to the masks, and all that may be set.
  uint64_t Room = 0, Ones = 0;
};

/// How many low bits are certainly zero.
unsigned zerosOf(TermGraph &G, TermId A) {
  const Term &T = G[A];
  if (T.Name == "sext" || T.Kind == Op::Concat)
    return zerosOf(G, T.Args[0]);
  if (T.Kind != Op::Linear)
    return IntegerTerms(G).trailingZeros(A);
  unsigned Least = std::min<unsigned>(countr_zero(T.Value), T.Width);
  for (size_t At = 0; At < T.Args.size(); At += 2)
    Least = std::min(Least, zerosOf(G, T.Args[At]) +
                                countr_zero(G[T.Args[At + 1]].Value));
  return Least;
}

std::optional<Split> split(TermGraph &G, TermId A) {
  IntegerTerms Integers(G);
  const Term &T = G[A];
  if (T.Width > 64)
    return std::nullopt;
  uint64_t All = maskTrailingOnes<uint64_t>(T.Width);
  bool HasConstant = T.Kind == Op::Linear || T.Kind == Op::Constant;
  Split Result{G.constant(T.Width, 0)};
  auto Add = [&](TermId Atom, TermId Scale) {
    if (G[Atom].Name == ThreadBit)
      Result.Masks.emplace_back(Atom, G[Scale].Value);
    else
      Result.High = Integers.add(Result.High, Integers.multiply(Atom, Scale));
  };
  if (!HasConstant)
    Add(A, G.constant(T.Width, 1));
  for (size_t At = 0; HasConstant && At < T.Args.size(); At += 2)
    Add(T.Args[At], T.Args[At + 1]);

  Result.Room = maskTrailingOnes<uint64_t>(zerosOf(G, Result.High));
  uint64_t Constant = HasConstant ? T.Value : 0;
  Result.High = Integers.offset(Result.High, Constant & ~Result.Room);
  Result.Constant = Constant & Result.Room;
  Result.Ones = Result.Constant | (All & ~Result.Room);
  for (uint64_t Mask : make_second_range(Result.Masks)) {
    if (Result.Ones & Mask)
      return std::nullopt;
    Result.Ones |= Mask;
  }
  return Result;
}

/// The sum of the masks, each after \p Change.
TermId lowPart(TermGraph &G, const Split &Of, unsigned Width,
               function_ref<uint64_t(uint64_t)> Change) {
  IntegerTerms Integers(G);
  TermId Sum = G.constant(Width, Change(Of.Constant));
  for (auto [Bit, Mask] : Of.Masks)
    Sum = Integers.add(Sum,
                       Integers.multiply(G.apply(ThreadBit, Width, G[Bit].Args),
                                         G.constant(Width, Change(Mask))));
  return Sum;
}

bool hasThreadBit(const TermGraph &G, TermId A) {
  auto IsBit = [&](TermId Id) { return G[Id].Name == ThreadBit; };
  return IsBit(A) || (G[A].Kind == Op::Linear && any_of(G[A].Args, IsBit));
}

} // namespace

TermId IntegerTerms::byThreadBits(TermId Number, unsigned Threads) {
  Split All;
  for (unsigned Place = 0; 1U << Place < Threads; ++Place)
    All.Masks.emplace_back(
        G.apply(ThreadBit, 32, {Number, G.constant(32, 1U << Place)}),
        1U << Place);
  return lowPart(G, All, G.width(Number), identity());
}

TermId IntegerTerms::binaryOfBits(Opcode Code, bool Signed, TermId A,
                                  TermId B) {
  if (!hasThreadBit(G, A) && !hasThreadBit(G, B))
    return NoTerm;
  std::optional<Split> Left = split(G, A), Right = split(G, B);
  if (!Left || !Right)
    return NoTerm;
  if (Code == Opcode::Or || Code == Opcode::Xor)
    return Left->Ones & Right->Ones ? NoTerm : add(A, B);
  unsigned Width = G.width(A);
  std::optional<uint64_t> By = G.asConstant(B);
  if (By && Code == Opcode::And && !(*By & ~Left->Room))
    return lowPart(G, *Left, Width, [&](uint64_t Mask) { return Mask & *By; });
  if (!By || Code != Opcode::Shr || *By >= Width ||
      G.asConstant(Left->High) != 0)
    return NoTerm;
  return lowPart(G, *Left, Width, [&](uint64_t Mask) -> uint64_t {
    return Signed ? SignExtend64(Mask, Width) >> *By : Mask >> *By;
  });
}

TermId IntegerTerms::resizeBits(TermId A, unsigned Width, bool Signed) {
  if (!hasThreadBit(G, A) || Width > 64 || Width == 1)
    return NoTerm;
  if (G[A].Name == ThreadBit)
    return G.apply(ThreadBit, Width, G[A].Args);
  // A narrower sum is the sum of its narrower terms.
  std::optional<Split> Parts = Width > G.width(A) ? split(G, A) : std::nullopt;
  if (!Parts)
    return NoTerm;
  return add(resize(Parts->High, Width, Signed),
             lowPart(G, *Parts, Width, [&](uint64_t Mask) -> uint64_t {
               return Signed ? SignExtend64(Mask, G.width(A)) : Mask;
             }));
}

TermId IntegerTerms::signOf(TermId A) {
  std::optional<Split> Parts = hasThreadBit(G, A) ? split(G, A) : std::nullopt;
  uint64_t Sign = Parts ? uint64_t(1) << (G.width(A) - 1) : 0;
  return Parts && !(Parts->Ones & Parts->Room & Sign) ? Parts->High : A;
}

} // namespace fpin

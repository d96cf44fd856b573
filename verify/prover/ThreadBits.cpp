#include "verify/prover/ThreadBits.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

TermId ThreadBits::spell(TermId Number, unsigned Threads) {
  Split All;
  for (unsigned Place = 0; 1U << Place < Threads; ++Place)
    All.Masks.emplace_back(
        G.apply(ThreadBit, 32, {Number, G.constant(32, Place)}), 1U << Place);
  return lowPart(All, G.width(Number), identity());
}

/// How many low bits are certainly zero.
unsigned ThreadBits::zerosOf(TermId A) const {
  const Term &T = G[A];
  if (T.Name == "sext" || T.Kind == Op::Concat)
    return zerosOf(T.Args[0]);
  if (T.Kind != Op::Linear)
    return Integers.trailingZeros(A);
  unsigned Least = std::min<unsigned>(countr_zero(T.Value), T.Width);
  for (size_t At = 0; At < T.Args.size(); At += 2)
    Least = std::min(Least,
                     zerosOf(T.Args[At]) + countr_zero(G[T.Args[At + 1]].Value));
  return Least;
}

std::optional<ThreadBits::Split> ThreadBits::split(TermId A) {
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

  Result.Room = maskTrailingOnes<uint64_t>(zerosOf(Result.High));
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

TermId ThreadBits::lowPart(const Split &Of, unsigned Width,
                           function_ref<uint64_t(uint64_t)> Change) {
  TermId Sum = G.constant(Width, Change(Of.Constant));
  for (auto [Bit, Mask] : Of.Masks)
    Sum = Integers.add(Sum,
                       Integers.multiply(G.apply(ThreadBit, Width, G[Bit].Args),
                                         G.constant(Width, Change(Mask))));
  return Sum;
}

static bool hasThreadBit(const TermGraph &G, TermId A) {
  auto IsBit = [&](TermId Id) { return G[Id].Name == ThreadBit; };
  return IsBit(A) || (G[A].Kind == Op::Linear && any_of(G[A].Args, IsBit));
}

TermId ThreadBits::binary(Opcode Code, bool Signed, TermId A, TermId B) {
  if (!hasThreadBit(G, A) && !hasThreadBit(G, B))
    return NoTerm;
  std::optional<Split> Left = split(A), Right = split(B);
  if (!Left || !Right)
    return NoTerm;
  if (Code == Opcode::Or || Code == Opcode::Xor)
    return Left->Ones & Right->Ones ? NoTerm : Integers.add(A, B);
  unsigned Width = G.width(A);
  std::optional<uint64_t> By = G.asConstant(B);
  if (By && Code == Opcode::And && !(*By & ~Left->Room))
    return lowPart(*Left, Width, [&](uint64_t Mask) { return Mask & *By; });
  if (!By || Code != Opcode::Shr || *By >= Width ||
      G.asConstant(Left->High) != 0)
    return NoTerm;
  return lowPart(*Left, Width, [&](uint64_t Mask) -> uint64_t {
    return Signed ? SignExtend64(Mask, Width) >> *By : Mask >> *By;
  });
}

TermId ThreadBits::resize(TermId A, unsigned Width, bool Signed) {
  if (!hasThreadBit(G, A) || Width > 64 || Width == 1)
    return NoTerm;
  if (G[A].Name == ThreadBit)
    return G.apply(ThreadBit, Width, G[A].Args);
  // A narrower sum is the sum of its narrower terms.
  std::optional<Split> Parts = Width > G.width(A) ? split(A) : std::nullopt;
  if (!Parts)
    return NoTerm;
  return Integers.add(Integers.resize(Parts->High, Width, Signed),
                      lowPart(*Parts, Width, [&](uint64_t Mask) -> uint64_t {
                        return Signed ? SignExtend64(Mask, G.width(A)) : Mask;
                      }));
}

TermId ThreadBits::signOf(TermId A) {
  std::optional<Split> Parts = hasThreadBit(G, A) ? split(A) : std::nullopt;
  uint64_t Sign = Parts ? uint64_t(1) << (G.width(A) - 1) : 0;
  return Parts && !(Parts->Ones & Parts->Room & Sign) ? Parts->High : A;
}

} // namespace fpin

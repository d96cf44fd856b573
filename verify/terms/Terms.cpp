#include "verify/terms/Terms.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace fpin {

/// The `Value` of a symmetric Apply.
constexpr uint64_t SymmetricMark = 1;

bool TermGraph::isWellFormed(const Term &T) const {
  if (any_of(T.Args,
             [&](TermId Arg) { return Arg == NoTerm || Arg >= size(); }))
    return false;
  if (isSymmetric(T) && T.Args[0] > T.Args[1])
    return false;
  auto AllAsWide = [&](ArrayRef<TermId> Args) {
    return all_of(Args, [&](TermId Arg) { return width(Arg) == T.Width; });
  };
  size_t Count = T.Args.size();
  switch (T.Kind) {
  case Op::Constant:
    return !Count && T.Width > 1 && T.Width <= 64 && isUIntN(T.Width, T.Value);
  case Op::Apply:
    return !T.Name.empty();
  case Op::Carried:
    return !Count;
  case Op::Predicate:
    return !Count && T.Width == 1;
  case Op::Select:
    return Count == 3 && Terms[T.Args[0]].Kind == Op::Predicate &&
           AllAsWide(ArrayRef(T.Args).drop_front());
  case Op::Linear:
    return Count && Count % 2 == 0 && AllAsWide(T.Args);
  case Op::Extract:
    return Count == 1 && T.Value + T.Width <= width(T.Args[0]);
  case Op::Concat:
    return Count > 1;
  case Op::Negate:
  case Op::Flush:
  case Op::Pooled:
  case Op::InThread:
    return Count == 1 && AllAsWide(T.Args);
  case Op::Add:
  case Op::Multiply:
    return Count == 2 && AllAsWide(T.Args);
  case Op::Fma:
    return Count == 3 && AllAsWide(T.Args);
  case Op::Load:
    return Count == 2 && T.Width && !width(T.Args[0]) && width(T.Args[1]);
  case Op::Store:
    return Count == 3 && !T.Width && !width(T.Args[0]) && width(T.Args[1]) &&
           width(T.Args[2]);
  case Op::Effect:
    return Count && !T.Width && !width(T.Args[0]);
  case Op::Threads:
    return Count == 1 && Terms[T.Args[0]].Kind == Op::Predicate;
  case Op::ByThread:
    return Count && AllAsWide(T.Args);
  }
  llvm_unreachable("not a kind of term");
}

SmallVector<TermId> TermGraph::partsOf(TermId Id) const {
  if (Terms[Id].Kind == Op::Predicate)
    return SmallVector<TermId>(Conditions.atomsOf(condition(Id)).getArrayRef());
  return {Terms[Id].Args.begin(), Terms[Id].Args.end()};
}

TermId TermGraph::intern(Term T) {
  unsigned Hash = hash_combine(T.Kind, T.Width, T.Value, T.Name,
                               hash_combine_range(T.Args));
  if (TermId Known = Numbers.lookup({&T, Hash}))
    return Known;
  assert(isWellFormed(T) && "a malformed term");
  if (!T.Name.empty())
    T.Name = Names.insert(T.Name).first->getKey();
  Terms.push_back(std::move(T));
  return Numbers[{&Terms.back(), Hash}] = Terms.size() - 1;
}

bool TermGraph::isSymmetric(const Term &T) {
  return T.Kind == Op::Add || T.Kind == Op::Multiply || T.Kind == Op::Fma ||
         (T.Kind == Op::Apply && T.Value == SymmetricMark);
}

TermId TermGraph::make(Term T) {
  if (isSymmetric(T) && T.Args[0] > T.Args[1])
    std::swap(T.Args[0], T.Args[1]);
  TermId Id = intern(std::move(T));
  if (width(Id) != 1)
    return Id;
  auto It = Assumed.find(Id);
  return It == Assumed.end() ? predicate(Conditions.variable(Id))
                             : constant(1, It->second);
}

TermId TermGraph::constant(unsigned Width, uint64_t Bits) {
  if (Width == 1)
    return predicate(Bits ? Always : Never);
  if (Width > 64)
    return concat({constant(64, Bits), constant(Width - 64, 0)});
  return make({Op::Constant, Width, Bits & maskTrailingOnes<uint64_t>(Width)});
}

std::optional<uint64_t> TermGraph::asConstant(TermId Id) const {
  if (Id == NoTerm || Terms[Id].Kind != Op::Constant)
    return std::nullopt;
  return Terms[Id].Value;
}

bool TermGraph::choosesConstants(TermId Id, unsigned Depth) const {
  constexpr unsigned MaxDepth = 3;
  const Term &T = Terms[Id];
  return T.Kind == Op::Constant || (T.Kind == Op::Select && Depth < MaxDepth &&
                                    choosesConstants(T.Args[1], Depth + 1) &&
                                    choosesConstants(T.Args[2], Depth + 1));
}

TermId TermGraph::apply(StringRef Name, unsigned Width, ArrayRef<TermId> Args) {
  return make({Op::Apply, Width, 0, SmallVector<TermId, 3>(Args), Name});
}

TermId TermGraph::applySymmetric(StringRef Name, unsigned Width, TermId A,
                                 TermId B) {
  return make({Op::Apply, Width, SymmetricMark, {A, B}, Name});
}

TermId TermGraph::unknown(unsigned Width, ArrayRef<TermId> Args) {
  return make({Op::Apply, Width, SymmetricMark + size(),
               SmallVector<TermId, 3>(Args), "unknown"});
}

TermId TermGraph::predicate(Condition C) {
  return intern({Op::Predicate, 1, C});
}

TermId TermGraph::select(Condition If, TermId Then, TermId Else) {
  assert(width(Then) == width(Else) && "the arms have one width");
  if (If == Always || Then == Else)
    return Then;
  if (If == Never)
    return Else;
  if (width(Then) == 1)
    return predicate(Conditions.choose(If, condition(Then), condition(Else)));
  if (Conditions.holdsByDefault(If))
    return select(Conditions.negate(If), Else, Then);
  // Nested branches and one select on both conditions are the same thing.
  for (bool Side : {true, false}) {
    const Term &Inner = Terms[Side ? Then : Else];
    TermId Other = Side ? Else : Then;
    if (Inner.Kind != Op::Select ||
        (Inner.Args[1] != Other && Inner.Args[2] != Other))
      continue;
    bool OtherIsElse = Inner.Args[2] == Other;
    Condition Test = condition(Inner.Args[0]);
    return select(Conditions.both(Side ? If : Conditions.negate(If),
                                  OtherIsElse ? Test : Conditions.negate(Test)),
                  Inner.Args[OtherIsElse ? 1 : 2], Other);
  }
  return make({Op::Select, width(Then), 0, {predicate(If), Then, Else}});
}

TermId TermGraph::extract(TermId Id, unsigned Low, unsigned Width) {
  const Term &T = Terms[Id];
  assert(Width && Low + Width <= T.Width && "the bits lie inside the term");
  if (Low == 0 && Width == T.Width)
    return Id;
  if (T.Kind == Op::Constant)
    return constant(Width, T.Value >> Low);
  if (T.Kind == Op::Extract)
    return extract(T.Args[0], Low + T.Value, Width);
  if (T.Kind == Op::Apply && T.Name == "sext" &&
      Low + Width <= width(T.Args[0]))
    return extract(T.Args[0], Low, Width);
  unsigned Start = 0;
  for (TermId Part : T.Kind == Op::Concat ? T.Args : ArrayRef<TermId>()) {
    if (Start <= Low && Low + Width <= Start + width(Part))
      return extract(Part, Low - Start, Width);
    Start += width(Part);
  }
  return make({Op::Extract, Width, Low, {Id}});
}

TermId TermGraph::concat(ArrayRef<TermId> Parts) {
  Term Whole{Op::Concat};
  for (TermId Part : Parts) {
    Whole.Width += width(Part);
    if (Whole.Args.empty()) {
      Whole.Args.push_back(Part);
      continue;
    }
    const Term &Low = Terms[Whole.Args.back()], &High = Terms[Part];
    unsigned Joined = Low.Width + High.Width;
    if (Low.Kind == Op::Constant && High.Kind == Op::Constant && Joined <= 64)
      Whole.Args.back() = constant(Joined, Low.Value | High.Value << Low.Width);
    else if (Low.Kind == Op::Extract && High.Kind == Op::Extract &&
             Low.Args == High.Args && High.Value == Low.Value + Low.Width)
      Whole.Args.back() = extract(Low.Args[0], Low.Value, Joined);
    else
      Whole.Args.push_back(Part);
  }
  return Whole.Args.size() == 1 ? Whole.Args[0] : make(std::move(Whole));
}

} // namespace fpin

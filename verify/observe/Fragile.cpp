#include "verify/observe/Fragile.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace fpin {
namespace {

class FragilityFinder {
public:
  FragilityFinder(const TermGraph &G, const SumTrace &T) : G(G) {
    for (const Trace::Loop &Loop : T.Loops)
      for (const Trace::Carried &V : Loop.Variables)
        Carried[V.Symbol] = &V;
    // ((s + y) - s) - y recovers what the first sum lost.
    for (const SumTrace::Sum &S : T.Sums)
      for (unsigned Side : {0, 1})
        if (TermId Term = bare(S.Operands[Side]),
            Rest = bare(S.Operands[1 - Side]);
            G[Rest].Kind == Op::Add)
          for (unsigned Inner : {0, 1})
            if (has(bare(G[Rest].Args[Inner]), Op::Add, Term,
                    bare(G[Rest].Args[1 - Inner])))
              Compensated.insert(Term);
  }

  Fragility of(const SumTrace::Sum &S) const {
    if (!S.FusedOperand || S.Indifferent)
      return Fragility::None;
    TermId Fused = S.Operands[*S.FusedOperand],
           Other = S.Operands[1 - *S.FusedOperand];
    if (isNegative(Fused) != isNegative(Other) &&
        mayEqual(bare(Fused), bare(Other)))
      return Fragility::OwnCopy;
    bool IsTerm = any_of(Compensated, [&](TermId Term) {
      return Term == bare(Fused) ||
             has(Term, Op::Add, bare(Fused), bare(Other));
    });
    return IsTerm ? Fragility::Compensated : Fragility::None;
  }

private:
  TermId bare(TermId Id) const {
    while (G[Id].Kind == Op::Negate || G[Id].Kind == Op::Flush)
      Id = G[Id].Args[0];
    return Id;
  }

  bool isNegative(TermId Id) const {
    bool Negative = false;
    for (; Id != bare(Id); Id = G[Id].Args[0])
      Negative ^= G[Id].Kind == Op::Negate;
    return Negative;
  }

  /// Whether it is that operation on \p A and \p B, whatever their signs.
  bool has(TermId Id, Op Kind, TermId A, TermId B) const {
    return G[Id].Kind == Kind &&
           std::minmax({bare(G[Id].Args[0]), bare(G[Id].Args[1])}) ==
               std::minmax({A, B});
  }

  /// Whether \p Chosen is \p Value, or a maximum or another choice that has it
  /// among its candidates.
  bool mayBe(TermId Chosen, TermId Value) const {
    SetVector<TermId> Reached;
    Reached.insert(Chosen);
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      const Term &Each = G[Reached[Next]];
      if (const Trace::Carried *V = Carried.lookup(Reached[Next]))
        Reached.insert_range(std::array{V->Initial, V->Next});
      else if (Each.Kind == Op::Select || Each.Kind == Op::Flush ||
               Each.Name.starts_with("max") || Each.Name.starts_with("shfl") ||
               Each.Name.starts_with("result"))
        Reached.insert_range(Each.Args);
    }
    return Reached.contains(Value);
  }

  bool mayEqual(TermId Product, TermId Other) const {
    if (mayBe(Other, Product))
      return true;
    if (G[Product].Kind != Op::Multiply || G[Other].Kind != Op::Multiply)
      return false;
    for (unsigned Ours : {0, 1})
      for (unsigned Theirs : {0, 1})
        if (G[Product].Args[Ours] == G[Other].Args[Theirs])
          if (TermId A = G[Product].Args[1 - Ours],
              B = G[Other].Args[1 - Theirs];
              mayBe(A, B) || mayBe(B, A))
            return true;
    return false;
  }

  const TermGraph &G;
  DenseMap<TermId, const Trace::Carried *> Carried;
  std::set<TermId> Compensated;
};

} // namespace

std::vector<Fragility> fragilityOf(const TermGraph &G, const SumTrace &T) {
  FragilityFinder Sums(G, T);
  std::vector<Fragility> Found;
  Found.reserve(T.Sums.size());
  for (const SumTrace::Sum &S : T.Sums)
    Found.push_back(Sums.of(S));
  return Found;
}

} // namespace fpin

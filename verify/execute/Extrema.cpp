#include "verify/execute/Extrema.h"
#include "verify/terms/FloatTerms.h"

using namespace llvm;

namespace fpin {
namespace {

/// The nest is a radix tree of its operands' numbers, which has one shape for
/// one set, and takes another operand at the cost of its depth.
class Nest {
public:
  Nest(TermGraph &G, TermId Like) : G(G), Step(G[Like]) {}

  TermId unite(TermId A, TermId B) {
    Node X = nodeOf(A), Y = nodeOf(B);
    if (X.Level < Y.Level)
      std::swap(X, Y);
    if (X.Id == Y.Id)
      return X.Id;
    if (bit_width(X.Member ^ Y.Member) > X.Level)
      return join(X.Id, Y.Id);
    if (X.Level == Y.Level)
      return join(unite(X.Halves[0], Y.Halves[0]),
                  unite(X.Halves[1], Y.Halves[1]));
    unsigned Side = Y.Member >> (X.Level - 1) & 1;
    return join(unite(X.Halves[Side], Y.Id), X.Halves[!Side]);
  }

  TermId join(TermId A, TermId B) {
    Step.Args = {std::min(A, B), std::max(A, B)};
    return G.make(Step);
  }

private:
  struct Node {
    TermId Id, Member;
    /// Its members agree on all bits from this one up.
    int Level = 0;
    std::array<TermId, 2> Halves = {};
  };

  TermId memberOf(TermId Id) const {
    while (G[Id].Name == Step.Name)
      Id = G[Id].Args[0];
    return Id;
  }

  Node nodeOf(TermId Id) const {
    TermId First = memberOf(Id);
    TermId Second = First == Id ? Id : memberOf(G[Id].Args[1]);
    if (First == Second)
      return {First, First};
    bool IsTurned = First > Second;
    return {Id,
            First,
            bit_width(First ^ Second),
            {G[Id].Args[IsTurned], G[Id].Args[!IsTurned]}};
  }

  TermGraph &G;
  Term Step;
};

} // namespace

TermId asSetOfOperands(TermGraph &G, TermId Extremum) {
  const Term &T = G[Extremum];
  if (!is_contained({"max", "min"}, T.Name.split('.').first) ||
      T.Args.size() != 2 || !floatModeOf(T))
    return Extremum;
  StringRef Name = T.Name;
  Nest Own(G, Extremum);
  TermId All = Own.unite(T.Args[0], T.Args[1]);
  // Of one operand, it still flushes that, and quiets a NaN.
  return G[All].Name == Name ? All : Own.join(All, All);
}

} // namespace fpin

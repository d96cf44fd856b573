#include "verify/prover/TripCounts.h"
#include "verify/terms/IntegerTerms.h"

using namespace llvm;

namespace fpin {

bool isFromBefore(const TermGraph &G, TermId Id, size_t Number,
                  DenseSet<TermId> &Known) {
  for (std::vector Work{Id}; !Work.empty();) {
    TermId Next = Work.back();
    Work.pop_back();
    if (G[Next].Kind == Op::Carried && Hi_32(G[Next].Value) >= Number) {
      Known.clear();
      return false;
    }
    if (Known.insert(Next).second)
      append_range(Work, G.partsOf(Next));
  }
  return true;
}

/// Whether \p First is below \p Bound whenever the loop is entered.
static bool startsBelow(TermGraph &G, const Trace::Loop &Loop, TermId First,
                        TermId Bound, bool Signed) {
  IntegerTerms Integers(G);
  auto IsImplied = [&](Condition C) {
    return G.Conditions.both(Loop.Entered, C) == Loop.Entered;
  };
  return IsImplied(Integers.less(First, Bound, Signed)) ||
         (!Signed && G.asConstant(First) == 0 &&
          IsImplied(G.Conditions.negate(Integers.equal(Bound, First))));
}

std::optional<TermId> tripCountOf(TermGraph &G, const Trace::Loop &Trial,
                                  size_t Number) {
  if (Trial.Repeats <= Always)
    return std::nullopt;
  TermId Atom = G.Conditions.rootOf(Trial.Repeats).Atom;
  const Term &Test = G[Atom];
  Condition Holds = G.Conditions.variable(Atom);
  bool IsOrder = Trial.Repeats == Holds &&
                 (Test.Name == "lt.s" || Test.Name == "lt.u"),
       IsEquality =
           Test.Name == "eq" && Trial.Repeats == G.Conditions.negate(Holds);
  if ((!IsOrder && !IsEquality) || G.width(Test.Args[0]) != 32)
    return std::nullopt;

  IntegerTerms Integers(G);
  DenseSet<TermId> Invariant;
  TermId Gap = Integers.subtract(Test.Args[0], Test.Args[1]);
  for (const Trace::Carried &V : Trial.Variables) {
    std::optional<int64_t> Step = Integers.distance(V.Symbol, V.Next);
    if (G.width(V.Symbol) != 32 || !Step || (*Step != 1 && *Step != -1))
      continue;
    if (IsOrder && Step == 1 && Test.Args[0] == V.Next &&
        isFromBefore(G, Test.Args[1], Number, Invariant) &&
        startsBelow(G, Trial, V.Initial, Test.Args[1], Test.Name == "lt.s"))
      return Integers.subtract(Test.Args[1], V.Initial);
    // The last pass leaves the counter at the one value that closes the gap.
    for (TermId Last :
         {Integers.subtract(V.Next, Gap), Integers.add(V.Next, Gap)})
      if (IsEquality && isFromBefore(G, Last, Number, Invariant))
        return Step == 1 ? Integers.subtract(Last, V.Initial)
                         : Integers.subtract(V.Initial, Last);
  }
  return std::nullopt;
}

} // namespace fpin

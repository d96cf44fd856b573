#include "verify/terms/Ranges.h"
#include "verify/terms/IntegerTerms.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace fpin {
namespace {

/// An atom that compares `Base + Offset` with `Bound`.
struct Test {
  TermId Atom, Base;
  APInt Offset, Bound;
};

std::optional<Test> testOf(TermGraph &G, TermId Atom) {
  if (G[Atom].Kind != Op::Apply ||
      !is_contained({"eq", "lt.s", "lt.u"}, G[Atom].Name))
    return std::nullopt;
  TermId Left = G[Atom].Args[0], Right = G[Atom].Args[1];
  if (G[Atom].Name == "eq" && G.asConstant(Left))
    std::swap(Left, Right);
  std::optional<uint64_t> Bound = G.asConstant(Right);
  unsigned Width = G.width(Left);
  if (!Bound || Width > 64)
    return std::nullopt;
  uint64_t Offset = G[Left].Kind == Op::Linear ? G[Left].Value : 0;
  return Test{Atom, IntegerTerms(G).offset(Left, -Offset), APInt(Width, Offset),
              APInt(Width, *Bound)};
}

bool holds(const TermGraph &G, const Test &T, const APInt &Base) {
  APInt Value = Base + T.Offset;
  StringRef Relation = G[T.Atom].Name;
  return Relation == "eq"     ? Value == T.Bound
         : Relation == "lt.s" ? Value.slt(T.Bound)
                              : Value.ult(T.Bound);
}

/// All the ways in which \p Tests of one base can end. As the base goes round,
/// a test changes only at its bound, just past it, or where the order wraps.
Condition outcomesOf(TermGraph &G, ArrayRef<Test> Tests) {
  Bdd &Logic = G.Conditions;
  unsigned Width = Tests[0].Bound.getBitWidth();
  Condition Any = Never;
  for (const Test &Changing : Tests)
    for (const APInt &Value :
         {Changing.Bound, Changing.Bound + 1, APInt::getZero(Width),
          APInt::getSignedMinValue(Width)}) {
      Condition All = Always;
      for (const Test &T : Tests) {
        Condition Atom = Logic.variable(T.Atom);
        All = Logic.both(All, holds(G, T, Value - Changing.Offset)
                                  ? Atom
                                  : Logic.negate(Atom));
      }
      Any = Logic.either(Any, All);
    }
  return Any;
}

} // namespace

bool isImpossible(TermGraph &G, Condition Case) {
  MapVector<TermId, std::vector<Test>> ByBase;
  for (TermId Atom : G.Conditions.atomsOf(Case))
    if (std::optional<Test> T = testOf(G, Atom))
      ByBase[T->Base].push_back(std::move(*T));
  constexpr size_t MaxTests = 32;
  for (ArrayRef<Test> Tests : make_second_range(ByBase))
    if (Case != Never && Tests.size() > 1 && Tests.size() <= MaxTests)
      Case = G.Conditions.both(Case, outcomesOf(G, Tests));
  return Case == Never;
}

} // namespace fpin

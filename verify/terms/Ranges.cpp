#include "verify/terms/Ranges.h"
#include "verify/terms/IntegerTerms.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/DenseSet.h"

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

/// Seeks a way through a condition on which the tests of each base can all end
/// as that way needs. Out of steps, it says that there may be one.
class PathSearch {
public:
  PathSearch(TermGraph &G, const DenseSet<TermId> &Bases)
      : G(G), Bases(Bases) {}

  /// \p Seen holds the conditions that have no way under the same tests.
  bool mayHold(Condition Case, DenseSet<Condition> &Seen) {
    if (Case == Never || (Case != Always && !Seen.insert(Case).second))
      return false;
    if (Case == Always || ++Steps > MaxSteps)
      return true;
    Bdd::Node Root = G.Conditions.rootOf(Case);
    std::optional<Test> Own = testOf(G, Root.Atom);
    if (!Own || !Bases.contains(Own->Base))
      return mayHold(Root.Low, Seen) || mayHold(Root.High, Seen);
    for (auto [Outcome, Rest] :
         {std::pair{false, Root.Low}, {true, Root.High}}) {
      if (Rest == Never)
        continue;
      Path.emplace_back(*Own, Outcome);
      DenseSet<Condition> Further;
      if (hasValue(Own->Base) && mayHold(Rest, Further))
        return true;
      Path.pop_back();
    }
    return false;
  }

private:
  /// As the base goes round, a test changes only at its bound, just past it, or
  /// where the order wraps.
  bool hasValue(TermId Base) const {
    // The latest test is the likeliest to give a value, and to refuse one.
    auto Tests = make_filter_range(reverse(Path), [&](const auto &Each) {
      return Each.first.Base == Base;
    });
    for (const Test &Changing : make_first_range(Tests))
      for (unsigned Width = Changing.Bound.getBitWidth();
           const APInt &Value :
           {Changing.Bound, Changing.Bound + 1, APInt::getZero(Width),
            APInt::getSignedMinValue(Width)})
        if (all_of(Tests, [&](const auto &Each) {
              return holds(G, Each.first, Value - Changing.Offset) ==
                     Each.second;
            }))
          return true;
    return false;
  }

  static constexpr unsigned MaxSteps = 500;
  TermGraph &G;
  const DenseSet<TermId> &Bases;
  std::vector<std::pair<Test, bool>> Path;
  unsigned Steps = 0;
};

} // namespace

bool isImpossible(TermGraph &G, Condition Case, ArrayRef<TermId> Atoms) {
  DenseSet<TermId> Bases;
  for (TermId Atom : Atoms)
    if (std::optional<Test> Own = testOf(G, Atom))
      Bases.insert(Own->Base);
  DenseSet<Condition> Seen;
  return Case == Never ||
         (!Bases.empty() && !PathSearch(G, Bases).mayHold(Case, Seen));
}

} // namespace fpin

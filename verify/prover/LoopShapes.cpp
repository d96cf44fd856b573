#include "verify/prover/LoopShapes.h"

using namespace llvm;

namespace fpin {

/// Such a term has one value in all threads, for the whole launch.
static bool isOfParameters(const TermGraph &G, TermId Id, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 6;
  const Term &T = G[Id];
  if (T.Kind == Op::Load)
    return T.Name == "param" && G[T.Args[0]].Args.empty() &&
           G[T.Args[0]].Kind == Op::Apply &&
           isOfParameters(G, T.Args[1], Depth + 1);
  bool IsPure =
      T.Kind == Op::Apply
          ? is_contained({"parameter", "eq", "lt.s", "lt.u", "and.u", "sext"},
                         T.Name)
          : is_contained({Op::Constant, Op::Linear, Op::Extract, Op::Concat},
                         T.Kind);
  return IsPure && Depth < MaxDepth &&
         all_of(
             T.Args,
             [&](TermId Arg) { return isOfParameters(G, Arg, Depth + 1); });
}

std::optional<TermId> findSwitch(TracedPair &Pair) {
  Bdd &Logic = Pair.Graph.Conditions;
  for (const Trace &Side : Pair.Sides) {
    auto HasLoopOnlyIf = [&](Condition C) {
      return any_of(Side.Loops, [&](const Trace::Loop &Each) {
        return Logic.both(Each.Entered, C) == Each.Entered;
      });
    };
    for (const Trace::Loop &Each : Side.Loops)
      for (TermId Atom : Logic.atomsOf(Each.Entered))
        if (Condition Holds = Logic.variable(Atom);
            isOfParameters(Pair.Graph, Atom) && HasLoopOnlyIf(Holds) &&
            HasLoopOnlyIf(Logic.negate(Holds)))
          return Atom;
  }
  return std::nullopt;
}

TermId copyInto(TermGraph &To, const TermGraph &From, TermId Id) {
  Term Copy = From[Id];
  for (TermId &Arg : Copy.Args)
    Arg = copyInto(To, From, Arg);
  return To.make(std::move(Copy));
}

size_t countMatchingLoops(TracedPair &Pair) {
  size_t Count = 0;
  for (auto [A, B] : zip(Pair.Sides[0].Loops, Pair.Sides[1].Loops)) {
    if (!Pair.Terms.agree(A.Entered, B.Entered, Always) ||
        !Pair.Terms.agree(A.Repeats, B.Repeats, A.Entered))
      break;
    ++Count;
  }
  return Count;
}

std::vector<Regrouping>
suggestGroupings(TracedPair &Pair, std::array<const ControlFlow *, 2> Flows) {
  size_t First = countMatchingLoops(Pair);
  std::array<unsigned, 2> Headers{}, Sizes{};
  for (unsigned Side : {0, 1}) {
    ArrayRef<Trace::Loop> Loops = Pair.Sides[Side].Loops;
    if (First >= Loops.size() || Loops[First].Variables.empty())
      return {};
    Headers[Side] = Loops[First].Variables[0].Key.Header;
    ArrayRef<ControlFlow::Block> Blocks = Flows[Side]->Blocks;
    for (unsigned Each : Blocks[Headers[Side]].LoopBlocks.set_bits())
      Sizes[Side] += Blocks[Each].End - Blocks[Each].Begin;
  }
  unsigned Rolled = Sizes[1] < Sizes[0];
  // The passes of a group share their counters, and so are smaller.
  std::vector<Grouping> Ways{{2, false}, {4, true}, {4, false}, {8, true}};
  if (Sizes[1 - Rolled] > 2 * Sizes[Rolled])
    std::ranges::rotate(Ways, Ways.begin() + 1);
  std::vector<Regrouping> All;
  for (Grouping Each : Ways)
    if (Each.Size * Sizes[Rolled] < 4 * Sizes[1 - Rolled])
      All.push_back({Rolled, Headers[Rolled], Each});
  return All;
}

} // namespace fpin

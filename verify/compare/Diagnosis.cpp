// The loops' conditions are followed first, then the effects in their order. A
// pair of terms that is met again counts as equal. So the walk passes through a
// loop's variables, which the proof had to tell apart, to what made them
// differ.
#include "verify/compare/Diagnosis.h"
#include "verify/compare/Likeness.h"
#include "verify/prover/TermPrinter.h"

using namespace llvm;

namespace fpin {
namespace {

/// Of the old version, and of the new.
using TermPair = std::array<TermId, 2>;

/// What a difference at or below a pair of terms would be reported as.
struct Blame {
  Mismatch::KindType Kind;
  /// Such as "a load's address".
  std::string What;
  TermPair Shown;
  std::array<std::optional<unsigned>, 2> Instructions;
};

struct Question {
  TermPair Terms;
  Blame Context;
};

Cause causeOfMismatch(Mismatch::KindType Kind) {
  return std::array{Cause::AddressMismatch,   Cause::GuardMismatch,
                    Cause::LoopCountMismatch, Cause::FloatingMismatch,
                    Cause::ValueMismatch,     Cause::EffectMismatch}[Kind];
}

std::string describeEffect(const ptx::Instruction &I) {
  if (I.is(Opcode::St))
    return "a store";
  if (I.is(OpcodeFacts::Barrier))
    return "a barrier";
  if (I.is(OpcodeFacts::Atomic))
    return "an atomic";
  if (I.is(Opcode::Call))
    return "a call";
  return ("an instruction `" + factsOf(I.Code).Spelling + "`").str();
}

class Descent {
public:
  Descent(const Subject &Old, const Subject &New, TracedPair &Failed)
      : Functions{&Old.Function, &New.Function}, G(Failed.Graph),
        Prover(Failed.Terms), Traces(Failed.Sides), Looks(G) {
    Prover.allowMoreQuestions(MaxSteps);
    for (unsigned Side : {0, 1})
      for (auto [Value, Instruction] : Traces[Side].Writes)
        if (!G.asConstant(Value))
          Origins[Side].try_emplace(Value, Instruction);
  }

  Diagnosis run() {
    Found.IsComplete = true;
    // Below loops that do not pair, no term has a counterpart.
    if (followLoops())
      followEffects();
    else
      Found.IsComplete = false;
    if (!Found.First && Reordered)
      report(*Reordered,
             "a load comes at another point among the stores and barriers");
    return std::move(Found);
  }

private:
  /// Returns whether each loop has a counterpart that runs as often.
  bool followLoops() {
    ArrayRef<Trace::Loop> Old = Traces[0].Loops, New = Traces[1].Loops;
    if (Old.size() != New.size()) {
      size_t At = 0;
      while (At < std::min(Old.size(), New.size()) &&
             Old[At].Repeats == New[At].Repeats)
        ++At;
      Blame Odd{Mismatch::LoopCount};
      for (unsigned Side : {0, 1})
        if (ArrayRef<Trace::Loop> Own = Traces[Side].Loops; At < Own.size()) {
          Odd.Shown[Side] = G.predicate(Own[At].Repeats);
          Odd.Instructions[Side] = Own[At].Latch;
        }
      report(Odd, "");
      Found.First->Why = otherLoopShape(Old.size(), New.size());
      return false;
    }
    for (auto [A, B] : zip(Old, New)) {
      TermPair Entered{G.predicate(A.Entered), G.predicate(B.Entered)},
          Repeats{G.predicate(A.Repeats), G.predicate(B.Repeats)};
      follow({Repeats,
              {Mismatch::LoopCount,
               "a loop's count",
               Repeats,
               {A.Latch, B.Latch}}},
             A.Entered);
      follow({Entered,
              {Mismatch::Guard,
               "the condition under which a loop runs",
               Entered,
               {A.Latch, B.Latch}}},
             Always);
      if (Found.First && Found.First->Sides.Kind == Mismatch::LoopCount)
        return false;
    }
    return true;
  }

  void followEffects() {
    std::array Left{unmatchedEffects(0), unmatchedEffects(1)};
    if (reportOddEffect())
      return;
    for (auto [At, Old] : enumerate(Left[0])) {
      if (Found.Floating || Steps > MaxSteps) {
        Found.IsComplete = false;
        return;
      }
      // Stores to different places may come in any order.
      constexpr size_t MaxCandidates = 16;
      auto Rest =
          MutableArrayRef(Left[1]).drop_front(At).take_front(MaxCandidates);
      auto Score = [&, Old = Old](const Trace::Action *New) {
        const Term &A = G[Old->What], &B = G[New->What];
        return !haveSameHead(A, B) ? -1
               : A.Args.empty()    ? 0
                                   : Looks.of(A.Args[0], B.Args[0]);
      };
      auto *Best = max_element(
          Rest, [&](auto *X, auto *Y) { return Score(X) < Score(Y); });
      std::rotate(Rest.begin(), Best, Best + 1);
      followEffect(*Old, *Rest.front());
    }
  }

  /// Those that the other version does not have with the very same terms.
  std::vector<const Trace::Action *> unmatchedEffects(unsigned Side) const {
    DenseMap<std::pair<TermId, Condition>, int> Count;
    for (const Trace::Action &A : Traces[1 - Side].Actions)
      ++Count[{A.What, A.When}];
    std::vector<const Trace::Action *> Left;
    for (const Trace::Action &A : Traces[Side].Actions)
      if (--Count[{A.What, A.When}] < 0)
        Left.push_back(&A);
    return Left;
  }

  /// Reports an effect of a kind that one version has more of. It comes before
  /// all else, since a missing barrier also changes every load after it.
  bool reportOddEffect() {
    StringMap<int> Surplus;
    for (unsigned Side : {0, 1})
      for (const Trace::Action &A : Traces[Side].Actions)
        Surplus[G[A.What].Name] += Side ? -1 : 1;
    for (unsigned Side : {0, 1})
      for (const Trace::Action *A : unmatchedEffects(Side))
        if (Surplus[G[A->What].Name] * (Side ? -1 : 1) > 0) {
          Blame Odd{Mismatch::Effect};
          Odd.Shown[Side] = termOf(*A);
          Odd.Instructions[Side] = A->Instruction;
          report(Odd,
                 describeEffect(Functions[Side]->Instructions[A->Instruction]) +
                     " of the " + (Side ? "new" : "old") +
                     " version has no match");
          Found.IsComplete = false;
          return true;
        }
    return false;
  }

  bool isStore(const Trace::Action &A) const {
    return stateSpaceNamed(G[A.What].Name) != StateSpace::Generic ||
           G[A.What].Name == spellingOf(StateSpace::Generic);
  }

  TermId termOf(const Trace::Action &A) {
    const Term &T = G[A.What];
    return isStore(A) ? G.apply(("store." + T.Name).str(), 0, T.Args) : A.What;
  }

  void followEffect(const Trace::Action &Old, const Trace::Action &New) {
    std::string Name =
        describeEffect(Functions[1]->Instructions[New.Instruction]);
    auto Follow = [&](Mismatch::KindType Kind, std::string What, TermPair Terms,
                      Condition Given) {
      follow(
          {Terms,
           {Kind, std::move(What), Terms, {Old.Instruction, New.Instruction}}},
          Given);
    };
    Follow(Mismatch::Guard, "the condition of " + Name,
           {G.predicate(Old.When), G.predicate(New.When)}, Always);
    const Term &A = G[Old.What], &B = G[New.What];
    if (!haveSameHead(A, B)) {
      Follow(Mismatch::Effect, Name, {termOf(Old), termOf(New)}, Old.When);
    } else if (isStore(Old)) {
      Follow(Mismatch::Address, "a store's address", {A.Args[0], B.Args[0]},
             Old.When);
      Follow(Mismatch::Value, "a stored value", {A.Args[1], B.Args[1]},
             Old.When);
    } else {
      Follow(Mismatch::Value, "an operand of " + Name, {Old.What, New.What},
             Old.When);
    }
  }

  /// Depth first, with a stack of its own: a chain of sums can be very long.
  void follow(Question Root, Condition Given) {
    Work = {std::move(Root)};
    while (!Work.empty() && !Found.Floating) {
      if (++Steps > MaxSteps) {
        Found.IsComplete = false;
        return;
      }
      Question Q = std::move(Work.back());
      Work.pop_back();
      auto [A, B] = Q.Terms;
      if (A == B || !Met.insert({A, B}).second || Prover.equal(A, B, Given))
        continue;
      size_t Before = Work.size();
      open({Prover.resolve(A, Given), Prover.resolve(B, Given)},
           std::move(Q.Context));
      std::reverse(Work.begin() + Before, Work.end());
    }
  }

  /// Reports the pair, or asks about its operands.
  void open(TermPair Terms, Blame Context) {
    const Term &A = G[Terms[0]], &B = G[Terms[1]];
    if (A.Kind == Op::Load && B.Kind == Op::Load)
      return openLoads(Terms, Context);
    if (!haveSameHead(A, B))
      return part(Terms, Context);
    if (isFloatOperation(A))
      Context =
          at(Terms, Mismatch::FloatingValue, "a floating operation", Context);
    switch (A.Kind) {
    case Op::Carried:
      return openVariables(Terms, Context);
    case Op::Predicate:
      return openConditions(Terms, Context);
    case Op::Linear:
      return openSums(Terms, Context);
    case Op::Select: {
      TermPair Tests{A.Args[0], B.Args[0]};
      bool Crossed = Tests[0] != Tests[1] &&
                     Looks.isCrossed(ArrayRef(A.Args).drop_front(),
                                     ArrayRef(B.Args).drop_front());
      Blame Guard = at(Terms, Mismatch::Guard, "a condition", Context);
      Guard.Shown = Tests;
      Work.push_back({Tests, Guard});
      Work.push_back({{A.Args[1], B.Args[1 + Crossed]}, Context});
      Work.push_back({{A.Args[2], B.Args[2 - Crossed]}, Context});
      return;
    }
    default:
      // The constants of integer arithmetic are no floating values.
      if (Context.Kind == Mismatch::FloatingValue && A.Kind == Op::Apply &&
          !isFloatOperation(A))
        Context = at(Terms, Mismatch::Value, "a value", Context);
      // The history before an effect is made of effects, which have their turn.
      bool Crossed =
          TermGraph::isSymmetric(A) && Looks.isCrossed(A.Args, B.Args);
      for (size_t I = A.Kind == Op::Effect || A.Kind == Op::Store;
           I < A.Args.size(); ++I)
        Work.push_back(
            {{A.Args[I], B.Args[Crossed && I < 2 ? 1 - I : I]}, Context});
    }
  }

  void openLoads(TermPair Terms, const Blame &Context) {
    const Term &A = G[Terms[0]], &B = G[Terms[1]];
    // Both versions load both, and the operation takes another of them.
    if (Context.Kind == Mismatch::FloatingValue &&
        Origins[1].contains(Terms[0]) && Origins[0].contains(Terms[1]))
      return report(Context);
    if (A.Name == spellingOf(StateSpace::Param) ||
        B.Name == spellingOf(StateSpace::Param))
      return report(blameFor(Terms, Context));
    if (!haveSameHead(A, B))
      report(at(Terms, Mismatch::Value, "the kind of a load", Context));
    else if (A.Args[0] != B.Args[0] && !Reordered)
      Reordered = at(Terms, Mismatch::Effect, "", Context);
    Work.push_back({{A.Args[1], B.Args[1]},
                    at(Terms, Mismatch::Address, "a load's address", Context)});
  }

  void openVariables(TermPair Terms, const Blame &Context) {
    const Trace::Carried *A = carriedBy(G, Traces[0].Loops, Terms[0]),
                         *B = carriedBy(G, Traces[1].Loops, Terms[1]);
    if (!A || !B || Hi_32(G[Terms[0]].Value) != Hi_32(G[Terms[1]].Value))
      return part(Terms, Context);
    Work.push_back({{A->Initial, B->Initial}, Context});
    Work.push_back({{A->Next, B->Next}, Context});
  }

  void openConditions(TermPair Terms, const Blame &Context) {
    SmallVector<TermId> Ours = G.partsOf(Terms[0]),
                        Theirs = G.partsOf(Terms[1]);
    if (!alignDiffering(Ours, Theirs))
      return part(Terms, Context);
    Condition Renamed =
        G.Conditions.substitute(G.condition(Terms[0]), [&](TermId Atom) {
          size_t At = find(Ours, Atom) - Ours.begin();
          return G.Conditions.variable(At < Ours.size() ? Theirs[At] : Atom);
        });
    if (Renamed != G.condition(Terms[1]))
      return part(Terms, Context);
    for (auto [A, B] : zip(Ours, Theirs))
      Work.push_back({{A, B}, Context});
  }

  void openSums(TermPair Terms, const Blame &Context) {
    std::array<SmallVector<TermId>, 2> Atoms;
    std::array<DenseMap<TermId, TermId>, 2> Scales;
    for (unsigned Side : {0, 1})
      for (ArrayRef<TermId> Rest = G[Terms[Side]].Args; !Rest.empty();
           Rest = Rest.drop_front(2)) {
        Atoms[Side].push_back(Rest[0]);
        Scales[Side][Rest[0]] = Rest[1];
      }
    for (auto [A, B] : zip(Atoms[0], Looks.aligned(Atoms[0], Atoms[1]))) {
      if (Scales[0][A] != Scales[1][B])
        return part(Terms, Context);
      Work.push_back({{A, B}, blameFor(Terms, Context)});
    }
  }

  /// Drops what both have. False unless as many, and some, are left of each.
  bool alignDiffering(SmallVector<TermId> &Ours, SmallVector<TermId> &Theirs) {
    DenseSet<TermId> Own(from_range, Ours), Other(from_range, Theirs);
    erase_if(Ours, [&](TermId Id) { return Other.contains(Id); });
    erase_if(Theirs, [&](TermId Id) { return Own.contains(Id); });
    Steps += Ours.size();
    if (Ours.empty() || Ours.size() != Theirs.size())
      return false;
    Theirs = Looks.aligned(Ours, Theirs);
    return true;
  }

  /// The two are different operations.
  void part(TermPair Terms, const Blame &Context) {
    bool Computes = any_of(Terms, [&](TermId Id) { return isFloating(Id); }),
         Hides = any_of(Terms, [&](TermId Id) { return mayHideOperation(Id); });
    if (Computes && !Hides)
      return report(
          at(Terms, Mismatch::FloatingValue, "a floating operation", Context));
    if (Context.Kind == Mismatch::FloatingValue &&
        all_of(Terms, [&](TermId Id) { return G.asConstant(Id).has_value(); }))
      return report(Context);
    // Whatever lies below stays unseen. An address rounds nothing.
    if (Context.Kind != Mismatch::Address)
      Found.IsComplete = false;
    if (Context.Kind >= Mismatch::FloatingValue &&
        (G[Terms[0]].Kind == Op::Select) != (G[Terms[1]].Kind == Op::Select))
      return report(at(Terms, Mismatch::Guard, "", Context),
                    "a value depends on a condition in only one version");
    report(blameFor(Terms, Context));
  }

  /// Whether it is a floating result, or bits of one.
  bool isFloating(TermId Id) const {
    const Term &T = G[Id];
    if (T.Kind == Op::Concat || T.Kind == Op::Extract || T.Name == "result")
      return any_of(T.Args,
                    [&](TermId Part) { return isFloatOperation(G[Part]); });
    return isFloatOperation(T);
  }

  /// It stands for a value that was computed in another pass, branch or thread.
  bool mayHideOperation(TermId Id) const {
    const Term &T = G[Id];
    if (T.Kind == Op::Load)
      return G[T.Args[0]].Name != "memory";
    if (T.Kind == Op::Negate || T.Kind == Op::Flush || T.Kind == Op::Extract)
      return mayHideOperation(T.Args[0]);
    if (T.Name == "result")
      return G[T.Args[0]].Kind == Op::Effect && !isFloatOperation(G[T.Args[0]]);
    return is_contained({Op::Carried, Op::Select, Op::InThread, Op::ByThread},
                        T.Kind);
  }

  /// An address or a condition is shown whole, and any other value by itself.
  Blame blameFor(TermPair Terms, const Blame &Context) const {
    if (Context.Kind != Mismatch::FloatingValue)
      return Context;
    Blame Own = at(Terms, Mismatch::Value, "an operand", Context);
    Own.Instructions = Context.Instructions;
    return Own;
  }

  Blame at(TermPair Terms, Mismatch::KindType Kind, StringRef What,
           const Blame &Outer) const {
    Blame Here{Kind, What.str(), Terms, Outer.Instructions};
    for (unsigned Side : {0, 1})
      if (auto It = Origins[Side].find(Terms[Side]); It != Origins[Side].end())
        Here.Instructions[Side] = It->second;
    return Here;
  }

  void report(const Blame &Where) {
    report(Where, Where.What + " is not the same");
  }

  void report(const Blame &Where, std::string Message) {
    bool IsFloating = Where.Kind == Mismatch::FloatingValue;
    if (Found.First && !IsFloating)
      return;
    auto Print = [&](unsigned Side) {
      return Mismatch::Side{Where.Shown[Side] ? printTerm(G, Where.Shown[Side],
                                                          Traces[Side].Loops)
                                              : ""};
    };
    Parting Made{{Where.Kind, Print(0), Print(1)},
                 {causeOfMismatch(Where.Kind), std::move(Message)},
                 Where.Instructions};
    if (!Found.First)
      Found.First = Made;
    if (IsFloating)
      Found.Floating = std::move(Made);
  }

  static constexpr size_t MaxSteps = 20'000;

  std::array<const ptx::Function *, 2> Functions;
  TermGraph &G;
  Equality &Prover;
  const std::array<Trace, 2> &Traces;
  Likeness Looks;
  /// For each version, the instruction that first computed a term.
  std::array<DenseMap<TermId, unsigned>, 2> Origins;
  std::vector<Question> Work;
  DenseSet<std::pair<TermId, TermId>> Met;
  size_t Steps = 0;
  /// Two loads that see different histories. That follows from almost any other
  /// difference, so it is reported only if there is none.
  std::optional<Blame> Reordered;
  Diagnosis Found;
};

} // namespace

Diagnosis diagnose(const Subject &Old, const Subject &New, TracedPair &Failed) {
  return Descent(Old, New, Failed).run();
}

} // namespace fpin

// The n-th loop of one function is paired with the n-th of the other. All the
// variables that a pair carries are first assumed equal; each round traces both
// functions under the assumption and splits the classes that it contradicts. A
// round that splits nothing is a proof by induction over the passes: equal at
// entry, equal again after a pass, and the same decision to repeat. Only that
// last round has to be trusted.
#include "verify/prover/Prover.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/Equality.h"
#include "verify/prover/Machine.h"
#include "verify/prover/Tracer.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

using Classes = std::map<CarriedKey, unsigned>;

std::string describe(const ptx::Instruction &I) {
  if (I.Opcode == "st")
    return "a store";
  if (I.Opcode == "bar" || I.Opcode == "barrier")
    return "a barrier";
  if (I.Opcode == "atom" || I.Opcode == "red")
    return "an atomic";
  return I.Opcode == "call" ? "a call" : "a " + I.Opcode.str() + " instruction";
}

class Attempt {
public:
  Attempt(const Subject &Old, const ControlFlow &OldFlow, const Subject &New,
          const ControlFlow &NewFlow, bool Unroll, bool InLockstep)
      : Subjects{&Old, &New}, Flows{&OldFlow, &NewFlow}, Unroll(Unroll),
        InLockstep(InLockstep) {}

  std::optional<Obstacle> run() {
    constexpr unsigned MaxRounds = 200;
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      TermGraph G;
      std::array Traces{trace(G, 0), trace(G, 1)};
      for (const TraceResult &T : Traces)
        if (!T.Problem.empty())
          return Obstacle{T.Problem};
      Equality Terms(G);
      bool Split = false;
      for (auto [A, B] : zip(Traces[0].Loops, Traces[1].Loops))
        Split |= refine(G, Terms, {&A, &B});
      if (Split)
        continue;
      std::optional<Obstacle> Result = conclude(Terms, Traces[0], Traces[1]);
      if (!G.Conditions.overflowed())
        return Result;
      return Obstacle{"its branch conditions are too intricate for the prover"};
    }
    return Obstacle{"the prover found no fixed point for its loops"};
  }

private:
  TraceResult trace(TermGraph &G, unsigned Side) {
    TraceOptions Options;
    Options.Ptxas = &Subjects[Side]->Ptxas;
    Options.UnrollConstantLoops = Unroll;
    Options.InLockstep = InLockstep;
    Options.ClassOf = [&](CarriedKey Key) { return Assumed[Side][Key]; };
    return traceFunction(G, Subjects[Side]->Module, Subjects[Side]->Function,
                         *Flows[Side], Options);
  }

  /// Returns whether a class had to be split.
  bool refine(TermGraph &G, Equality &Terms,
              std::array<const Trace::Loop *, 2> Pair) {
    // `conclude` checks that the new loop runs when the old one does.
    Condition Entered = Pair[0]->Entered;
    Condition Repeats = G.Conditions.both(Entered, Pair[0]->Repeats);
    struct Group {
      const Trace::Carried *First;
      unsigned Class;
    };
    std::map<TermId, std::vector<Group>> GroupsOfSymbol;
    bool Split = false;
    for (unsigned Side : {0, 1})
      for (const Trace::Carried &V : Pair[Side]->Variables) {
        std::vector<Group> &Groups = GroupsOfSymbol[V.Symbol];
        auto It = find_if(Groups, [&](const Group &Other) {
          return V.Initial == Other.First->Initial &&
                 V.Next == Other.First->Next;
        });
        if (It == Groups.end())
          It = find_if(Groups, [&](const Group &Other) {
            return Terms.equal(V.Initial, Other.First->Initial, Entered) &&
                   Terms.equal(V.Next, Other.First->Next, Repeats);
          });
        unsigned &Class = Assumed[Side][V.Key];
        if (It != Groups.end()) {
          Class = It->Class;
          continue;
        }
        if (!Groups.empty()) {
          Class = ++LastClass;
          Split = true;
        }
        Groups.push_back({&V, Class});
      }
    return Split;
  }

  std::optional<Obstacle> conclude(Equality &Terms, const Trace &Old,
                                   const Trace &New) const {
    if (Old.Loops.size() != New.Loops.size())
      return Obstacle{"the compiler shaped its loops differently (" +
                      counted(Old.Loops.size(), "loop") + ", then " +
                      std::to_string(New.Loops.size()) + ")"};
    bool Same = true;
    for (auto [A, B] : zip(Old.Loops, New.Loops)) {
      if (!Terms.agree(A.Entered, B.Entered, Always) ||
          !Terms.agree(A.Repeats, B.Repeats, A.Entered))
        return Obstacle{"a loop's condition is not the same", A.Instruction,
                        B.Instruction};
      // A loop that never ends has effects that no final state shows.
      Same &= visibleHistories(A) == visibleHistories(B);
    }
    // A device function's caller may see local memory, through a pointer.
    for (Slot S : {GlobalMemory, SharedMemory, WarpExchanges, LocalMemory})
      if (S == LocalMemory ? !Subjects[0]->Function.IsKernel : isVisible(S))
        Same = Same && Terms.equal(Old.Final[S], New.Final[S], Always);
    return Same ? std::nullopt : std::optional(firstDifference(Old, New));
  }

  /// In lockstep, shared memory matters only through what is read from it.
  bool isVisible(unsigned At) const {
    return At < LocalMemory && !(InLockstep && At == SharedMemory);
  }

  std::vector<std::pair<unsigned, TermId>>
  visibleHistories(const Trace::Loop &Loop) const {
    std::vector<std::pair<unsigned, TermId>> Histories;
    for (const Trace::Carried &V : Loop.Variables)
      if (unsigned At = std::get<2>(V.Key); isVisible(At))
        Histories.emplace_back(At, V.Symbol);
    return Histories;
  }

  /// This only words the failure.
  Obstacle firstDifference(const Trace &Old, const Trace &New) const {
    using Key = std::pair<TermId, Condition>;
    auto Unmatched = [](const Trace &From,
                        const Trace &In) -> std::optional<unsigned> {
      std::map<Key, int> Count;
      for (const Trace::Action &A : In.Actions)
        ++Count[{A.What, A.When}];
      for (const Trace::Action &A : From.Actions)
        if (--Count[{A.What, A.When}] < 0)
          return A.Instruction;
      return std::nullopt;
    };
    Obstacle Result{"its effects come in another order", Unmatched(Old, New),
                    Unmatched(New, Old)};
    // A missing barrier also changes every load after it.
    bool Fewer = New.Actions.size() < Old.Actions.size();
    if (Result.OldInstruction && (Fewer || !Result.NewInstruction)) {
      Result.NewInstruction.reset();
      Result.Reason =
          describe(Subjects[0]->Function.Instructions[*Result.OldInstruction]) +
          " of the old version has no match";
    } else if (Result.NewInstruction) {
      Result.Reason =
          describe(Subjects[1]->Function.Instructions[*Result.NewInstruction]) +
          " is not the same";
    }
    return Result;
  }

  std::array<const Subject *, 2> Subjects;
  std::array<const ControlFlow *, 2> Flows;
  bool Unroll, InLockstep;
  std::array<Classes, 2> Assumed;
  unsigned LastClass = 0;
};

} // namespace

std::optional<Obstacle> prove(const Subject &Old, const Subject &New) {
  if (!haveSameInterface(Old.Function, New.Function))
    return Obstacle{"its parameters or launch bounds are not the same"};
  if (!Old.Function.Defined)
    return std::nullopt;
  Expected<ControlFlow> OldFlow = ControlFlow::analyse(Old.Function);
  if (!OldFlow)
    return Obstacle{toString(OldFlow.takeError())};
  Expected<ControlFlow> NewFlow = ControlFlow::analyse(New.Function);
  if (!NewFlow)
    return Obstacle{toString(NewFlow.takeError())};

  std::optional<Obstacle> Result =
      Attempt(Old, *OldFlow, New, *NewFlow, /*Unroll=*/false,
              /*InLockstep=*/false)
          .run();
  if (Result && Old.InLockstep && New.InLockstep &&
      lockstepThreads(Old.Function))
    Result = Attempt(Old, *OldFlow, New, *NewFlow, /*Unroll=*/false,
                     /*InLockstep=*/true)
                 .run();
  // An fma is one instruction for two, so the compiler may unroll it further.
  auto HasLoop = [](const ControlFlow &Flow) {
    return any_of(Flow.Blocks, [](const auto &B) { return B.isLoopHeader(); });
  };
  if (Result && (HasLoop(*OldFlow) || HasLoop(*NewFlow)) &&
      !Attempt(Old, *OldFlow, New, *NewFlow, /*Unroll=*/true,
               /*InLockstep=*/false)
           .run())
    return std::nullopt;
  return Result;
}

} // namespace fpin

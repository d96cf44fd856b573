#include "verify/account/SassDataflow.h"
#include "llvm/ADT/SetVector.h"
#include <map>

using namespace llvm;

namespace fpin::flow {
namespace {

/// A callee that follows the ABI keeps all registers but these.
constexpr unsigned FirstScratchRegister = 3, FirstSavedRegister = 16;

bool isSaved(unsigned Register) {
  return Register == 2 || Register >= FirstSavedRegister;
}

/// The registers that a call of \p Name may change.
SmallVector<unsigned> clobberedBy(const sass::Listing &Code, StringRef Name) {
  SetVector<unsigned> Written, Restored;
  SetVector<const sass::Routine *> Called;
  Called.insert(Code.routineNamed(Name));
  for (size_t Next = 0; Next < Called.size(); ++Next) {
    if (!Called[Next]) {
      Written.insert_range(seq(FirstScratchRegister, FirstSavedRegister));
      continue;
    }
    for (unsigned At : seq(Called[Next]->Begin, Called[Next]->End)) {
      const sass::Instruction &I = Code.Instructions[At];
      if (I.Stem == "CALL" && !I.Target.starts_with(".L"))
        Called.insert(Code.routineNamed(I.Target));
      for (unsigned Register : SassMeaning::resultsOf(I))
        (I.Stem == "LDL" && isSaved(Register) ? Restored : Written)
            .insert(Register);
    }
  }
  Written.set_subtract(Restored);
  return SmallVector<unsigned>(Written.getArrayRef());
}

class RoutineReader {
public:
  RoutineReader(const sass::Listing &Code, const sass::Routine &Of)
      : Code(Code), Of(Of) {
    BlockAt[Of.Begin];
    for (const auto &Label : Code.Labels)
      if (Of.Begin <= Label.second && Label.second < Of.End)
        BlockAt[Label.second];
    for (unsigned At = Of.Begin; At + 1 < Of.End; ++At)
      if (jumps(Code.Instructions[At]))
        BlockAt[At + 1];
    for (auto &[Start, Block] : BlockAt) {
      Block = Starts.size();
      Starts.push_back(Start);
    }
    Starts.push_back(Of.End);
  }

  void read(Graph &G, const Banks &Constants) {
    // A function finds its arguments in registers, and a kernel nothing.
    bool IsCalled = any_of(seq(Of.Begin, Of.End), [&](unsigned At) {
      return Code.Instructions[At].Stem == "RET";
    });
    Slots State(G, BlockAt.size(),
                {IsCalled ? G.add({.Kind = Node::Integer, .Parts = 1}) : 0});
    connect(State);
    SassMeaning Meaning(G, State, 0, Constants);
    StringMap<SmallVector<unsigned>> Clobbers;
    for (unsigned Block = 0; Block < BlockAt.size(); ++Block) {
      State.enter(Block);
      for (unsigned At : seq(Starts[Block], Starts[Block + 1])) {
        const sass::Instruction &I = Code.Instructions[At];
        Meaning.run(I, I.PtxLine, At);
        if (I.Stem != "CALL" || jumps(I))
          continue;
        auto [It, IsNew] = Clobbers.try_emplace(I.Target);
        if (IsNew)
          It->second = clobberedBy(Code, I.Target);
        Meaning.returnIn(It->second);
      }
      const sass::Instruction &Last = lastOf(Block);
      const sass::Operand *Tested = Last.Guard ? &*Last.Guard : nullptr;
      if (hasSecondTest(Last))
        Tested = Last.Guard || Last.has("DIV") ? nullptr : Last.Operands.data();
      State.leave(Tested && jumps(Last) ? Meaning.testOf(*Tested) : Test());
    }
    State.finish();
  }

private:
  /// ptxas also leaves a loop by a call that never returns.
  static bool jumps(const sass::Instruction &I) {
    return is_contained({"BRA", "BRX", "BRXU", "JMP", "JMX", "EXIT", "RET"},
                        I.Stem) ||
           (I.Stem == "CALL" && I.Target.starts_with(".L"));
  }
  static bool hasSecondTest(const sass::Instruction &I) {
    return I.Stem == "BRA" && I.Operands.size() > 1;
  }
  const sass::Instruction &lastOf(unsigned Block) const {
    return Code.Instructions[Starts[Block + 1] - 1];
  }

  void connect(Slots &State) const {
    std::vector<bool> IsEntered(BlockAt.size());
    SmallVector<unsigned> Tables;
    auto Connect = [&](unsigned From, unsigned To, bool IsTaken) {
      State.connect(From, To, IsTaken);
      IsEntered[To] = true;
    };
    for (unsigned Block = 0; Block < BlockAt.size(); ++Block) {
      const sass::Instruction &Last = lastOf(Block);
      if (auto Label = Code.Labels.find(Last.Target);
          jumps(Last) && Label != Code.Labels.end() &&
          BlockAt.contains(Label->second))
        Connect(Block, BlockAt.at(Label->second), true);
      else if (Last.Stem.starts_with("BRX") || Last.Stem == "JMX")
        Tables.push_back(Block);
      if (Block + 1 < BlockAt.size() &&
          (!jumps(Last) || Last.Guard || hasSecondTest(Last) ||
           Last.has("DIV") || Last.has("CONV")))
        Connect(Block, Block + 1, false);
    }
    // The listing does not say where a jump through a table leads.
    for (unsigned Block = 1; Block < BlockAt.size(); ++Block)
      for (unsigned From : IsEntered[Block] ? ArrayRef<unsigned>() : Tables)
        State.connect(From, Block);
  }

  const sass::Listing &Code;
  const sass::Routine &Of;
  /// By first instruction.
  std::map<unsigned, unsigned> BlockAt;
  std::vector<unsigned> Starts;
};

} // namespace

void readRoutine(Graph &G, const sass::Listing &Code, const sass::Routine &Of,
                 const Banks &Constants) {
  if (Of.Begin < Of.End)
    RoutineReader(Code, Of).read(G, Constants);
}

} // namespace fpin::flow

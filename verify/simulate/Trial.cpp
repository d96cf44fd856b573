#include "verify/simulate/Trial.h"
#include "verify/execute/AtomicSums.h"
#include "verify/witness/Causes.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;

namespace fpin {
namespace {

/// How many numbers of the format lie from one to the other.
uint64_t ulpsBetween(uint64_t A, uint64_t B, unsigned Width) {
  uint64_t Sign = 1ULL << (Width - 1), X = A & ~Sign, Y = B & ~Sign;
  return (A ^ B) & Sign ? X + Y : AbsoluteDifference(X, Y);
}

int64_t threadsIn(const Script &Own) {
  uint64_t Count = 1;
  for (const auto &Step : Own.Steps)
    if (const auto *Launch = std::get_if<Script::Launch>(&Step))
      Count = std::max(Count, Launch->Grid[0] * Launch->Block[0]);
  return Count;
}

class Referee {
public:
  Referee(const std::array<Script, 2> &Scripts, Routines &Code,
          const TrialOptions &Options)
      : Scripts(Scripts), Options(Options), Data(G),
        Search(Data, Options.IsHopper), On{Data, Code, Search} {}

  Trial run() {
    judge();
    for (const Execution &Each : Runs)
      Result.Work = std::max(Result.Work, Each.Work);
    Result.SearchWork = Search.Numbers.Work;
    return std::move(Result);
  }

  bool stoppedOnData() const {
    return any_of(Runs, [](const Execution &Each) {
      return Each.Stop.Why.Kind == Cause::DependsOnData;
    });
  }

private:
  Execution executed(unsigned Version, bool Backward) {
    return execute(
        Scripts[Version], On,
        {Version, Backward, Options.SettlesBranches, Options.Budget});
  }

  /// Ends the trial on account of \p Met, if that happened.
  bool ends(Trial::KindType Kind, unsigned Version, const Incident &Met) {
    if (!Met)
      return false;
    Result.Kind = Kind;
    Result.Why = Met.Why;
    if (Met.Why.Kind != Cause::OverBudget)
      Result.Why.Message =
          (Version ? "in the new version, " : "in the old version, ") +
          Met.Why.Message;
    Result.Places[Version] = Met.Places[0];
    Result.OtherAccess = Met.Places[1];
    return true;
  }

  void judge() {
    auto &[Old, New] = Runs;
    Old = executed(0, /*Backward=*/false);
    bool IsVoid =
        is_contained({Cause::SizeRejected, Cause::Faults, Cause::Divergence},
                     Old.Stop.Why.Kind);
    if (ends(IsVoid ? Trial::Void : Trial::Undecided, 0, Old.Stop))
      return;
    // With made-up indices, these say nothing of the size.
    for (const Incident *Each :
         {&Old.FailedLaunch, &Old.OutOfBounds, &Old.Race, &Old.WarpRace})
      if (*Each && Old.Settled ? ends(Trial::Undecided, 0, Old.Settled)
                               : ends(Trial::Void, 0, *Each))
        return;
    New = executed(1, /*Backward=*/false);
    if (New.Stop.Why.Kind == Cause::Faults && !New.Settled) {
      Result.Found = {Difference::OutOfBounds, New.Stop.Why.Message};
      ends(Trial::Differs, 1, New.Stop);
      return;
    }
    // The lanes of a warp mostly do run together, so that proves no difference.
    if (ends(New.Stop.Why.Kind == Cause::SizeRejected ? Trial::Rejected
                                                      : Trial::Undecided,
             1, New.Stop) ||
        (!New.Race && ends(Trial::Undecided, 1, New.WarpRace)))
      return;

    std::vector<Suspect> Suspects = suspectsIn(Old, New);
    Search.HasAtomics = Old.Atomics || New.Atomics;
    if (Search.HasAtomics)
      keepThoseOfAnyOrder(Suspects);
    std::optional<Witness> Found;
    if (New.Race) {
      Execution Backward = executed(1, /*Backward=*/true);
      if (!Backward.Stop && !Search.HasAtomics)
        append_range(Suspects, suspectsIn(Old, Backward));
    }
    // An element that only one version writes says more than any other.
    auto Lopsided = std::stable_partition(
        Suspects.begin(), Suspects.end(),
        [](const Suspect &Each) { return is_contained(Each.Stores, 0U); });
    for (ArrayRef<Suspect> Some :
         {ArrayRef(Suspects).take_front(Lopsided - Suspects.begin()),
          ArrayRef(Suspects).drop_front(Lopsided - Suspects.begin())})
      if (!Found && !Some.empty())
        Found = Search.find(Some, Options.SearchBudget);
    Result.OutgrowsGrid =
        Lopsided != Suspects.begin() &&
        std::all_of(Suspects.begin(), Lopsided, [&](const Suspect &Each) {
          return Each.Offset / Each.Type.Bytes >= threadsIn(Scripts[0]);
        });
    if (Found)
      return describe(*Found);
    Result.HasSuspects = !Suspects.empty();
    sayWhyNotEqual(Suspects);
  }

  std::vector<Suspect> suspectsIn(Execution &Old, Execution &New) {
    std::vector<Suspect> All;
    for (auto &[Name, Before] : Old.Outputs) {
      auto Twin = New.Outputs.find(Name);
      if (Before.IsScratch &&
          (Twin == New.Outputs.end() || Twin->second.IsScratch))
        continue;
      std::vector<int64_t> Offsets = Before.Memory.written();
      if (Twin == New.Outputs.end()) {
        if (!Offsets.empty())
          Unmatched = {
              {Cause::InterfaceChanged,
               "nothing stands for " + StringRef(Name).ltrim('&').str()}};
        continue;
      }
      std::array Both{&Before.Memory, &Twin->second.Memory};
      append_range(Offsets, Both[1]->written());
      ElementType Type = Data.Sources[*Both[0]->Source].Type;
      for (int64_t &Each : Offsets)
        Each &= -static_cast<int64_t>(Type.Bytes);
      // A cell may be wider than an element, until it is read.
      for (int64_t Each : std::vector(Offsets))
        for (unsigned Part = Type.Bytes; Part < 4 && Each % 4 == 0;
             Part += Type.Bytes)
          Offsets.push_back(Each + Part);
      sort(Offsets);
      Offsets.erase(unique(Offsets), Offsets.end());
      for (int64_t Offset : Offsets) {
        Suspect Each{*Both[0]->Source, Offset, Type, {}, {}};
        for (auto [Memory, Held, Store] : zip(Both, Each.Terms, Each.Stores)) {
          Held = Memory->read(Offset, Type.Bytes);
          // A fill has no place, so any will do.
          for (const Region::Cell &In : Memory->cellsOf(Offset, Type.Bytes))
            if (In.IsWritten)
              Store = std::max(
                  {In.Write.Place, In.Write.Place ? 0 : In.Read.Place, 1U});
        }
        if (Options.ComparesCommonOnly ? is_contained(Each.Stores, 0U)
                                       : Each.Stores == std::array{0U, 0U})
          continue;
        HasWritten = true;
        Result.OldWrites |= Each.Stores[0] != 0;
        if (Each.Terms[0] != Each.Terms[1])
          All.push_back(Each);
      }
    }
    return All;
  }

  /// Where atomics decide, an element can be a witness only if two opposite
  /// orders give it one term, but for the order within atomic sums.
  void keepThoseOfAnyOrder(std::vector<Suspect> &Suspects) {
    // A thread in the middle draws the same ticket in both.
    if (Runs[0].HasTickets || Runs[1].HasTickets)
      Suspects.clear();
    if (Suspects.empty())
      return;
    std::array Backward{executed(0, true), executed(1, true)};
    std::vector<Suspect> Reversed;
    if (!Backward[0].Stop && !Backward[1].Stop)
      Reversed = suspectsIn(Backward[0], Backward[1]);
    std::vector<uint64_t> Hashes = hashesInAnyOrder(G);
    auto KeyOf = [&](const Suspect &Each) {
      return std::tuple(Each.Source, Each.Offset, Hashes[Each.Terms[0]],
                        Hashes[Each.Terms[1]]);
    };
    auto Keys = map_range(Reversed, KeyOf);
    std::set Again(Keys.begin(), Keys.end());
    erase_if(Suspects,
             [&](const Suspect &Each) { return !Again.contains(KeyOf(Each)); });
  }

  /// If a buffer's size is not known: an access of the new version's beyond
  /// all that the old one makes.
  Incident overreach() const {
    for (const auto &[Name, After] : Runs[1].Outputs) {
      auto Before = Runs[0].Outputs.find(Name);
      if (After.Size || After.IsVariable || Options.ComparesCommonOnly)
        continue;
      bool IsShared = Before != Runs[0].Outputs.end();
      const Region &Own = After.Memory,
                   &Old = IsShared ? Before->second.Memory : Own;
      bool IsAbove = Own.Highest.Offset > Old.Highest.Offset;
      if (!IsAbove &&
          Own.Lowest.Offset >= std::min<int64_t>(Old.Lowest.Offset, 0))
        continue;
      Region::Reach Far = IsAbove ? Own.Highest : Own.Lowest;
      unsigned Bytes = Data.Sources[*Own.Source].Type.Bytes;
      return {
          {Cause::OutOfBounds,
           "it touches " +
               Data.nameOf(*Own.Source,
                           Far.Offset & -static_cast<int64_t>(Bytes), Bytes) +
               ", beyond all that the old version does"},
          {Far.Place}};
    }
    return {};
  }

  PlaceId originOf(TermId Id, unsigned Version, PlaceId Otherwise) const {
    PlaceId Made =
        Id < On.Origins.size() && !G[Id].Args.empty() ? On.Origins[Id] : 0;
    return Made && On.Code[Made].In->Version == Version ? Made : Otherwise;
  }

  void sayWhyNotEqual(ArrayRef<Suspect> Suspects) {
    auto &[Old, New] = Runs;
    std::optional<std::set<std::string>> Settled = Search.settledBuffers();
    Incident Beyond = overreach();
    for (auto [Version, Met] :
         {std::pair<unsigned, const Incident *>{1, &New.Race},
          {1, &New.OutOfBounds},
          {0, &Old.Atomics},
          {1, &New.Atomics},
          {0, Settled ? nullptr : &Old.Settled},
          {1, Settled ? nullptr : &New.Settled},
          {1, Suspects.empty() ? nullptr : &New.EarlyRead},
          {1, &Beyond},
          {1, &Unmatched}})
      if (Met && ends(Trial::Undecided, Version, *Met))
        return;
    if (!Suspects.empty()) {
      const Suspect &First = Suspects[0];
      Result.Kind = Search.MetUndefined && !Search.MetUnknown
                        ? Trial::Void
                        : Trial::Undecided;
      Result.Places = First.Stores;
      std::string Name =
          Data.nameOf(First.Source, First.Offset, First.Type.Bytes);
      Result.Why = {Cause::NoWitness,
                    Result.Kind == Trial::Void
                        ? "the old version reads memory that nobody wrote"
                        : Name + " is computed in another way, and " +
                              (Search.MetUnknown
                                   ? "fpin cannot work out all of its bits"
                                   : "no input was found that shows it")};
    } else if (!HasWritten) {
      Result.Kind = Trial::Void;
      Result.Why = {Cause::SizeRejected, "neither version writes anything"};
    } else if (!Settled->empty()) {
      Result.Limits.insert("the integers of " + join(*Settled, ", ") +
                           " are those of the launch");
    }
  }

  void describe(const Witness &Found) {
    const Execution &New = Runs[1];
    const Suspect &Of = Found.Of;
    Explanation Why = explain(Found, Data, Search.Numbers);
    Result.Kind = Trial::Differs;
    Result.IsOtherFormula = Why.IsOtherFormula;
    Difference &Out = Result.Found;
    Out = {Found.IsRounding ? Difference::Rounding : Difference::Value,
           Why.Cause};
    for (unsigned Version : {0, 1}) {
      const Number &Own = Found.Results[Version];
      Out.Results.push_back(
          {Data.Sources[Of.Source].Name, Of.Type.name(), Of.Offset,
           Own.isKnown() && !Own.RestsOnUndefined ? std::optional(Own.Bits)
                                                  : std::nullopt});
      if (Of.Stores[Version]) {
        Result.Places[Version] =
            originOf(Why.Terms[Version], Version, Of.Stores[Version]);
        Result.Shown[Version] = Why.Shown[Version];
      }
    }
    if (Found.IsRounding && Out.Results[0].Bits && Out.Results[1].Bits)
      Out.Ulps = ulpsBetween(*Out.Results[0].Bits, *Out.Results[1].Bits,
                             8 * Of.Type.Bytes);
    for (auto [Input, Bits] : Found.Given)
      Out.Given.push_back({Data.Sources[Input->Source].Name, Input->Type.name(),
                           Input->Offset, Bits});

    Result.Why.Kind = Cause::WitnessFound;
    Incident Beyond = Of.Stores[0] ? Incident() : overreach();
    const Incident &Race = New.Race ? New.Race : New.EarlyRead;
    const Incident &Outside = New.OutOfBounds ? New.OutOfBounds : Beyond;
    if (const Incident &Met = Race ? Race : Outside; Met && !Found.IsRounding) {
      Out.Kind = Race ? Difference::Race : Difference::OutOfBounds;
      Out.Cause = Met.Why.Message;
      Result.Why.Kind = Met.Why.Kind;
      Result.Places = {0, Met.Places[0]};
      Result.OtherAccess = Met.Places[1];
      Result.Shown = {};
    } else if (!Of.Stores[1]) {
      Out.Kind = Difference::Unwritten;
      Out.Cause = New.FailedLaunch.Why.Message;
    } else if (!Of.Stores[0]) {
      Out.Cause = "the old version does not write it";
    }
    Result.Why.Message = account(Found);
  }

  /// Such as "out[0] is 1.5, and was 1, if x[0] = 2 and all else is 0".
  std::string account(const Witness &Found) const {
    constexpr size_t MaxShown = 6;
    const Suspect &Of = Found.Of;
    std::vector<std::string> Given;
    for (auto [Input, Bits] : ArrayRef(Found.Given).take_front(MaxShown))
      Given.push_back(
          Data.nameOf(Input->Source, Input->Offset, Input->Type.Bytes) + " = " +
          showNumber({.Bits = Bits, .State = Number::Known}, Input->Type));
    if (Found.Given.size() > MaxShown)
      Given.push_back(utostr(Found.Given.size() - MaxShown) +
                      " more as in the JSON");
    auto Show = [&](unsigned Version) {
      return Found.Results[Version].RestsOnUndefined
                 ? "undefined"
                 : showNumber(Found.Results[Version], Of.Type);
    };
    return Data.nameOf(Of.Source, Of.Offset, Of.Type.Bytes) + " is " + Show(1) +
           ", and was " + Show(0) +
           (Result.Found.Kind == Difference::Race
                ? ", in one order of the threads"
                : "") +
           (Given.empty() ? ", if all inputs are 0"
                          : ", if " + join(Given, ", ") + " and all else is 0");
  }

  const std::array<Script, 2> &Scripts;
  const TrialOptions &Options;
  TermGraph G;
  Inputs Data;
  WitnessSearch Search;
  Stage On;
  std::array<Execution, 2> Runs;
  bool HasWritten = false;
  /// The old version writes a buffer that the new one lacks.
  Incident Unmatched;
  Trial Result;
};

} // namespace

Trial runTrial(const std::array<Script, 2> &Scripts, Routines &Code,
               TrialOptions &Options) {
  Trial First;
  {
    Referee Open(Scripts, Code, Options);
    First = Open.run();
    if (Options.SettlesBranches || !Open.stoppedOnData())
      return First;
  }
  // That rules out a yes, but one set of inputs may still show a difference.
  Options.SettlesBranches = true;
  Trial Second = Referee(Scripts, Code, Options).run();
  return Second.Kind == Trial::Undecided ? First : Second;
}

} // namespace fpin

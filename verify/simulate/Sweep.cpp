#include "verify/simulate/Sweep.h"
#include "verify/simulate/FarSizes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin {
namespace {

/// A size climbs until one run takes this much, or six times the first.
constexpr uint64_t EnoughWork = 1'500'000;
/// What a size may take that nothing in the code asks for.
constexpr uint64_t FairWork = 60'000'000;
/// Most witnesses need a larger size, and not rarer inputs.
constexpr uint64_t QuickSearch = 100'000;
/// Two passes of a loop would not show a fault in the reuse of its buffers.
constexpr size_t FewestSizes = 4;
constexpr std::array<int64_t, 15> Rungs{
    1, 2, 3, 4, 8, 32, 37, 64, 128, 259, 1024, 1283, 4096, 8195, 32771};
constexpr std::array<int64_t, 4> FewRungs{4, 64, 1024, 4096};
constexpr int64_t MaxGrain = 256;
constexpr std::array<int64_t, 3> OtherBlocks{32, 256, 1024};

bool isNegative(const Sizes::value_type &Size) { return Size.second < 0; }

class Sweep {
public:
  Sweep(Scenario &Wanted, Routines &Code, TrialOptions Options, bool Hastily)
      : Wanted(Wanted), Free(Wanted.Free), Code(Code), Options(Options),
        Hastily(Hastily) {
    Out.Worst.Kind = Trial::Void;
    Out.Summary = {Wanted.Origin, {}, Wanted.Limits};
    for (const Scenario::Size &Each : Free)
      Grains[Each.Name] = std::min(Each.Multiple, MaxGrain);
  }

  Expected<SweepResult> run() {
    uint64_t WholeSearch = Options.SearchBudget;
    if (Free.empty()) {
      FPIN_CHECK(attempt(Wanted.Fixed, MaxWork).takeError());
    } else {
      Options.SearchBudget = QuickSearch;
      findBlockSizes();
      chooseGrains();
      FPIN_CHECK(climbInEveryMode());
      if (Out.Worst.Kind == Trial::Equal)
        FPIN_CHECK(crossBounds());
      FPIN_CHECK(goFar());
      FPIN_CHECK(seekUnaligned());
      FPIN_CHECK(searchAgain(WholeSearch));
    }
    if (Out.Worst.Kind == Trial::Equal && Racy) {
      std::tie(Out.Worst, Out.At) = std::move(*Racy);
      Out.Worst.Kind = Trial::Undecided;
    }
    if (Out.Worst.Kind == Trial::Equal)
      checkCoverage();
    if (Out.Worst.Kind == Trial::Differs &&
        Out.Worst.Found.Kind != Difference::Rounding)
      for (const Scenario::Size &Each : Free)
        if (int64_t Grain = std::min(Each.Multiple, MaxGrain);
            Out.At[Each.Name] % Grain)
          Out.Misaligned[Each.Name] = Grain;
    // A size past the budget only ends a climb, unless there is no other.
    if (Out.Worst.Kind <= Trial::Rejected && TooLarge &&
        Out.Worst.Why.Kind != Cause::DataRace)
      std::tie(Out.Worst, Out.At) = std::move(*TooLarge);
    return std::move(Out);
  }

private:
  struct Attempt {
    bool HasRun = false, IsCostly = false;
    uint64_t Work = 0;
  };

  /// No yes is left, but another size may show a difference.
  bool seeksWitness() const {
    return Out.Worst.Kind == Trial::Undecided &&
           is_contained({Cause::NoWitness, Cause::DependsOnData,
                         Cause::OutOfBounds, Cause::DataRace,
                         Cause::AtomicOrder, Cause::Divergence},
                        Out.Worst.Why.Kind);
  }

  bool isOver() const {
    const Trial &Worst = Out.Worst;
    if (Worst.Kind == Trial::Differs)
      return Hastily || OnlyRounds ||
             Worst.Found.Kind != Difference::Rounding || Spent > FairWork / 4;
    return Worst.Kind == Trial::Undecided &&
           (!seeksWitness() || Spent > FairWork / 2);
  }

  /// What the trial says of the launches that the kernel is meant for.
  Trial relevantPartOf(Trial Made, const Sizes &Chosen) const {
    // Nobody passes a negative length, for which the old version does nothing.
    if (!Made.OldWrites && any_of(Chosen, isNegative))
      return {Trial::Void, Made.Why};
    if (OnlyRounds)
      return Made.Kind == Trial::Differs &&
                     Made.Found.Kind == Difference::Rounding
                 ? Made
                 : Trial{.Kind = Trial::Void,
                         .Why = Made.Why,
                         .Work = Made.Work,
                         .SearchWork = Made.SearchWork};
    if (Wanted.IsMadeUp && Made.OutgrowsGrid) {
      Made.Kind = Trial::Undecided;
      Made.Why = {Cause::LaunchUnknown,
                  "the two versions need other grids to cover their elements, "
                  "and the source shows no launch"};
    }
    return Made;
  }

  Expected<Attempt> attempt(const Sizes &Chosen, uint64_t Budget) {
    if (isOver())
      return Attempt{false, true};
    auto [Known, IsNew] = Tried.try_emplace(Chosen);
    if (!IsNew)
      return Known->second;
    Trial Made;
    if (Expected<std::array<Script, 2>> Scripts = Wanted.scriptsAt(Chosen)) {
      Options.Budget = Budget;
      Made = runTrial(*Scripts, Code, Options);
    } else {
      FPIN_TRY(Why, refusalIn(Scripts.takeError()));
      Made = {Why.Kind == Cause::SizeRejected ? Trial::Void
              : Why.Kind == Cause::Faults     ? Trial::Rejected
                                              : Trial::Undecided,
              Why};
    }
    Spent += Made.Work + 10 * Made.SearchWork;
    if (Made.Why.Kind == Cause::OverBudget) {
      TooLarge.emplace(std::move(Made), Chosen);
      return Known->second = {false, true};
    }
    bool HasRun = Made.Kind > Trial::Rejected;
    if (!HasRun && Made.Why.Kind == Cause::DataRace && !Racy &&
        !Wanted.IsMadeUp && none_of(Chosen, isNegative))
      Racy.emplace(Made, Chosen);
    if (Made.HasSuspects && HasRun && !OnlyRounds)
      Doubtful.push_back(Chosen);
    if (HasRun && !FirstWork)
      FirstWork = Made.Work;
    Known->second = {
        HasRun,
        Made.Work > std::max(EnoughWork, 6 * FirstWork) &&
            (Tried.size() >= FewestSizes || Made.Work > FairWork / 8),
        Made.Work};
    Made = relevantPartOf(std::move(Made), Chosen);
    if (Made.Kind == Trial::Equal) {
      Out.Summary.Equal.push_back(Chosen);
      Out.Summary.Limits.merge(Made.Limits);
    } else if (Made.Kind == Trial::Rejected) {
      Out.Summary.Limits.insert(
          "the new version rejects some sizes that the old one takes");
    }
    if (Made.Kind > Out.Worst.Kind || !Out.Worst.Why ||
        (Made.Kind == Trial::Differs && Made.Found.Kind > Out.Worst.Found.Kind))
      if (Made.Kind >= Out.Worst.Kind) {
        Out.Worst = std::move(Made);
        Out.At = Chosen;
      }
    return Known->second;
  }

  int64_t valueOf(const Scenario::Size &Own, int64_t Rung) const {
    return std::min<int64_t>(alignTo(Rung, Grains.at(Own.Name)), Own.Most);
  }

  Sizes allAt(int64_t Rung) const {
    Sizes Chosen;
    for (const Scenario::Size &Each : Free)
      Chosen[Each.Name] = Mode.contains(Each.Name)      ? Mode.at(Each.Name)
                          : !Blocks.contains(Each.Name) ? valueOf(Each, Rung)
                          : Each.IsUsed                 ? Each.Most
                                                        : 128;
    return Chosen;
  }

  /// A size that is the block's, and no more, takes only those of real blocks.
  void findBlockSizes() {
    for (const Scenario::Size &Each : Free) {
      auto IsBlock = [&](int64_t Value) {
        Sizes Chosen = allAt(256);
        Chosen[Each.Name] = Value;
        auto Scripts = expectedToOptional(Wanted.scriptsAt(Chosen));
        return Scripts && any_of((*Scripts)[0].Steps, [&](const auto &Step) {
                 const auto *Launch = std::get_if<Script::Launch>(&Step);
                 return Launch && Launch->Block[0] * Launch->Block[1] ==
                                      static_cast<uint64_t>(Value);
               });
      };
      if (IsBlock(64) && IsBlock(512))
        Blocks.insert(Each.Name);
    }
  }

  /// From the program's own alignment down, by halves, to the least that the
  /// host launches anything for.
  std::vector<Sizes> everFinerGrains() {
    auto Launches = [&] {
      auto Scripts = expectedToOptional(Wanted.scriptsAt(allAt(1)));
      return Scripts && none_of((*Scripts)[0].Steps, [](const auto &Step) {
               const auto *Launch = std::get_if<Script::Launch>(&Step);
               return Launch && is_contained(Launch->Grid, 0U);
             });
    };
    std::vector<const Scenario::Size *> Open;
    for (const Scenario::Size &Each : Free) {
      if (Grains[Each.Name] > 1 && !Blocks.contains(Each.Name))
        Open.push_back(&Each);
    }
    std::vector<Sizes> Chain{Grains};
    bool CanTell = !Open.empty() && Launches();
    while (!Open.empty()) {
      // A size with little alignment mostly counts rows, and needs none.
      auto Next = max_element(Open, [&](const auto *A, const auto *B) {
        return std::pair(A->Multiple <= 8, Grains[A->Name]) <
               std::pair(B->Multiple <= 8, Grains[B->Name]);
      });
      int64_t Halved = Grains[(*Next)->Name] /= 2;
      bool Fits = !CanTell || Launches();
      if (Fits)
        Chain.push_back(Grains);
      Grains = Chain.back();
      if (!Fits || Halved == 1)
        Open.erase(Next);
    }
    return Chain;
  }

  /// The sizes keep as much of the program's alignment as costs little, and
  /// more for as long as something goes wrong.
  void chooseGrains() {
    std::vector<Sizes> Chain = everFinerGrains();
    Finest = Chain.back();
    Sizes Best = Chain.back();
    for (size_t At = Chain.size() - 1; At;) {
      Grains = Chain[At];
      auto Scripts = expectedToOptional(Wanted.scriptsAt(allAt(1)));
      TrialOptions Probe = Options;
      Probe.Budget = FairWork / 2;
      Probe.SearchBudget = 0;
      Trial Made =
          Scripts ? runTrial(*Scripts, Code, Probe) : Trial{Trial::Void};
      if (Made.Why.Kind == Cause::OverBudget)
        break;
      Best = Grains;
      bool IsSound = Made.Kind == Trial::Equal ||
                     (Made.Kind == Trial::Differs
                          ? Made.Found.Kind == Difference::Rounding
                          : Made.Kind == Trial::Undecided &&
                                Made.Why.Kind != Cause::OutOfBounds);
      if (Made.Work > (IsSound ? EnoughWork / 2 : FairWork / 4))
        break;
      // Each step at most doubles the work, as a rule.
      At -= std::clamp<size_t>(Log2_64(EnoughWork / (Made.Work + 1) + 1), 1,
                               std::min<size_t>(At, 4));
      if (!At)
        Best = Chain[0];
    }
    Grains = Best;
  }

  /// Without that alignment, one size can go much further. A kernel may rely on
  /// it, though, so only another rounding counts.
  Error seekUnaligned() {
    if (Finest == Grains ||
        (!seeksWitness() && Out.Worst.Kind > Trial::Rejected))
      return Error::success();
    SaveAndRestore Finer(Grains, Finest);
    SaveAndRestore Strict(OnlyRounds, true);
    Spent = FirstWork = 0;
    return climb();
  }

  /// A mode is a value for each of the first few bools.
  Error climbInEveryMode() {
    constexpr size_t MaxSwitches = 4;
    for (const Scenario::Size &Each : Free)
      if (Each.Most == 1 && Mode.size() < MaxSwitches)
        Mode[Each.Name] = 1;
    for (unsigned Number = 0; Number < 1U << Mode.size(); ++Number) {
      for (auto [Bit, Switch] : enumerate(Mode))
        Switch.second = Number >> Bit & 1;
      FPIN_CHECK(climb());
    }
    return Error::success();
  }

  Error goFar() {
    if (Out.Worst.Kind != Trial::Equal || Wanted.IsMadeUp)
      return Error::success();
    for (const FarSize &Far : farSizesOf(Wanted, Ground)) {
      if (any_of(Blocks, [&](const std::string &Name) {
            return Far.At.at(Name) != Ground.at(Name);
          }))
        continue;
      FPIN_TRY(Made,
               attempt(Far.At, Far.IsNeeded ? MaxWork / 2 : FairWork / 8));
      if (Made.HasRun || Out.Worst.Kind != Trial::Equal)
        continue;
      std::string Doubt =
          "at " + describe(Far.At) + ", which is past the budget, " + Far.Event;
      if (Far.IsNeeded)
        leaveOpen({Cause::OverBudget, Doubt}, 0, 0);
      Out.Summary.Limits.insert(Doubt);
    }
    return Error::success();
  }

  /// Rare inputs are cheapest to find at the smallest size that has a doubt.
  Error searchAgain(uint64_t Budget) {
    if (Doubtful.empty())
      return Error::success();
    Options.SearchBudget = Budget / 4;
    for (const Sizes &Chosen :
         {Doubtful.front(), Doubtful[Doubtful.size() / 2]}) {
      Spent = 0;
      Tried.erase(Chosen);
      if (seeksWitness())
        FPIN_CHECK(attempt(Chosen, FairWork).takeError());
    }
    return Error::success();
  }

  Error climb() {
    std::optional<int64_t> Base;
    double WorkInVolume = 0;
    for (int64_t Rung : Rungs) {
      // When all sizes climb at once, one rung can multiply the work.
      double Volume = 1;
      for (const auto &Each : allAt(Rung))
        Volume *= Each.second;
      if (OnlyRounds && Rung > 1)
        break;
      if (Tried.size() >= FewestSizes &&
          WorkInVolume * Volume > 4.0 * std::max(EnoughWork, 6 * FirstWork))
        break;
      FPIN_TRY(Made, attempt(allAt(Rung), FairWork));
      WorkInVolume = Made.Work / Volume;
      if (Made.HasRun && Base.value_or(0) < 2)
        Base = Rung;
      if (Made.IsCostly)
        break;
    }
    Ground = allAt(OnlyRounds ? 1 : Base.value_or(2));
    for (const Scenario::Size &Each : Free) {
      if (Mode.contains(Each.Name))
        continue;
      bool IsBlock = Blocks.contains(Each.Name);
      SmallVector<int64_t> Values;
      if (IsBlock && !Each.IsUsed)
        Values.assign(OtherBlocks.begin(), OtherBlocks.end());
      if (!IsBlock && (!Each.IsUsed || Each.Most == 0))
        Values.push_back(0);
      Spent = OnlyRounds && seeksWitness() ? 0 : Spent;
      for (int64_t Rung : IsBlock      ? ArrayRef<int64_t>()
                          : OnlyRounds ? ArrayRef(FewRungs)
                                       : ArrayRef(Rungs))
        Values.push_back(valueOf(Each, Rung));
      for (int64_t Value : Values) {
        Sizes Chosen = Ground;
        Chosen[Each.Name] = Value;
        FPIN_TRY(Made, attempt(Chosen, OnlyRounds ? FairWork / 8 : FairWork));
        if (Made.HasRun)
          Furthest[Each.Name] = std::max(Furthest[Each.Name], Value);
        if (Made.IsCostly && !IsBlock && Value > 0)
          break;
      }
      if (IsBlock || Out.Worst.Kind != Trial::Equal)
        continue;
      // A long row beside enough rows for several blocks; and a negative shift.
      Sizes Chosen = allAt(11);
      Chosen[Each.Name] = std::min(Furthest[Each.Name], valueOf(Each, 1283));
      FPIN_CHECK(attempt(Chosen, FairWork / 12).takeError());
      Chosen[Each.Name] = -Each.Multiple;
      if (!Each.IsUsed)
        FPIN_CHECK(attempt(Chosen, EnoughWork).takeError());
    }
    return Error::success();
  }

  struct OpenBound {
    TestHistory::Bound Is;
    /// Its kernel, or else the version of the host's code.
    const KernelCode *In;
    unsigned Version;
    PlaceId Place;
    Position HostLine;
  };

  std::vector<OpenBound> openBounds() const {
    std::vector<OpenBound> Open;
    for (const Routine &R : Code.All)
      for (auto [Index, Each] : enumerate(R.Steps))
        if (auto Bound = Each.Tested.uncrossed())
          Open.push_back({*Bound,
                          &R.Code,
                          R.Version,
                          static_cast<PlaceId>(R.First + Index),
                          {}});
    for (const Scenario::HostTest &Each : Wanted.hostTests())
      if (auto Bound = Each.Seen.uncrossed())
        Open.push_back({*Bound, nullptr, Each.Version, 0, Each.Where});
    return Open;
  }

  Error crossBounds() {
    constexpr unsigned MaxAttempts = 12;
    std::set<std::pair<int64_t, bool>> Seen;
    for (size_t End = Tried.size() + MaxAttempts;
         Tried.size() < End && !isOver();) {
      std::vector<OpenBound> Open = openBounds();
      auto Next = find_if(Open, [&](const OpenBound &Each) {
        return Seen.emplace(Each.Is.Limit, Each.Is.IsExact).second;
      });
      if (Next == Open.end())
        break;
      auto [Limit, Reached, IsExact] = Next->Is;
      auto IsOpen = [&, Limit = Limit] {
        return any_of(openBounds(), [&](const OpenBound &Each) {
          return Each.Is.Limit == Limit;
        });
      };
      for (const Scenario::Size &Each : Free) {
        // The operand may be the size itself, or grow with it.
        int64_t Far = Furthest[Each.Name];
        std::array Values{
            Limit + !IsExact,
            (Limit + 1) * Far / std::max<int64_t>(Reached, 1) * 9 / 8 + 1};
        for (int64_t Value : ArrayRef(Values).take_front(IsExact ? 1 : 2)) {
          Sizes Chosen = Ground;
          Chosen[Each.Name] = valueOf(Each, Value);
          if (!Blocks.contains(Each.Name) &&
              (IsExact || Chosen[Each.Name] > Far) && IsOpen())
            FPIN_CHECK(
                attempt(Chosen, Limit < LargeBound ? FairWork / 4 : MaxWork)
                    .takeError());
        }
      }
    }
    return Error::success();
  }

  void leaveOpen(Reason Why, unsigned Version, PlaceId Place) {
    Out.Worst = {Trial::Undecided, std::move(Why)};
    Out.Worst.Places[Version] = Place;
    Out.At.clear();
  }

  void checkCoverage() {
    if (Reason Why = Wanted.whyIncomplete())
      return leaveOpen(std::move(Why), 0, 0);
    auto FirstIdleAccess = [](const Routine &R) {
      return find_if(R.Steps, [&](const Step &Each) {
        return !Each.HasRun &&
               is_contained({Step::Load, Step::Store, Step::Atomic},
                            Each.Kind) &&
               !is_contained({StateSpace::Param, StateSpace::Local},
                             R.F.Instructions[&Each - R.Steps.data()].Space);
      });
    };
    for (const Routine &R : Code.All)
      if (auto Idle = FirstIdleAccess(R);
          Wanted.IsMadeUp && Idle != R.Steps.end())
        return leaveOpen({Cause::LaunchUnknown,
                          std::string("no made-up launch reaches this ") +
                              (Idle->Kind == Step::Load ? "load" : "store")},
                         R.Version, R.First + (Idle - R.Steps.begin()));
    if (Free.empty() || all_of(Free, std::mem_fn(&Scenario::Size::IsUsed)))
      return;
    std::vector<OpenBound> Open = openBounds();
    for (const OpenBound &Each : Open) {
      bool IsInBoth = any_of(Open, [&](const OpenBound &Other) {
        return Other.Is.Limit == Each.Is.Limit && Other.Version != Each.Version;
      });
      bool HidesCode =
          Each.In && any_of(Code[Each.Place].In->Steps, [](const Step &Own) {
            return !Own.HasRun && Own.Kind == Step::Compute;
          });
      if (Each.Is.Limit < LargeBound || (IsInBoth && !HidesCode))
        continue;
      Out.HostLine = Each.HostLine;
      return leaveOpen({Cause::OverBudget,
                        "this line tests a bound of " + itostr(Each.Is.Limit) +
                            ", which no size within the budget reaches"},
                       Each.Version, Each.Place);
    }
  }

  /// A smaller one that stays open is mostly a limit of the block.
  static constexpr int64_t LargeBound = 2048;

  Scenario &Wanted;
  ArrayRef<Scenario::Size> Free;
  Routines &Code;
  TrialOptions Options;
  bool Hastily;
  SweepResult Out;
  std::optional<std::pair<Trial, Sizes>> TooLarge;
  std::map<Sizes, Attempt> Tried;
  /// Those at which the terms differ, and no witness was found.
  std::vector<Sizes> Doubtful;
  bool OnlyRounds = false;
  std::set<std::string> Blocks;
  /// What each size is a multiple of, and the least that it could be.
  Sizes Grains, Finest;
  Sizes Mode;
  /// The first size at which the old version has a race.
  std::optional<std::pair<Trial, Sizes>> Racy;
  /// Where the others stay while one size climbs, and how far each has got.
  Sizes Ground, Furthest;
  uint64_t FirstWork = 0, Spent = 0;
};

} // namespace

Expected<SweepResult> sweep(Scenario &Wanted, Routines &Code,
                            TrialOptions Options, bool Hastily) {
  return Sweep(Wanted, Code, Options, Hastily).run();
}

} // namespace fpin

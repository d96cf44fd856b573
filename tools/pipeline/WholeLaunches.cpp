#include "tools/pipeline/WholeLaunches.h"
#include "tools/scenarios/GivenScenarios.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"
#include "verify/simulate/Simulate.h"

using namespace llvm;

namespace fpin {
namespace {

class LaunchComparer {
public:
  LaunchComparer(Unit &Old, Unit &New, Contest &Of,
                 const RealLaunches &Launches, SimulationOptions Options)
      : Units{&Old, &New}, Of(Of), Launches(Launches),
        Options(std::move(Options)) {
    this->Options.IsHopper = all_of(Of.Builds, [](const Compiled *Each) {
      return StringRef(Each->build().architecture()).starts_with("sm_90");
    });
    this->Options.IsJudgedApart = [&Of](const ptx::Function &F) {
      return F.IsKernel && !Of.IsNamedPair && F.Name != Of.Kernels[0]->Name &&
             all_of(Of.Builds, [&](Compiled *Each) {
               return Each->ptx().function(F.Name);
             });
    };
  }

  Expected<Comparison> run() {
    if (Of.Kernels[1]) {
      FPIN_TRY(Given, verdictOn(given()));
      // The host's code may well take smaller sizes.
      if (Given && Given->Why.Kind != Cause::OverBudget)
        return std::move(*Given);
      Fallback = std::move(Given);
    }
    FPIN_TRY(Own, verdictOn(Units[0]->scenariosWith(
                      *Units[1], Of, /*RunsNothing=*/Options.Hastily)));
    bool IsUnfollowed =
        Own &&
        (Own->Why.Kind == Cause::LaunchUnknown ||
         (Options.ComparesCommonOnly && Own->Why.Kind == Cause::OverBudget));
    GpuRequest Described{Of.Builds[0], Of.Kernels[0]};
    FPIN_CHECK(Units[0]->describeLaunch(Described));
    // A script tries one size, at which a mask may well be idle.
    if (Own && Own->holds() && Described.Tile && Of.Changes.empty() &&
        !Options.Hastily) {
      FPIN_TRY(Other, verdictOn(madeUpScenarios(Of, Described)));
      if (Other->Kind == Verdict::Differs)
        return Comparison{
            Verdict::Unproven,
            {Cause::LaunchUnknown, "it is equal in the file's own launches, "
                                   "but not in a made-up one: " +
                                       Other->Why.Message},
            Other->Where};
    }
    if (Own && (!IsUnfollowed || !Of.Changes.empty() || Of.IsNamedPair))
      return std::move(*Own);
    if (Fallback || !Of.Changes.empty() || !Of.Kernels[1])
      return Fallback.value_or(Comparison{Verdict::Unproven});

    FPIN_CHECK(Units[0]->soleBlockOf(*Of.Kernels[0]).moveInto(Described.Block));
    FPIN_TRY(MadeUp, verdictOn(madeUpScenarios(Of, Described)));
    if (MadeUp->Why.Kind == Cause::OutOfBounds &&
        MadeUp->Kind == Verdict::Unproven && MadeUp->Simulated.empty() &&
        Described.Block.empty() && !Described.Tile) {
      // The blocks may be too large for it, but one thread can be a witness.
      GpuRequest Single = Described;
      Single.Block = {1};
      FPIN_TRY(Alone, verdictOn(madeUpScenarios(Of, Single)));
      if (Alone->Kind == Verdict::Differs)
        return std::move(*Alone);
    }
    // The host may well use a block that was not tried.
    return IsUnfollowed && Described.Block.empty() && !Described.Tile &&
                   MadeUp->holds()
               ? std::move(*Own)
               : std::move(*MadeUp);
  }

private:
  /// Nothing if there is no scenario.
  Expected<std::optional<Comparison>> verdictOn(Expected<Scenarios> All) {
    if (!All) {
      FPIN_TRY(Why, refusalIn(All.takeError()));
      return Comparison{Verdict::Unproven, Why};
    }
    if (All->empty())
      return std::nullopt;
    return simulate(*All, Options);
  }

  Expected<Scenarios> given() {
    std::array<GpuRequest, 2> Both;
    if (Launches.Opts.LaunchesPath.empty() && Launches.Opts.RunCommand.empty())
      return Scenarios();
    bool IsShared = Of.Changes.empty() && !Of.IsNamedPair,
         TakesShared = Of.IsNamedPair ||
                       (IsShared && Launches.differByVersion(*Of.Kernels[0]));
    for (unsigned Side : {0, 1}) {
      GpuRequest &Own = Both[Side] = {Of.Builds[Side], Of.Kernels[Side]};
      FPIN_CHECK(Units[Side]->describeLaunch(Own));
      Own.Launches.clear();
      FPIN_CHECK(Launches.supplyOwn(Own, Side, TakesShared));
    }
    if (IsShared && Both[0].Launches.empty() && Both[1].Launches.empty() &&
        llvm::equal(Both[0].Fields, Both[1].Fields,
                    [](const bundle::Field &A, const bundle::Field &B) {
                      return std::tie(A.Parameter, A.Offset, A.Size) ==
                             std::tie(B.Parameter, B.Offset, B.Size);
                    })) {
      Launches.supply(Both[0]);
      Both[1].Fields = Both[0].Fields;
      Both[1].Launches = Both[0].Launches;
    }
    return givenScenarios(Of, Both);
  }

  std::array<Unit *, 2> Units;
  Contest &Of;
  const RealLaunches &Launches;
  SimulationOptions Options;
  std::optional<Comparison> Fallback;
};

} // namespace

Error compareWholeLaunches(Unit &Old, Unit &New, Contest &Of,
                           const RealLaunches &Launches, Comparison &Proof) {
  if (!Of.Kernels[0]->IsKernel || Proof.Why.Kind == Cause::CodeUnread)
    return Error::success();
  FPIN_TRY(Found, LaunchComparer(Old, New, Of, Launches, {}).run());
  // No size within the budget could show these.
  if (Found.holds() && Proof.Why.Kind == Cause::IndexNarrowed)
    return Error::success();
  if (Found.Kind != Verdict::Unproven) {
    Found.Moved =
        Found.holds() ? std::vector<InstructionRef>() : std::move(Proof.Moved);
    Proof = std::move(Found);
  } else if (Found.Why) {
    Proof.Simulated = std::move(Found.Simulated);
    Proof.Stopped = {std::move(Found.Why), Found.Where};
  }
  return Error::success();
}

Error seekWitness(Unit &Source, const ptx::Function &Kernel, Compiled &Edited,
                  const RealLaunches &Launches, Comparison &Proof) {
  const ptx::Function *Twin = counterpartOf(Kernel, Edited.ptx());
  if (Proof.Kind != Verdict::Unproven || !Kernel.IsKernel || !Twin)
    return Error::success();
  Contest Of{{Source.Reference.get(), &Edited}, {&Kernel, Twin}};
  FPIN_TRY(Found, LaunchComparer(Source, Source, Of, Launches,
                                 {.Hastily = true, .QuotesLines = false})
                      .run());
  if (Found.Kind == Verdict::Differs) {
    Proof.Kind = Verdict::Differs;
    Proof.Why = std::move(Found.Why);
    Proof.Witness = std::move(Found.Witness);
  }
  return Error::success();
}

Expected<Comparison> compareConfigs(Unit &First, Unit &Second,
                                    const RealLaunches &Launches) {
  Contest Of{{First.Reference.get(), Second.Reference.get()},
             {First.Kernels[0].Function, Second.Kernels[0].Function}};
  if (std::string Code = codeIdentityOf(*Of.Kernels[0], *Of.Builds[0]);
      !Code.empty() && Code == codeIdentityOf(*Of.Kernels[0], *Of.Builds[1]))
    return Comparison();
  // Their grids differ, in a way that a made-up launch cannot know.
  return LaunchComparer(First, Second, Of, Launches,
                        {.Hastily = true, .ComparesCommonOnly = true})
      .run();
}

} // namespace fpin

#include "tools/pipeline/VersionComparison.h"
#include "tools/pipeline/Confirmation.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

namespace {

/// In a sweep, the kernels that nothing reached are most, and need no run.
bool needsRun(const ComparedKernel &K, const Versions &Both) {
  return K.SharesLaunches && (!Both.isSweep() || !K.isIdentical());
}

/// Those of the launch file, and else those of the host's code.
Expected<std::vector<WitnessLaunch>>
launchesForWitness(Unit &Old, const ptx::Function &Kernel,
                   RealLaunches &Launches) {
  if (Launches.Opts.LaunchesPath.empty())
    return Old.witnessLaunchesOf(Kernel);
  GpuRequest Request{Old.Reference.get(), &Kernel};
  Old.enrol(Request, Launches);
  FPIN_CHECK(Old.describeLaunch(Request));
  Launches.supply(Request);
  std::vector<WitnessLaunch> Found;
  for (const bundle::Launch &Declared : Request.Launches) {
    WitnessLaunch &Own = Found.emplace_back();
    Own.Origin = "as declared in " + Launches.Opts.LaunchesPath;
    copy(Declared.Grid, Own.Grid.begin());
    copy(Declared.Block, Own.Block.begin());
    Own.Arguments.resize(Kernel.Parameters.size());
    for (auto [Field, Value] : zip(Request.Fields, Declared.Values))
      if (!Field.IsPointer && !Field.Offset &&
          Field.Parameter < Own.Arguments.size())
        Own.Arguments[Field.Parameter] = Value;
  }
  if (Found.empty())
    return Old.witnessLaunchesOf(Kernel);
  return Found;
}

/// The change to report for a kernel: one that no build covers, if there is
/// one, and of those a known change before one that is only feared.
const LaunchChange *launchChangeOf(const Unit &New,
                                   const ptx::Function &Kernel) {
  auto RankOf = [](const LaunchChange &Change) {
    return std::pair(Change.IsCompiledIn,
                     is_contained(Change.Settings, AllHostCode));
  };
  const LaunchChange *Found = nullptr;
  std::string Name = launchNameOf(Kernel.Name);
  for (const LaunchChange &Each : New.LaunchChanges)
    if ((Each.Kernels.empty() || Each.Kernels.contains(Name)) &&
        (!Found || RankOf(Each) < RankOf(*Found)))
      Found = &Each;
  return Found;
}

Expected<Comparison> compareAsLaunched(Unit &Old, const ptx::Function &Kernel,
                                       Compiled &New,
                                       const LaunchChange *Change,
                                       RealLaunches &Launches) {
  if (Change && !Change->IsCompiledIn && counterpartOf(Kernel, New.ptx()))
    return Change->describe();
  auto Launched = [&] { return launchesForWitness(Old, Kernel, Launches); };
  FPIN_TRY(Result, compare(*Old.Reference, Kernel, New, Launched));
  if (Change && Result.Kind == Verdict::Unproven) {
    Comparison Explained = Change->describe();
    Explained.Why.Message += "; and " + Result.Why.Message;
    Explained.Moved = std::move(Result.Moved);
    return Explained;
  }
  FPIN_CHECK(locate(*Old.Reference, Kernel, New, Result));
  return std::move(Result);
}

/// A change is reported even if this build has no code of the kernel's.
void addOnlyLaunched(ComparedBuild &Pair) {
  std::set<std::string> Built;
  for (const ComparedKernel &K : Pair.Kernels)
    Built.insert(launchNameOf(K.Function->Name));
  for (const LaunchChange &Each : Pair.Units[1]->LaunchChanges) {
    if (Each.Kernels.empty() && Built.empty())
      Pair.OnlyLaunched.emplace("a kernel that is passed in", Each.describe());
    for (const std::string &Name : Each.Kernels)
      if (!Built.contains(Name))
        Pair.OnlyLaunched.emplace(Name, Each.describe());
  }
}

/// All that needs no GPU.
Error prove(ComparedBuild &Pair, const Versions &Both,
            const ComparisonOptions &Opts, RealLaunches &Launches,
            ProblemLog &Log) {
  Unit &Old = *Pair.Units[0], &New = *Pair.Units[1];
  FPIN_CHECK(Old.compile(Opts.Reference));
  FPIN_CHECK(New.compile(Opts.Reference));
  New.logGaps(Log);
  if (Old.Kernels.empty() && New.LaunchChanges.empty() &&
      Old.build().source() == Both.Old)
    return fail(displayPath(Both.Old) + " has no kernel to compare");
  const std::string &NewPath = New.build().source();
  if (std::string Why = New.whyNoFusion(); !Why.empty() && !Opts.HasNewFlags)
    Log.warn(NewPath, "this build does not fuse (" + Why +
                          "), so the verdict says nothing of one that does");
  if (Opts.Pinned && !Old.Kernels.empty())
    FPIN_CHECK(Compiled::create(New.build(), {}, {Fusion::Off})
                   .moveInto(Pair.FusionOff));

  for (const Unit::Kernel &K : Old.Kernels) {
    const LaunchChange *Change = launchChangeOf(New, *K.Function);
    FPIN_TRY(Kept, compareAsLaunched(Old, *K.Function, *New.Reference, Change,
                                     Launches));
    if (std::string Why = Kept.holds() ? "" : New.causeOutsideSource();
        !Why.empty())
      Kept.Why.Message += "; " + Why;
    ComparedKernel &Result =
        Pair.Kernels.emplace_back(ComparedKernel{K.Function, std::move(Kept)});
    Result.SharesLaunches = !Change || Change->IsCompiledIn;
    if (Pair.FusionOff)
      FPIN_CHECK(
          compareAsLaunched(Old, *K.Function, *Pair.FusionOff, Change, Launches)
              .moveInto(Result.FusionOff));
  }
  addOnlyLaunched(Pair);
  for (const Unit::Kernel &K : New.Kernels)
    if (!counterpartOf(*K.Function, Old.Reference->ptx()))
      Log.warn(NewPath, readableName(K.Function->Name) +
                            " is new, and has nothing to be compared with");
  return Error::success();
}

void enrolKernels(const ComparedBuild &Pair, const Versions &Both,
                  RealLaunches &Launches) {
  Unit &Old = *Pair.Units[0], &New = *Pair.Units[1];
  for (const ComparedKernel &K : Pair.Kernels)
    if (needsRun(K, Both))
      Old.enrol({Old.Reference.get(), K.Function, {{"", New.Reference.get()}}},
                Launches);
}

Error runKernels(ComparedBuild &Pair, const Versions &Both,
                 const RealLaunches &Launches, GpuSession &Device) {
  Compiled &New = *Pair.Units[1]->Reference;
  Confirmation Final(*Pair.Units[0], Launches, Device, /*IsFinal=*/true);
  for (ComparedKernel &K : Pair.Kernels) {
    if (!canRun(*K.Function, New) || !needsRun(K, Both))
      continue;
    KernelCheck Check{.Kernel = K.Function,
                      .Contenders = {{"same flags", &New, &K.Kept}},
                      .Changed = &New,
                      .LacksProof = !K.Kept.holds()};
    if (K.FusionOff)
      Check.Contenders.push_back(
          {"fusion off", &*Pair.FusionOff, &*K.FusionOff});
    FPIN_CHECK(Final.add(Check));
  }
  return Final.run();
}

} // namespace

Expected<std::vector<ComparedBuild>>
compareVersions(const Versions &Both, const ComparisonOptions &Opts,
                const Frontends &Languages, RealLaunches &Launches,
                ProgramRun &Program, GpuSession &Device, RunContext &Run) {
  std::vector<ComparedBuild> All;
  // A language may run the program to learn its builds, so the kernels of those
  // before it must be enrolled by then.
  for (const std::unique_ptr<Frontend> &Each : Languages) {
    std::vector<UnitPair> Pairs;
    if (Error Failure = Each->loadPairs(Both).moveInto(Pairs))
      Run.Log.error("", std::move(Failure));
    std::vector<std::optional<ComparedBuild>> Proved(Pairs.size());
    Run.Pool.forEach(Pairs.size(), [&](size_t Index) {
      ComparedBuild Pair{std::move(Pairs[Index])};
      Run.Pool.say("comparing " + displayPath(Pair.Units[1]->build().source()));
      if (Error Failure = prove(Pair, Both, Opts, Launches, Run.Log))
        return Run.Log.error("", std::move(Failure));
      enrolKernels(Pair, Both, Launches);
      Proved[Index] = std::move(Pair);
    });
    for (std::optional<ComparedBuild> &Pair : Proved)
      if (Pair)
        All.push_back(std::move(*Pair));
  }
  // A sweep leaves most kernels out, and so most entries of the launch file.
  if (!Both.isSweep())
    Launches.reportUnmatched();
  FPIN_CHECK(Program.run());

  if (Device.wantsJobs())
    Run.Pool.forEach(All.size(), [&](size_t Index) {
      if (Error Failure = runKernels(All[Index], Both, Launches, Device))
        Run.Log.warn(All[Index].Units[1]->build().source(),
                     "it was not run on the GPU: " +
                         toString(std::move(Failure)));
    });
  return All;
}

} // namespace fpin

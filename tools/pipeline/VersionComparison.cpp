#include "tools/pipeline/VersionComparison.h"
#include "tools/pipeline/Confirmation.h"
#include "tools/pipeline/WholeLaunches.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

namespace {

/// In a sweep, the kernels that nothing reached are most, and need no run.
bool needsRun(const ComparedKernel &K, const Versions &Both) {
  return K.SharesLaunches && (!Both.isSweep() || !K.isIdentical());
}

/// Those that no build covers come first, and of those a known change before
/// one that is only feared.
std::vector<const LaunchChange *> launchChangesOf(const Unit &New,
                                                  const ptx::Function &Kernel) {
  std::vector<const LaunchChange *> Found;
  std::string Name = launchNameOf(Kernel.Name);
  for (const LaunchChange &Each : New.LaunchChanges)
    if (Each.Kernels.empty() || Each.Kernels.contains(Name))
      Found.push_back(&Each);
  auto RankOf = [](const LaunchChange *Change) {
    return std::pair(Change->IsCompiledIn,
                     is_contained(Change->Settings, AllHostCode));
  };
  stable_sort(Found, [&](auto *A, auto *B) { return RankOf(A) < RankOf(B); });
  return Found;
}

Expected<Comparison> proveAsLaunched(Unit &Old, const ptx::Function &Kernel,
                                     Compiled &New,
                                     const LaunchChange *Change) {
  if (Change && !Change->IsCompiledIn && counterpartOf(Kernel, New.ptx()))
    return Change->describe();
  uint64_t Threads = UINT64_MAX;
  if (const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
      Twin && threadLimitOf(*Twin) < threadLimitOf(Kernel)) {
    FPIN_TRY(Block, Old.soleBlockOf(Kernel));
    Threads = Block.empty() ? Threads : Block[0] * Block[1] * Block[2];
  }
  FPIN_TRY(Result, compare(*Old.Reference, Kernel, New,
                           /*SeeksExpression=*/true, Threads));
  if (!Change || Result.holds())
    return std::move(Result);
  Comparison Explained = Change->describe();
  Explained.Why.Message += "; and " + Result.Why.Message;
  Explained.Moved = std::move(Result.Moved);
  return Explained;
}

/// The kernels that the user has asked to compare with others.
Error addNamedPairs(ComparedBuild &Pair, const ComparisonOptions &Opts) {
  for (const auto &Names : Opts.Pairs) {
    std::array<const ptx::Function *, 2> Both{};
    for (auto [Found, Version, Name] : zip(Both, Pair.Units, Names)) {
      std::vector<const ptx::Function *> Named =
          Version->Reference->entryPoints();
      erase_if(Named, [&, &Name = Name](const ptx::Function *F) {
        return !isKernelNamed(F->Name, Name);
      });
      if (Named.size() != 1)
        return fail("--pair names " + Name + ", but " +
                    displayPath(Version->build().source()) + " has " +
                    (Named.empty()
                         ? "no such kernel"
                         : "several; add the template's arguments, as in '" +
                               readableName(Named[0]->Name) + "'"));
      Found = Named[0];
    }
    Pair.Kernels.push_back(
        {.Function = Both[0],
         .Kept = {Verdict::Unproven,
                  {Cause::LaunchChanged,
                   "they are two kernels, each with its own launch"}},
         .SharesLaunches = false,
         .Partner = Both[1]});
  }
  return Error::success();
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

Error prove(ComparedBuild &Pair, const Versions &Both,
            const ComparisonOptions &Opts, ProblemLog &Log) {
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

  if (!Opts.Pairs.empty())
    return addNamedPairs(Pair, Opts);
  for (const Unit::Kernel &K : Old.Kernels) {
    std::vector<const LaunchChange *> Changes =
        launchChangesOf(New, *K.Function);
    const LaunchChange *Change = Changes.empty() ? nullptr : Changes[0];
    FPIN_TRY(Kept, proveAsLaunched(Old, *K.Function, *New.Reference, Change));
    ComparedKernel &Result =
        Pair.Kernels.emplace_back(ComparedKernel{K.Function, std::move(Kept)});
    Result.SharesLaunches = !Change || Change->IsCompiledIn;
    if (Pair.FusionOff)
      FPIN_CHECK(proveAsLaunched(Old, *K.Function, *Pair.FusionOff, Change)
                     .moveInto(Result.FusionOff));
  }
  addOnlyLaunched(Pair);
  for (const Unit::Kernel &K : New.Kernels)
    if (!counterpartOf(*K.Function, Old.Reference->ptx()))
      Log.warn(NewPath, readableName(K.Function->Name) +
                            " is new, and has nothing to be compared with");
  return Error::success();
}

/// Takes each kernel that has no proof as far as it can go with no GPU.
Error goPastProofs(ComparedBuild &Pair, const RealLaunches &Launches) {
  Unit &Old = *Pair.Units[0], &New = *Pair.Units[1];
  for (ComparedKernel &K : Pair.Kernels) {
    for (auto [Result, Built] : {std::pair{&K.Kept, New.Reference.get()},
                                 {K.FusionOff ? &*K.FusionOff : nullptr,
                                  K.FusionOff ? &*Pair.FusionOff : nullptr}}) {
      // A proof speaks of one launch for both.
      if (Result && Result->holds() && Launches.differByVersion(*K.Function)) {
        *Result = {Verdict::Unproven,
                   {Cause::LaunchChanged,
                    "the launch file gives each version its own launch"}};
        K.SharesLaunches = false;
      }
      if (!Result || Result->holds())
        continue;
      Contest Of{{Old.Reference.get(), Built},
                 {K.Function, K.Partner
                                  ? K.Partner
                                  : counterpartOf(*K.Function, Built->ptx())},
                 {},
                 K.Partner != nullptr};
      for (const LaunchChange *Each : launchChangesOf(New, *K.Function))
        if (!Each->IsCompiledIn && !K.Partner)
          Of.Changes.push_back(Each);
      FPIN_CHECK(compareWholeLaunches(Old, New, Of, Launches, *Result));
      if (Result->Why.Kind != Cause::LaunchChanged)
        FPIN_CHECK(locate(*Old.Reference, *K.Function, *Built, *Result));
    }
    if (std::string Why = K.Kept.holds() ? "" : New.causeOutsideSource();
        !Why.empty())
      K.Kept.Why.Message += "; " + Why;
  }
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
      if (Error Failure = prove(Pair, Both, Opts, Run.Log))
        return Run.Log.error("", std::move(Failure));
      enrolKernels(Pair, Both, Launches);
      Proved[Index] = std::move(Pair);
    });
    for (std::optional<ComparedBuild> &Pair : Proved)
      if (Pair)
        All.push_back(std::move(*Pair));
  }
  FPIN_CHECK(Program.run());
  Run.Pool.forEach(All.size(), [&](size_t Index) {
    const std::string &File = All[Index].Units[1]->build().source();
    Run.Pool.say("comparing the launches of " + displayPath(File));
    if (Error Failure = goPastProofs(All[Index], Launches))
      Run.Log.error(File, std::move(Failure));
  });
  // A sweep leaves most kernels out, and so most entries of the launch file.
  if (!Both.isSweep())
    Launches.reportUnmatched();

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

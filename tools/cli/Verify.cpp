// `fpin verify`: compares two versions of some kernels, whoever wrote them.
#include "tools/cli/Commands.h"
#include "tools/launches/ProgramRun.h"
#include "tools/pipeline/Pairs.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {
namespace {

/// One version under one setting of the switch.
class Version {
public:
  Version(const Build &B, Fusion Switch) : B(B), Switch(Switch) {}

  /// Verdicts come from the build without lines, which is the user's.
  Expected<Compiled &> get(bool LineInfo = false) {
    std::unique_ptr<Compiled> &Slot = Made[LineInfo];
    if (!Slot) {
      FPIN_TRY(Built, Compiled::create(B, {}, {Switch, LineInfo}));
      Slot = std::make_unique<Compiled>(std::move(Built));
    }
    return *Slot;
  }

private:
  const Build &B;
  Fusion Switch;
  std::array<std::unique_ptr<Compiled>, 2> Made;
};

/// The comparison of one pair of builds.
class Case {
public:
  Case(Invocation &Run, UnitPair Both)
      : Run(Run), Units(std::move(Both)),
        Old(Units[0]->build(), Run.referenceFusion()),
        New(Units[1]->build(), Run.referenceFusion()),
        Off(Units[1]->build(), Fusion::Off) {}

  /// All that needs no GPU.
  Error prove() {
    const std::string &NewPath = Units[1]->build().source();
    Run.progress("comparing " + displayPath(NewPath));
    FPIN_TRY(Before, Old.get());
    FPIN_TRY(After, New.get());
    if (Before.entryPoints().empty() && Run.Opts.Paths.size() == 2 &&
        realPath(Run.Opts.Paths[0]) == Units[0]->build().source() &&
        !Run.Out.IsSweep)
      return fail(displayPath(Units[0]->build().source()) +
                  " has no kernel to compare");
    if (std::string Why = Units[1]->build().whyNoFusion(Run.referenceFusion());
        !Why.empty() && Run.Opts.NewFlags.empty())
      Run.warn(NewPath, "this build does not fuse (" + Why +
                            "), so the verdict says nothing of one that does");
    for (const ptx::Function *Kernel : Before.entryPoints()) {
      KernelReport &Row = Rows.emplace_back(describe(Before, *Kernel, 0));
      FPIN_TRY(Kept, compareAndLocate(*Kernel, New));
      Row.Kept = std::move(Kept);
      if (const ptx::Function *Twin = counterpartOf(*Kernel, After.ptx())) {
        Row.After = After.cubin().costOf(Kernel->Name);
        Row.HasFloatAtomics |= hasFloatAtomics(After.ptx(), *Twin);
      }
      if (Run.Opts.Pinned) {
        FPIN_TRY(Pinned, compareAndLocate(*Kernel, Off));
        Row.FusionOff = std::move(Pinned);
      }
      if (!isLeftOut(Row))
        Run.Launches.enrol(Run, *Units[0], {&Before, Kernel, {{"", &After}}});
    }
    for (const ptx::Function *Kernel : After.entryPoints())
      if (!counterpartOf(*Kernel, Before.ptx()))
        Run.warn(NewPath, readableName(Kernel->Name) +
                              " is new, and has nothing to be compared with");
    IsProved = true;
    return Error::success();
  }

  void confirm() {
    if (Error Failure = IsProved ? runKernels() : Error::success())
      Run.warn(Units[1]->build().source(),
               "it was not run on the GPU: " + toString(std::move(Failure)));
  }

  void report() {
    if (!IsProved)
      return;
    for (KernelReport &Row : Rows) {
      Row.Build = Run.Out.Builds.size();
      Run.Out.Kernels.push_back(std::move(Row));
    }
    Run.Out.Builds.push_back(Units[1]->describe(Run.referenceFusion()));
  }

private:
  /// In a sweep, the kernels that nothing reached are most, and need no run.
  bool isLeftOut(const KernelReport &Row) const {
    return Run.Out.IsSweep && Row.isIdentical();
  }

  Expected<Comparison> compareAndLocate(const ptx::Function &Kernel,
                                        Version &With) {
    FPIN_TRY(Before, Old.get());
    FPIN_TRY(After, With.get());
    FPIN_TRY(Result, compare(Before, Kernel, After, /*SeekWitness=*/true));
    if (Result.holds() || Result.Expression)
      return std::move(Result);
    FPIN_TRY(OldLines, Old.get(/*LineInfo=*/true));
    FPIN_TRY(NewLines, With.get(/*LineInfo=*/true));
    if (const ptx::Function *Twin = counterpartOf(Kernel, OldLines.ptx())) {
      FPIN_TRY(Located,
               compare(OldLines, *Twin, NewLines, /*SeekWitness=*/true));
      Result.Where = Located.Where;
      Result.Expression = Located.Expression;
    }
    return std::move(Result);
  }

  Error runKernels() {
    FPIN_TRY(Before, Old.get());
    FPIN_TRY(After, New.get());
    bundle::Bundle Jobs;
    std::vector<KernelReport *> Waiting;
    for (auto [Kernel, Row] : zip(Before.entryPoints(), Rows)) {
      Row.Launched = Units[0]->wasLaunched(Run, *Kernel);
      if (!Run.wantsGpuJobs() || !canRun(*Kernel, After) || isLeftOut(Row))
        continue;
      GpuRequest Request{
          &Before,
          Kernel,
          {{"same flags", &After}},
          &After,
          watchEveryBlock(After.ptx(), *counterpartOf(*Kernel, After.ptx()))};
      Request.IsTimed = true;
      if (Row.Kept && !Row.Kept->holds()) {
        FPIN_TRY(Changes, watchChanges(Before, *Kernel, After));
        append_range(Request.Watches, Changes);
      }
      FPIN_CHECK(Units[0]->describeLaunch(Request));
      Run.Launches.supply(Request);
      if (Run.Opts.Pinned) {
        FPIN_TRY(Built, Off.get());
        Request.Candidates.emplace_back("fusion off", &Built);
      }
      FPIN_CHECK(addJob(Request, Jobs));
      Waiting.push_back(&Row);
    }
    FPIN_TRY(Runs, Run.runOnGpu(Jobs));
    Run.record(std::move(Jobs));
    if (Runs)
      for (auto [Row, Results] : zip(Waiting, *Runs))
        for (auto [Into, Result] :
             zip(std::array{&Row->Kept, &Row->FusionOff}, Results))
          if (*Into)
            takeIn(Result, **Into);
    return Error::success();
  }

  Invocation &Run;
  UnitPair Units;
  bool IsProved = false;
  Version Old, New, Off;
  std::vector<KernelReport> Rows;
};

} // namespace

Error runVerify(Invocation &Run) {
  FPIN_TRY(Sources, Pairing::create(Run));
  Run.Out.IsSweep = Sources.isSweep();
  std::deque<Case> Cases;
  auto Prove = [&](std::vector<UnitPair> Pairs) {
    size_t Known = Cases.size();
    for (UnitPair &Both : Pairs)
      Cases.emplace_back(Run, std::move(Both));
    Run.forEach(Pairs.size(), [&](size_t Index) {
      if (Error Failure = Cases[Known + Index].prove())
        Run.error("", std::move(Failure));
    });
  };
  // The program runs once. By then the CUDA kernels to look out for must be
  // known, and only it tells Triton's specialisations.
  Prove(Sources.cuda());
  if (Expected<std::vector<UnitPair>> Pairs = Sources.triton())
    Prove(std::move(*Pairs));
  else
    Run.error("", Pairs.takeError());
  FPIN_CHECK(finishLaunches(Run));
  if (Cases.empty() && Run.Out.Errors.empty() &&
      (Run.Opts.Revision.empty() || Sources.hasUncovered()))
    return fail("no build could be checked");
  Run.forEach(Cases.size(), [&](size_t Index) { Cases[Index].confirm(); });
  for (Case &Each : Cases)
    Each.report();
  return Run.writeBundle();
}

} // namespace fpin

// `fpin verify`: compares two versions of a file, whoever wrote them.
#include "support/Parallel.h"
#include "tools/Builds.h"
#include "tools/Commands.h"
#include "tools/CudaUnit.h"
#include "tools/Specialisations.h"
#include "tools/Tree.h"
#include "verify/Compare.h"
#include "verify/Symbols.h"
#include "llvm/Support/FileSystem.h"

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

Expected<Comparison> compareAndLocate(Version &Old, const ptx::Function &Kernel,
                                      Version &New) {
  FPIN_TRY(Before, Old.get());
  FPIN_TRY(After, New.get());
  FPIN_TRY(Result, compare(Before, Kernel, After, /*SeekWitness=*/true));
  if (Result.holds() || Result.Where)
    return std::move(Result);
  FPIN_TRY(OldLines, Old.get(/*LineInfo=*/true));
  FPIN_TRY(NewLines, New.get(/*LineInfo=*/true));
  if (const ptx::Function *Twin = counterpartOf(Kernel, OldLines.ptx())) {
    FPIN_TRY(Located, compare(OldLines, *Twin, NewLines, /*SeekWitness=*/true));
    Result.Where = Located.Where;
  }
  return std::move(Result);
}

Error runKernels(Invocation &Run, Unit &Source, Version &Old,
                 ArrayRef<std::pair<std::string, Version *>> New,
                 MutableArrayRef<KernelReport> Rows) {
  FPIN_TRY(Before, Old.get());
  FPIN_TRY(After, New[0].second->get());

  bundle::Bundle Jobs;
  std::vector<KernelReport *> Waiting;
  for (auto [Kernel, Row] : zip(Before.entryPoints(), Rows)) {
    const ptx::Function *Twin = counterpartOf(*Kernel, After.ptx());
    if (!Kernel->IsKernel || !Twin || !haveSameInterface(*Kernel, *Twin))
      continue;
    GpuRequest Request{
        &Before, Kernel, {}, &After, watchEveryBlock(After.ptx(), *Twin), {}};
    FPIN_CHECK(Source.describeLaunch(Request));
    for (const auto &[Name, Each] : New) {
      FPIN_TRY(Built, Each->get());
      Request.Candidates.emplace_back(Name, &Built);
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

struct BuildResult {
  BuildReport Build;
  std::vector<KernelReport> Kernels;
};

Expected<BuildResult> verifyBuild(Invocation &Run, Unit &OldUnit,
                                  Unit &NewUnit) {
  const std::string &OldPath = OldUnit.build().source(),
                    &NewPath = NewUnit.build().source();
  Version Old(OldUnit.build(), Run.referenceFusion());
  Version New(NewUnit.build(), Run.referenceFusion()),
      Off(NewUnit.build(), Fusion::Off);
  FPIN_TRY(Before, Old.get());
  FPIN_TRY(After, New.get());
  if (Before.entryPoints().empty())
    return fail(displayPath(OldPath) + " has no kernel to compare");

  BuildResult Result{NewUnit.describe(Run.referenceFusion()), {}};
  if (!Result.Build.WhyNoFusion.empty())
    Run.warn(NewPath, "this build does not fuse (" + Result.Build.WhyNoFusion +
                          "), so the verdict says nothing of one that does");
  for (const ptx::Function *Kernel : Before.entryPoints()) {
    KernelReport &Row =
        Result.Kernels.emplace_back(describe(Before, *Kernel, 0));
    FPIN_TRY(Kept, compareAndLocate(Old, *Kernel, New));
    Row.Kept = std::move(Kept);
    if (counterpartOf(*Kernel, After.ptx()))
      Row.After = After.cubin().costOf(Kernel->Name);
    if (Run.Opts.Pinned) {
      FPIN_TRY(Pinned, compareAndLocate(Old, *Kernel, Off));
      Row.FusionOff = std::move(Pinned);
    }
  }
  for (const ptx::Function *Kernel : After.entryPoints())
    if (!counterpartOf(*Kernel, Before.ptx()))
      Run.warn(NewPath, readableName(Kernel->Name) +
                            " is new, and has nothing to be compared with");

  std::vector<std::pair<std::string, Version *>> Candidates{
      {"same flags", &New}};
  if (Run.Opts.Pinned)
    Candidates.emplace_back("fusion off", &Off);
  if (Run.wantsGpuJobs())
    if (Error Cause = runKernels(Run, OldUnit, Old, Candidates, Result.Kernels))
      Run.warn(NewPath,
               "it was not run on the GPU: " + toString(std::move(Cause)));
  return Result;
}

/// Two versions of one build.
using Pair = std::array<std::unique_ptr<Unit>, 2>;

Expected<std::vector<Pair>> pairCuda(Invocation &Run, const std::string &Old,
                                     const std::string &New) {
  FPIN_TRY(Planner, BuildPlanner::create(Run));
  // A database knows one of the two, and its flags serve both.
  FPIN_TRY(Specs,
           Planner.buildsOf(Planner.knownSources().contains(Old) ? Old : New));
  std::vector<Pair> Pairs(Specs.size());
  forEachIndex(Specs.size(), Run.Opts.Threads, [&](size_t Index) {
    for (auto [Into, Source] : zip(Pairs[Index], std::array{Old, New})) {
      Specs[Index].Source = Source;
      Expected<NvccBuild> Built = NvccBuild::create(Specs[Index], Run.Store);
      if (!Built)
        return Run.error("", Built.takeError());
      Into = std::make_unique<CudaUnit>(std::move(*Built));
    }
  });
  return Pairs;
}

/// The old version says which specialisations there are.
std::vector<Pair> pairTriton(Invocation &Run, TritonPlanner &Planner,
                             Python &NewTriton, const std::string &Old,
                             const std::string &New) {
  std::set<std::string> Files{Old};
  if (sys::fs::is_directory(Old)) {
    Files.clear();
    for (const std::string &File : listSources(Old))
      if (mayHoldTriton(File))
        Files.insert(File);
  }
  auto TwinOf = [&](const std::string &File) {
    return New + File.substr(Old.size());
  };
  for (const std::string &File : Files)
    Planner.shareRecording(TwinOf(File), File);
  std::vector<std::unique_ptr<TritonUnit>> Units =
      Planner.unitsOf(Files, /*AskedFor=*/true);
  std::vector<Pair> Pairs(Units.size());
  forEachIndex(Units.size(), Run.Opts.Threads, [&](size_t Index) {
    const TritonBuild &Before = Units[Index]->build();
    const Specialisation &Spec = Before.spec();
    std::string File = TwinOf(Spec.File);
    auto Built =
        TritonBuild::create({File, Spec.Kernel, Spec.Settings, Spec.Origin},
                            Before.architecture(), NewTriton, Run.Store);
    if (!Built)
      return Run.error(
          File, fail("the new version of " + Spec.Kernel +
                     " does not compile: " + toString(Built.takeError())));
    Pairs[Index] = {std::move(Units[Index]),
                    std::make_unique<TritonUnit>(std::move(*Built))};
  });
  return Pairs;
}

Error verifyPairs(Invocation &Run, std::vector<Pair> Pairs) {
  erase_if(Pairs, [](const Pair &Both) { return !Both[1]; });
  if (Pairs.empty() && Run.Out.Errors.empty())
    return fail("no build could be checked");
  std::vector<std::optional<BuildResult>> Results(Pairs.size());
  forEachIndex(Pairs.size(), Run.Opts.Threads, [&](size_t Index) {
    if (Expected<BuildResult> Result =
            verifyBuild(Run, *Pairs[Index][0], *Pairs[Index][1]))
      Results[Index] = std::move(*Result);
    else
      Run.error("", Result.takeError());
  });
  for (std::optional<BuildResult> &Result : Results) {
    if (!Result)
      continue;
    for (KernelReport &Row : Result->Kernels) {
      Row.Build = Run.Out.Builds.size();
      Run.Out.Kernels.push_back(std::move(Row));
    }
    Run.Out.Builds.push_back(std::move(Result->Build));
  }
  return Run.writeBundle();
}

} // namespace

Error runVerify(Invocation &Run) {
  const Options &Opts = Run.Opts;
  for (const std::string &Path : Opts.Paths)
    if (!sys::fs::exists(Path))
      return fail(Path + ": no such file");
  std::string Old = realPath(Opts.Paths[0]), New = realPath(Opts.Paths[1]);
  bool AreFolders = sys::fs::is_directory(Old) && sys::fs::is_directory(New);
  for (const std::string &Path : Opts.Paths)
    if (!AreFolders && !sys::fs::is_regular_file(Path))
      return fail(Path + " is not a file");
  if (isPython(Old) != isPython(New))
    return fail("one version is a Python file, and the other is not");
  if (!isPython(Old) && !AreFolders) {
    if (!Opts.RunCommand.empty() || !Opts.NewPython.empty())
      return fail("--run and --new-python are for Triton kernels");
    FPIN_TRY(Pairs, pairCuda(Run, Old, New));
    return verifyPairs(Run, std::move(Pairs));
  }
  if (AreFolders && any_of(listSources(Old), isCudaSource))
    Run.notCovered(Old, "of two folders, only the Triton kernels are compared; "
                        "name each CUDA file");

  FPIN_TRY(Planner, TritonPlanner::create(Run));
  // The two versions may be modules of one name, so each has its own Python.
  FPIN_TRY(NewTriton, startTriton(Opts.NewPython.empty() ? findPython(Opts)
                                                         : Opts.NewPython,
                                  Run.tritonArchitectures()[0]));
  std::vector<Pair> Pairs = pairTriton(Run, Planner, *NewTriton, Old, New);
  FPIN_CHECK(Planner.checkSignatures());
  return verifyPairs(Run, std::move(Pairs));
}

} // namespace fpin

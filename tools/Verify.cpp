// `fpin verify`: compares two versions of a file, whoever wrote them.
#include "support/Parallel.h"
#include "tools/Builds.h"
#include "tools/Commands.h"
#include "verify/Compare.h"
#include "verify/Symbols.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {
namespace {

/// One version under one setting of the switch.
class Version {
public:
  Version(const Build &B, StringRef Preprocessed, Fusion Switch)
      : B(B), Preprocessed(Preprocessed), Switch(Switch) {}

  /// Verdicts come from the build without lines, which is the user's.
  Expected<Compiled &> get(bool LineInfo = false) {
    std::unique_ptr<Compiled> &Slot = Made[LineInfo];
    if (!Slot) {
      FPIN_TRY(Built, Compiled::create(B, Preprocessed, {Switch, LineInfo}));
      Slot = std::make_unique<Compiled>(std::move(Built));
    }
    return *Slot;
  }

private:
  const Build &B;
  StringRef Preprocessed;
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

Error runKernels(Invocation &Run, Version &Old,
                 ArrayRef<std::pair<std::string, Version *>> New,
                 MutableArrayRef<KernelReport> Rows) {
  FPIN_TRY(Before, Old.get());
  FileTexts Texts;
  for (const Dependency &File : Before.build().dependencies()) {
    FPIN_TRY(Text, readFile(File.Real));
    Texts[File.Real] = Text;
  }
  FPIN_TRY(Parsed, parseSource(Before.build(), Texts));
  FPIN_TRY(After, New[0].second->get());

  bundle::Bundle Jobs;
  std::vector<KernelReport *> Waiting;
  for (auto [Kernel, Row] : zip(Before.entryPoints(), Rows)) {
    const ptx::Function *Twin = counterpartOf(*Kernel, After.ptx());
    if (!Kernel->IsKernel || !Twin || !haveSameInterface(*Kernel, *Twin))
      continue;
    GpuRequest Request{&Before,
                       Kernel,
                       {},
                       &After,
                       watchEveryBlock(After.ptx(), *Twin),
                       fieldsOf(*Kernel, Parsed.Kernels)};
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

Expected<BuildResult> verifyBuild(Invocation &Run, BuildSpec Spec,
                                  const std::string &OldPath,
                                  const std::string &NewPath) {
  Spec.Source = OldPath;
  FPIN_TRY(OldBuild, Build::create(Spec, Run.Store));
  Spec.Source = NewPath;
  FPIN_TRY(NewBuild, Build::create(Spec, Run.Store));
  FPIN_TRY(OldText, OldBuild.preprocess({}));
  FPIN_TRY(NewText, NewBuild.preprocess({}));
  Version Old(OldBuild, OldText, Run.referenceFusion());
  Version New(NewBuild, NewText, Run.referenceFusion()),
      Off(NewBuild, NewText, Fusion::Off);
  FPIN_TRY(Before, Old.get());
  FPIN_TRY(After, New.get());
  if (Before.entryPoints().empty())
    return fail(displayPath(OldPath) + " has no kernel to compare");

  BuildResult Result{Run.describe(NewBuild), {}};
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
    if (Error Cause = runKernels(Run, Old, Candidates, Result.Kernels))
      Run.warn(NewPath,
               "it was not run on the GPU: " + toString(std::move(Cause)));
  return Result;
}

} // namespace

Error runVerify(Invocation &Run) {
  for (const std::string &Path : Run.Opts.Paths)
    if (!sys::fs::is_regular_file(Path))
      return fail(
          Path + (sys::fs::exists(Path) ? " is not a file" : ": no such file"));
  std::string Old = realPath(Run.Opts.Paths[0]),
              New = realPath(Run.Opts.Paths[1]);
  FPIN_TRY(Planner, BuildPlanner::create(Run));
  // A database knows one of the two, and its flags serve both.
  FPIN_TRY(Specs,
           Planner.buildsOf(Planner.knownSources().contains(Old) ? Old : New));
  if (Specs.empty())
    return fail("no build could be checked");

  std::vector<std::optional<BuildResult>> Results(Specs.size());
  forEachIndex(Specs.size(), Run.Opts.Threads, [&](size_t Index) {
    if (Expected<BuildResult> Result = verifyBuild(Run, Specs[Index], Old, New))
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

} // namespace fpin

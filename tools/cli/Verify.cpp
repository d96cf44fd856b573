// `fpin verify`: compares two versions of some kernels, whoever wrote them.
#include "tools/cli/Commands.h"
#include "tools/cli/Config.h"
#include "tools/pipeline/Gaps.h"
#include "tools/report/Findings.h"

using namespace llvm;

namespace fpin {

Error runVerify(Session &S, Report &Out) {
  const Options &Opts = S.Opts;
  ProblemLog &Log = S.Run.Log;
  VersionRequest Asked{Opts.Paths, Opts.Revision, {}};
  if (!Opts.Cuda.NewFlags.empty() || !Opts.Cuda.NewNvcc.empty())
    Asked.Rebuilt[Language::Cuda] =
        "--new-flags and --new-nvcc are for CUDA sources";
  if (!Opts.Triton.NewPython.empty())
    Asked.Rebuilt[Language::Triton] = "--new-python is for Triton kernels";
  FPIN_TRY(Both, Versions::select(Asked, S.Tree, S.knownSources(), Log));
  Out.IsSweep = Both.isSweep();
  std::string Config = Opts.ConfigPath.empty() ? "" : realPath(Opts.ConfigPath);
  if (Both.Past && Both.Past->Then.Texts.contains(Config)) {
    FPIN_CHECK(flagsUnder(Both.Past->Then.Texts.at(Config), Opts)
                   .moveInto(Both.OldFlags));
    Log.warn(Config, "it changed; each version gets its own flags, and today's "
                     "other settings");
  }

  // A file that is new or deleted has no pair, and that is no failure.
  std::set<FileProblem> Unpaired = Log.all().NotCovered;
  for (const auto &[Place, What] : Both.Others)
    Log.notCovered(Place, What);
  FPIN_TRY(Builds, compareVersions(Both,
                                   {Opts.referenceFusion(), Opts.Pinned,
                                    !Opts.Cuda.NewFlags.empty(), Opts.Pairs},
                                   S.Languages, S.Launches, S.Program, S.Device,
                                   S.Run));
  bool MissesKernels =
      !Both.Past || any_of(Log.all().NotCovered, [&](const FileProblem &Each) {
        return !Unpaired.contains(Each) && !Both.Doubtful.contains(Each.File);
      });
  std::set<std::string> Read{Config};
  for (const std::unique_ptr<Frontend> &Each : S.Languages)
    Read.merge(Each->flagFiles());
  MissesKernels |= logUncomparedChanges(Both, Builds, Read, S.Tree, Log);
  if (Builds.empty() && !Log.hasErrors() && MissesKernels)
    return fail("no build could be checked");
  describeComparisons(Builds, S.Launches, Out);
  return S.Device.writeBundle();
}

} // namespace fpin

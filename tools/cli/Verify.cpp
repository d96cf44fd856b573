// `fpin verify`: compares two versions of some kernels, whoever wrote them.
#include "tools/cli/Commands.h"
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

  // A file that is new or deleted has no pair, and that is no failure.
  size_t Unpaired = Log.all().NotCovered.size();
  for (const auto &[Place, What] : Both.Others)
    Log.notCovered(Place, What);
  FPIN_TRY(Builds, compareVersions(Both,
                                   {Opts.referenceFusion(), Opts.Pinned,
                                    !Opts.Cuda.NewFlags.empty()},
                                   S.Languages, S.Launches, S.Program, S.Device,
                                   S.Run));
  if (Builds.empty() && !Log.hasErrors() &&
      (!Both.Past || Log.all().NotCovered.size() > Unpaired))
    return fail("no build could be checked");
  describeComparisons(Builds, S.Launches, Out);
  return S.Device.writeBundle();
}

} // namespace fpin

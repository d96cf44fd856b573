// Runs the versions of some kernels on the GPU, and takes the results into
// their verdicts. `fix` and `verify` share it.
#ifndef FPIN_TOOLS_PIPELINE_CONFIRMATION_H
#define FPIN_TOOLS_PIPELINE_CONFIRMATION_H

#include "tools/languages/Unit.h"
#include "tools/launches/GpuSession.h"

namespace fpin {

/// A build whose verdict a run may settle or overturn.
struct Contender {
  std::string Name;
  const Compiled *Built;
  Comparison *Verdict;
};

struct KernelCheck {
  /// Of the reference.
  const ptx::Function *Kernel;
  std::vector<Contender> Contenders;
  /// The inputs must notice a change at these sites of the reference. If the
  /// places are not known there, `Changed` is the build that is watched
  /// instead.
  std::vector<Watch> Sites = {};
  Compiled *Changed = nullptr;
  /// The run is to stand in for a proof, wherever the difference may lie.
  bool LacksProof = false;
};

/// For the kernels of one unit.
class Confirmation {
public:
  /// A final one is timed, and goes into the bundle.
  Confirmation(Unit &Source, const RealLaunches &Launches, GpuSession &Device,
               bool IsFinal)
      : Source(Source), Launches(Launches), Device(Device), IsFinal(IsFinal) {}

  /// What \p Check points to must last until `run`.
  llvm::Error add(const KernelCheck &Check);
  llvm::Error run();

private:
  llvm::Error placeControls(const KernelCheck &Check, GpuRequest &Into) const;

  Unit &Source;
  const RealLaunches &Launches;
  GpuSession &Device;
  bool IsFinal;
  bundle::Bundle Jobs;
  /// By job, then by candidate.
  std::vector<std::vector<Comparison *>> Waiting;
};

} // namespace fpin

#endif

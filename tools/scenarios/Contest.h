// A kernel whose proof has failed, and all that its scenarios are made from.
#ifndef FPIN_TOOLS_SCENARIOS_CONTEST_H
#define FPIN_TOOLS_SCENARIOS_CONTEST_H

#include "tools/launches/LaunchChanges.h"
#include "verify/simulate/Scenario.h"

namespace fpin {

struct Contest {
  /// The old version, and the new. That may lack the kernel.
  std::array<Compiled *, 2> Builds;
  std::array<const ptx::Function *, 2> Kernels;
  /// Those that concern the kernel, and that its builds do not cover.
  std::vector<const LaunchChange *> Changes = {};
  /// The user has named two kernels, each with launches of its own.
  bool IsNamedPair = false;
  KernelCodes Codes = {};
};

} // namespace fpin

#endif

// Scenarios from CUDA's host code: the same call of the function that launches
// a kernel, in both versions.
#ifndef FPIN_TOOLS_SCENARIOS_HOSTSCENARIOS_H
#define FPIN_TOOLS_SCENARIOS_HOSTSCENARIOS_H

#include "matchers/HostProgram.h"
#include "tools/scenarios/Contest.h"

namespace fpin {

struct HostSource {
  const HostProgram &Program;
  llvm::ArrayRef<HostLaunch> Launches;
};

/// None if the source shows no launch of the kernel. The error is a `Reason`
/// if the two versions have no function in common that covers the change.
llvm::Expected<Scenarios> hostScenarios(Contest &Of,
                                        std::array<HostSource, 2> Sources);

} // namespace fpin

#endif

// Runs one function of the host's code on given sizes, and notes its launches.
// Whatever it cannot follow must have no say in them, or it gives up.
#ifndef FPIN_TOOLS_SCENARIOS_HOSTRUN_H
#define FPIN_TOOLS_SCENARIOS_HOSTRUN_H

#include "tools/scenarios/HostValues.h"
#include "verify/simulate/Scenario.h"

namespace fpin {

/// One version's host code, and what all its runs have seen.
struct HostVersion {
  const HostProgram &Program;
  /// Gives the kernel that Clang has mangled so.
  std::function<llvm::Expected<const KernelCode &>(llvm::StringRef)> CodeOf;
  /// If set, the launches of other kernels are left out.
  const ptx::Function *OnlyKernel = nullptr;

  std::map<const HostNode *, TestHistory> Tests = {};
  std::set<const HostFunction *> Entered = {};
  /// The lines of the launches and calls that were made.
  std::set<Position> Made = {};
};

struct HostOutcome {
  Script Steps;
  /// The calls of libraries that got a buffer, before and after the launches.
  std::array<std::vector<std::string>, 2> Others;
};

/// \p Chosen has the values of `HostNode::Outside`. The error is a `Reason`.
llvm::Expected<HostOutcome> runHost(HostVersion &Version,
                                    const HostFunction &Entry,
                                    llvm::ArrayRef<HostValue> Arguments,
                                    const Sizes &Chosen);

} // namespace fpin

#endif

// Scenarios that need no host code: launches that were declared or recorded,
// and made-up ones.
#ifndef FPIN_TOOLS_SCENARIOS_GIVENSCENARIOS_H
#define FPIN_TOOLS_SCENARIOS_GIVENSCENARIOS_H

#include "tools/scenarios/Contest.h"
#include "verify/gpu/Jobs.h"

namespace fpin {

/// One with no free size.
std::unique_ptr<Scenario> fixedScenario(std::array<Script, 2> Scripts,
                                        std::string Origin, Sizes Shown = {});

/// The integer arguments of its first launch.
Sizes integersOf(const Script &Given);

/// Buffers go by the names of the parameters that first point into them.
llvm::Expected<Script> scriptOf(const GpuRequest &Kernel,
                                const bundle::Launch &Given, KernelCodes &Codes,
                                Compiled &Built);

/// Pairs the `Launches` of the two in order. The error may be a `Reason`.
llvm::Expected<Scenarios> givenScenarios(Contest &Of,
                                         const std::array<GpuRequest, 2> &Both);

/// One for each of a few blocks, or for \p Described's own. Both versions get
/// the same launch, and the same parameters by position.
llvm::Expected<Scenarios> madeUpScenarios(Contest &Of,
                                          const GpuRequest &Described);

} // namespace fpin

#endif

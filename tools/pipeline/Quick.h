// Lists candidates from the source alone. It compiles nothing, and imports none
// of the user's code.
#ifndef FPIN_TOOLS_PIPELINE_QUICK_H
#define FPIN_TOOLS_PIPELINE_QUICK_H

#include "tools/project/Exemptions.h"

namespace fpin {

/// Adds those of \p Files, and of the project's headers that they include, to
/// the report. \p AsStandIn says that a compiler was wanted and is missing:
/// then nothing that it finds, and nothing that goes wrong, fails the run.
void listCandidates(Invocation &Run, BuildPlanner &Planner, Exemptions &Exempt,
                    const std::set<std::string> &Files, bool AsStandIn);

} // namespace fpin

#endif

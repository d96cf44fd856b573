// Match, observe, plan, edit, verify, report.
#ifndef FPIN_TOOLS_PIPELINE_PIPELINE_H
#define FPIN_TOOLS_PIPELINE_PIPELINE_H

#include "tools/project/Exemptions.h"

namespace fpin {

llvm::Error runPipeline(Invocation &Run, BuildPlanner &Planner,
                        const SourceSet &Files, Exemptions &Exempt);

} // namespace fpin

#endif

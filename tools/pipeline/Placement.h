// Decides where the helper files go in the user's tree.
#ifndef FPIN_TOOLS_PIPELINE_PLACEMENT_H
#define FPIN_TOOLS_PIPELINE_PLACEMENT_H

#include "rewriters/Rewrite.h"
#include "tools/pipeline/Project.h"

namespace fpin {

llvm::Expected<HelperPlacement> placeHelpers(const Project &P,
                                             const Invocation &Run);

} // namespace fpin

#endif

// Where a patch makes a kernel slower, tries the other exact spelling of its
// sites, and takes the cheaper one.
#ifndef FPIN_TOOLS_PIPELINE_ECONOMY_H
#define FPIN_TOOLS_PIPELINE_ECONOMY_H

#include "tools/pipeline/Judge.h"

namespace fpin {

/// \p Edits are verified and confirmed, and so is the result. It goes by the
/// time of a real launch, and without one by the kernel's `Cost`.
llvm::Expected<Selection> economise(const Project &P,
                                    llvm::ArrayRef<Target> Targets,
                                    const Selection &Edits, Judge &Verifier);

} // namespace fpin

#endif

// `fpin batch`: a patch for each of many checkouts, and one report.
#ifndef FPIN_TOOLS_BATCH_BATCH_H
#define FPIN_TOOLS_BATCH_BATCH_H

#include "tools/cli/Options.h"

namespace fpin {

llvm::Expected<ExitStatus> runBatch(const Options &Opts);

} // namespace fpin

#endif

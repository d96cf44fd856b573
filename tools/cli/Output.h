// Puts a report where the options ask for it.
#ifndef FPIN_TOOLS_CLI_OUTPUT_H
#define FPIN_TOOLS_CLI_OUTPUT_H

#include "tools/cli/Options.h"
#include "tools/report/Report.h"

namespace fpin {

/// Writes the patch, the fixes or the baseline to their files, and prints the
/// report. \p Unsaved is the text of --stdin-filename.
ExitStatus deliverReport(const Options &Opts, Report R,
                         llvm::StringRef Unsaved);

} // namespace fpin

#endif

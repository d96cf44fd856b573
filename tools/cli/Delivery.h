// Turns the verified text into a patch, and puts it into the user's files.
#ifndef FPIN_TOOLS_CLI_DELIVERY_H
#define FPIN_TOOLS_CLI_DELIVERY_H

#include "tools/cli/Options.h"
#include "tools/pipeline/Pipeline.h"
#include "tools/report/Report.h"

namespace fpin {

llvm::Error deliverChanges(const Analysis &Work, const Options &Opts,
                           const SourceSet &Asked, Report &Out);

/// A commit that lacks a helper file which its sources use would not build.
/// \p Read are the files that they include or import.
void checkHelpersAreTracked(const FileTexts &Read, const Options &Opts,
                            RunContext &Run);

} // namespace fpin

#endif

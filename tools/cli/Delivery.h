// Turns the verified text into a patch, and puts it into the user's files.
#ifndef FPIN_TOOLS_CLI_DELIVERY_H
#define FPIN_TOOLS_CLI_DELIVERY_H

#include "tools/cli/Options.h"
#include "tools/pipeline/Pipeline.h"
#include "tools/report/Report.h"

namespace fpin {

/// \p Checkout holds the journal while files are written.
llvm::Error deliverChanges(const Analysis &Work, const Options &Opts,
                           const std::string &Checkout, Report &Out);

} // namespace fpin

#endif

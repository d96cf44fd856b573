// The closing lines of the text report: the answer, and what to do next.
#ifndef FPIN_TOOLS_REPORT_TEXTCONCLUSION_H
#define FPIN_TOOLS_REPORT_TEXTCONCLUSION_H

#include "tools/report/Report.h"

namespace fpin {

/// What a closing sentence does not speak for; empty if there is nothing.
std::string exceptionsTo(const Report &R);

/// Names the helper files that were written.
void printCreated(const Report &R, llvm::raw_ostream &Out);

/// For `check` and `fix`.
void printConclusion(const Report &R, llvm::raw_ostream &Out);

} // namespace fpin

#endif

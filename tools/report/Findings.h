// Turns what the pipeline learned into the report's sites and kernels.
#ifndef FPIN_TOOLS_REPORT_FINDINGS_H
#define FPIN_TOOLS_REPORT_FINDINGS_H

#include "tools/pipeline/Search.h"

namespace fpin {

/// \p Side holds the product, and \p Text is that of the site's file.
SiteReport describeSite(const Site &S, Plan::FindingType Finding, unsigned Side,
                        llvm::StringRef Text);

SiteReport describeTarget(const Project &P, const Target &T);

/// \p Kept and \p Off are the trials of the final edits, with fusion on and
/// off. For `check`, \p Off is that of the original.
llvm::Error reportFindings(Invocation &Run, Project &P,
                           const SearchResult &Found, const Trial &Kept,
                           const Trial &Off);

} // namespace fpin

#endif

// The lines of the text report that explain one site or one verdict.
#ifndef FPIN_TOOLS_REPORT_TEXTDETAILS_H
#define FPIN_TOOLS_REPORT_TEXTDETAILS_H

#include "tools/report/Report.h"
#include "llvm/ADT/SetVector.h"

namespace fpin {

using Names = llvm::SetVector<std::string, std::vector<std::string>,
                              std::set<std::string>>;

/// Such as "a, b and 3 more".
std::string listed(const Names &All, size_t MaxShown = 6);

/// On one line, and short enough to read.
std::string brief(llvm::StringRef Code, size_t Limit = 100);

/// How many outputs of a run differ, and by how many ulps.
std::string describeDifference(const GpuResult &G);

/// What the compiler does there, or what the rule says.
std::string findingOf(const SiteReport &S);

/// Both sides of the place where a proof failed.
void printMismatch(const Mismatch &Parting, unsigned Indent,
                   llvm::raw_ostream &Out);

/// \p Prefix says which build it is about.
void printDetails(const Comparison &C, llvm::StringRef Prefix,
                  bool QuotesSource, llvm::raw_ostream &Out);

} // namespace fpin

#endif

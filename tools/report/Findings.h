// Turns the results of the stages into the report's builds, kernels and sites.
#ifndef FPIN_TOOLS_REPORT_FINDINGS_H
#define FPIN_TOOLS_REPORT_FINDINGS_H

#include "tools/pipeline/Pipeline.h"
#include "tools/pipeline/Quick.h"
#include "tools/pipeline/VersionComparison.h"
#include "tools/report/Report.h"

namespace fpin {

/// Advisory ones do not fail the run.
void describeCandidates(const Candidates &Found, bool AreAdvisory,
                        Report &Into);

/// For `explain`, each site gets the instructions that it became.
llvm::Error describeAnalysis(const Analysis &Work, const Rule &Active, Aim Goal,
                             const RealLaunches &Launches, Report &Into);

void describeComparisons(llvm::ArrayRef<ComparedBuild> Builds,
                         const RealLaunches &Launches, Report &Into);

} // namespace fpin

#endif

// Gathers what keeps kernels from giving their bits with fusion off, by cause.
#ifndef FPIN_TOOLS_REPORT_BLOCKERS_H
#define FPIN_TOOLS_REPORT_BLOCKERS_H

#include "tools/pipeline/Pipeline.h"
#include "tools/report/Report.h"

namespace fpin {

/// The line of the user's that a sum of the reference comes from, if it is
/// known; and if the sum is no site, why not.
std::pair<Position, Reason> originOf(const Project &P, const Unit &U,
                                     const Unit::Kernel &K,
                                     const InstructionRef &Sum);

/// \p Described has the kernels and the sites of \p Work already.
std::vector<Blocker> rankBlockers(const Analysis &Work,
                                  const Report &Described);

} // namespace fpin

#endif

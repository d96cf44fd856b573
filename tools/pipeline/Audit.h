// The stage of `audit`: lists all that each kernel's source leaves open.
#ifndef FPIN_TOOLS_PIPELINE_AUDIT_H
#define FPIN_TOOLS_PIPELINE_AUDIT_H

#include "tools/pipeline/Opening.h"
#include "tools/pipeline/Pipeline.h"

namespace fpin {

/// \p Work has been observed and planned. \p IsWhole adds the fused sums, and
/// sorts the configs of autotuners. A build that fails is logged.
Audit audit(const Analysis &Work, const Narrowing &Only, bool IsWhole,
            const RealLaunches &Launches, Exemptions &Exempt, RunContext &Run);

} // namespace fpin

#endif

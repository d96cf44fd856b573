// Runs a PTX function symbolically, over all of its paths at once.
#ifndef FPIN_VERIFY_PROVER_TRACER_H
#define FPIN_VERIFY_PROVER_TRACER_H

#include "support/Reason.h"
#include "verify/isa/ControlFlow.h"
#include "verify/prover/Trace.h"

namespace fpin {

struct TraceResult : Trace {
  /// Why no proof may rest on this trace, if none may. It is worth looking at
  /// either way.
  Reason Problem;
};

/// The reason to give once the graph's conditions have overflowed.
Reason tooIntricate();

/// Where paths meet, values become selects on the paths' conditions. A loop's
/// body runs once, with a symbol for each variable that the loop carries.
TraceResult traceFunction(TermGraph &G, const ptx::Module &M,
                          const ptx::Function &F, const ControlFlow &Flow,
                          const TraceOptions &Options);

} // namespace fpin

#endif

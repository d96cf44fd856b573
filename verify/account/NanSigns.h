// The prover's rules keep every bit of a result but those of a NaN. This finds
// the instructions that can tell, and says how a NaN's sign comes to each.
#ifndef FPIN_VERIFY_ACCOUNT_NANSIGNS_H
#define FPIN_VERIFY_ACCOUNT_NANSIGNS_H

#include "verify/account/Correspondence.h"
#include "verify/prover/Trace.h"

namespace fpin::flow {

void noteNanSigns(Evidence &Known, Correspondence &Paired, Contractions &Into);

} // namespace fpin::flow

#endif

// The dataflow of a routine of machine code.
#ifndef FPIN_VERIFY_ACCOUNT_SASSDATAFLOW_H
#define FPIN_VERIFY_ACCOUNT_SASSDATAFLOW_H

#include "verify/account/SassMeaning.h"

namespace fpin::flow {

/// Adds \p Of to \p G. A node's instruction is its index in \p Code.
void readRoutine(Graph &G, const sass::Listing &Code, const sass::Routine &Of,
                 const Banks &Constants);

} // namespace fpin::flow

#endif

// Finds the math functions that a statement calls, in CUDA or in Triton, from
// its text. That only ever words a report.
#ifndef FPIN_VERIFY_COMPARE_LIBRARYCALLS_H
#define FPIN_VERIFY_COMPARE_LIBRARYCALLS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace fpin {

/// Those whose results no standard fixes, as they are spelled. A root is not
/// among them, nor is an intrinsic such as `__expf`.
llvm::SmallVector<llvm::StringRef> libraryCallsIn(llvm::StringRef Statement);

} // namespace fpin

#endif

// Tells which site each sum of the untouched build comes from. A probe build,
// in which each site's operand carries a tag, is laid beside it; the probe
// names the sums, and the untouched build says what became of them.
#ifndef FPIN_VERIFY_OBSERVE_OBSERVE_H
#define FPIN_VERIFY_OBSERVE_OBSERVE_H

#include "verify/Observation.h"
#include "verify/compile/Compiled.h"

namespace fpin {

/// Tag N marks side N % 2 of site N / 2. \p IsCall tells the sites that are
/// calls of overloaded operators, which take the sums inside those operators.
llvm::Expected<KernelObservation>
observe(Compiled &Reference, const ptx::Function &Kernel,
        const ptx::Module &Probe,
        llvm::function_ref<bool(unsigned Site)> IsCall);

/// The sums of a kernel that another build seems to fuse in another way; and of
/// those, the ones whose counterpart is beyond doubt.
struct MovedSums {
  std::vector<InstructionRef> All, Certain;
};

llvm::Expected<MovedSums> movedSums(Compiled &Old, const ptx::Function &Kernel,
                                    Compiled &New);

} // namespace fpin

#endif

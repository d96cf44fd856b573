// Where a proof stops, compares the kernel's whole launches with no GPU.
#ifndef FPIN_TOOLS_PIPELINE_WHOLELAUNCHES_H
#define FPIN_TOOLS_PIPELINE_WHOLELAUNCHES_H

#include "tools/languages/Unit.h"

namespace fpin {

/// Takes the outcome into \p Proof, which is `unproven`. The launches are those
/// of the launch file or the program, else of the host's code, else made up.
llvm::Error compareWholeLaunches(Unit &Old, Unit &New, Contest &Of,
                                 const RealLaunches &Launches,
                                 Comparison &Proof);

/// The same for an edit of fpin's own, but only a witness counts.
llvm::Error seekWitness(Unit &Source, const ptx::Function &Kernel,
                        Compiled &Edited, const RealLaunches &Launches,
                        Comparison &Proof);

/// The verdict on two configs of an autotuned kernel.
llvm::Expected<Comparison> compareConfigs(Unit &First, Unit &Second,
                                          const RealLaunches &Launches);

} // namespace fpin

#endif

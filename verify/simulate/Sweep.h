// Chooses the sizes at which a scenario is tried: small ones, ones that leave a
// tail, and those on the far side of each bound that its code tests.
#ifndef FPIN_VERIFY_SIMULATE_SWEEP_H
#define FPIN_VERIFY_SIMULATE_SWEEP_H

#include "verify/simulate/Scenario.h"
#include "verify/simulate/Trial.h"

namespace fpin {

struct SweepResult {
  /// The one that decides; `Equal` if all that ran were.
  Trial Worst;
  Sizes At;
  Simulation Summary;
  /// For a reason that lies in the host's code.
  Position HostLine;
  /// What the program's sizes are multiples of, where those of a fault are not.
  Sizes Misaligned;
};

/// \p Hastily stops at the first difference, whatever its kind.
llvm::Expected<SweepResult> sweep(Scenario &Wanted, Routines &Code,
                                  TrialOptions Options, bool Hastily);

} // namespace fpin

#endif

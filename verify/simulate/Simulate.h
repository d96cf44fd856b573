// Gives the verdict on a kernel's whole launches, where its proof has stopped.
#ifndef FPIN_VERIFY_SIMULATE_SIMULATE_H
#define FPIN_VERIFY_SIMULATE_SIMULATE_H

#include "verify/Verdict.h"
#include "verify/simulate/Scenario.h"

namespace fpin {

struct SimulationOptions {
  /// Any difference will do, whatever its kind.
  bool Hastily = false;
  bool QuotesLines = true;
  /// See TrialOptions.
  bool IsHopper = false, ComparesCommonOnly = false;
  /// A difference in such a kernel is left to its own verdict.
  std::function<bool(const ptx::Function &)> IsJudgedApart =
      [](const ptx::Function &) { return false; };
};

/// `tested` if all scenarios are equal, and `differs` if one has a witness. Of
/// made-up ones, all that run must agree.
llvm::Expected<Comparison> simulate(const Scenarios &All,
                                    const SimulationOptions &Options);

} // namespace fpin

#endif

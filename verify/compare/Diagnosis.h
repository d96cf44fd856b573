// Explains a failed proof: follows the terms of both versions down to the
// places at which they part. It pairs operands by their looks, so it may be
// wrong, and no verdict rests on it.
#ifndef FPIN_VERIFY_COMPARE_DIAGNOSIS_H
#define FPIN_VERIFY_COMPARE_DIAGNOSIS_H

#include "verify/Verdict.h"
#include "verify/prover/Prover.h"

namespace fpin {

struct Parting {
  /// With printed terms, and no source yet.
  Mismatch Sides;
  Reason Why;
  /// In the old function and in the new one.
  std::array<std::optional<unsigned>, 2> Instructions;
};

struct Diagnosis {
  std::optional<Parting> First;
  /// The first at which a floating operation differs.
  std::optional<Parting> Floating;
  /// Every floating operation was laid beside its counterpart.
  bool IsComplete = false;
};

/// Takes a bounded number of steps, however large the functions are.
Diagnosis diagnose(const Subject &Old, const Subject &New, TracedPair &Failed);

} // namespace fpin

#endif

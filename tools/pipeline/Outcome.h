// What the verifier makes of a unit: plain data.
#ifndef FPIN_TOOLS_PIPELINE_OUTCOME_H
#define FPIN_TOOLS_PIPELINE_OUTCOME_H

#include "verify/Variant.h"
#include "verify/Verdict.h"
#include "verify/isa/Cubin.h"

namespace fpin {

/// One unit with one set of edits.
struct Outcome {
  /// Why it could not be built or compared; then the lists are empty.
  std::string Failure;
  /// By kernel.
  std::vector<Comparison> Verdicts = {};
  std::vector<Cost> Costs = {};
  /// The kernels that are not kept, and whose loops have changed their sizes.
  std::vector<unsigned> Reshaped = {};
  /// How it was built.
  Variant Setting = {};
};

} // namespace fpin

#endif

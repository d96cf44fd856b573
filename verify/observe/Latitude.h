// Finds the instructions whose results PTX, or the launch, leaves open. It may
// guess which sums the threads share.
#ifndef FPIN_VERIFY_OBSERVE_LATITUDE_H
#define FPIN_VERIFY_OBSERVE_LATITUDE_H

#include "verify/isa/Ptx.h"

namespace fpin {

enum class Latitude : uint8_t {
  ApproximateDivision,
  ApproximateFunction,
  Flushes,
  Tf32,
  Atomic,
  /// It adds what other threads have worked out.
  SharedSum,
  /// It goes round a loop whose step is the size of the block or the grid.
  StridedSum,
};

/// By instruction, in order.
std::vector<std::pair<unsigned, Latitude>> latitudeIn(const ptx::Function &F);

} // namespace fpin

#endif

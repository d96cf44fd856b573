// What the host's code alone shows of the sizes that are too large to run.
#ifndef FPIN_VERIFY_SIMULATE_FARSIZES_H
#define FPIN_VERIFY_SIMULATE_FARSIZES_H

#include "verify/simulate/Scenario.h"

namespace fpin {

/// A size from which on the versions may part, as no smaller one can show.
struct FarSize {
  Sizes At;
  /// What happens there.
  std::string Event;
  /// Without an equal run there, the smaller sizes are no reason for a yes.
  bool IsNeeded = false;
};

/// Each size grows alone from \p Ground, up to the largest that it is used at.
std::vector<FarSize> farSizesOf(Scenario &Wanted, const Sizes &Ground);

} // namespace fpin

#endif

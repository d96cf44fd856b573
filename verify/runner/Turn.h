// Lets one user's runners share the GPU, but have it alone while they time.
#ifndef FPIN_VERIFY_RUNNER_TURN_H
#define FPIN_VERIFY_RUNNER_TURN_H

#include "verify/runner/Event.h"

namespace fpin::runner {

/// Held until it is destroyed. Where no lock can be made, nothing waits.
class Turn {
public:
  /// While it waits, \p Report hears that the process is alive.
  Turn(bool Alone, const Sink &Report);
  Turn(const Turn &) = delete;
  ~Turn();

private:
  int Lock;
};

} // namespace fpin::runner

#endif

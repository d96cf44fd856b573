// Runs a bundle in a child process, and starts another when a kernel kills it.
#ifndef FPIN_VERIFY_RUNNER_SUPERVISOR_H
#define FPIN_VERIFY_RUNNER_SUPERVISOR_H

#include "verify/runner/Tally.h"

namespace fpin::runner {

struct DeviceInfo {
  /// With no architecture, the name says why there is no device.
  std::string Name, Architecture;
};

/// Asks in a child, because a process that has used the driver cannot fork.
DeviceInfo describeDevice();

std::vector<Tally> runBundle(const bundle::Bundle &B);

} // namespace fpin::runner

#endif

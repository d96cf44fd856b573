// Makes launches up for a kernel that has no real ones.
#ifndef FPIN_VERIFY_RUNNER_MADEUP_H
#define FPIN_VERIFY_RUNNER_MADEUP_H

#include "verify/bundle/Bundle.h"
#include "verify/runner/Values.h"

namespace fpin::runner {

/// A job's launches, or the shapes of its made-up ones, are numbered from 0 up
/// to this.
unsigned shapeCount(const bundle::Job &J);

/// What every version of the kernel allows.
struct Limits {
  unsigned Threads, SharedBytes;
};

struct MadeUpLaunch {
  bundle::Launch Launch;
  /// Its integers, in words.
  std::string Integers;
};

MadeUpLaunch makeUpLaunch(const bundle::Job &J, unsigned Shape, Range From,
                          Limits Allowed);

} // namespace fpin::runner

#endif

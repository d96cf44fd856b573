// Runs one job of a bundle under one launch, made up or recorded.
#ifndef FPIN_VERIFY_RUNNER_EXPERIMENT_H
#define FPIN_VERIFY_RUNNER_EXPERIMENT_H

#include "verify/bundle/Bundle.h"
#include "verify/runner/Driver.h"
#include <functional>

namespace fpin::runner {

/// A job's launches are numbered from 0 up to this.
unsigned shapeCount(const bundle::Job &J);

/// What an experiment reports. It crosses a pipe, so it holds no pointers.
struct Event {
  enum KindType : uint8_t {
    /// Program `Subject` is about to run: a candidate, or -1 for any other.
    Starting,
    Equal,
    Differs,
    /// The reference, or the candidate, does not agree with itself.
    Unstable,
    /// The nudge at watched place `Subject` changed the output.
    Noticed,
    /// The process is about to end, for the reason in `Text`.
    Failed,
    /// The worker goes on to task `Subject`.
    NextTask,
  };
  KindType Kind = Starting;
  int Subject = -1;
  bool NanPayloadsDiffer = false;
  /// For `Differs`. The distance is negative where it has no meaning.
  int64_t Index = 0, Ulps = -1;
  uint64_t Want = 0, Got = 0;
  unsigned Bytes = 0;
  std::array<char, 96> Buffer{};
  std::array<char, 256> Text{};
};

/// Watched places in \p Noticed need no further control run.
void runExperiment(Driver &Gpu, const bundle::Bundle &B, const bundle::Job &J,
                   unsigned Shape, std::vector<bool> &Noticed,
                   const std::function<void(const Event &)> &Report);

} // namespace fpin::runner

#endif

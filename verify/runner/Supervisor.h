// Runs a bundle in a child process, and starts another when a kernel kills it.
#ifndef FPIN_VERIFY_RUNNER_SUPERVISOR_H
#define FPIN_VERIFY_RUNNER_SUPERVISOR_H

#include "verify/runner/Experiment.h"

namespace fpin::runner {

/// The sum of a job's events over all its launches.
class Tally {
public:
  explicit Tally(const bundle::Job &J)
      : Noticed(J.Watched.size()), J(J), Candidates(J.Candidates.size()) {}

  void add(const Event &E);

  struct Outcome {
    /// "equal", "blind", "differs", "nondeterministic" or "not-run".
    std::string Result;
    std::string Detail;
    bool NanPayloadsDiffer = false;
    /// The first element that differs, if one does.
    std::optional<Event> Difference = std::nullopt;
  };
  Outcome outcomeOf(size_t Candidate) const;

  std::vector<bool> Noticed;

private:
  struct Record {
    unsigned EqualRuns = 0;
    bool Unstable = false, NanPayloadsDiffer = false;
    std::optional<Event> Difference;
    std::string Fault;
  };
  const bundle::Job &J;
  std::vector<Record> Candidates;
  int Running = -1;
  std::string LastFailure;
};

struct DeviceInfo {
  /// With no architecture, the name says why there is no device.
  std::string Name, Architecture;
};

/// Asks in a child, because a process that has used the driver cannot fork.
DeviceInfo describeDevice();

std::vector<Tally> runBundle(const bundle::Bundle &B);

} // namespace fpin::runner

#endif

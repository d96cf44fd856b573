// Sums up a job's events over all its launches.
#ifndef FPIN_VERIFY_RUNNER_TALLY_H
#define FPIN_VERIFY_RUNNER_TALLY_H

#include "verify/bundle/Bundle.h"
#include "verify/runner/Event.h"
#include <set>

namespace fpin::runner {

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
    /// Of the launch that takes the reference longest.
    std::optional<Event> Timing = std::nullopt;
  };
  Outcome outcomeOf(size_t Candidate) const;

  /// No further launch could change its result.
  bool isSettled(size_t Candidate) const {
    return Candidates[Candidate].Difference || hasFailed(Candidate);
  }
  bool hasFailed(size_t Candidate) const {
    return !Candidates[Candidate].Fault.empty();
  }

  std::vector<bool> Noticed;
  /// The launches that the reference and a candidate ran to their end.
  std::set<unsigned> Completed;

private:
  struct Record {
    unsigned EqualRuns = 0;
    bool Unstable = false, NanPayloadsDiffer = false;
    std::optional<Event> Difference, Timing;
    std::string Fault;
  };
  Outcome judge(const Record &R) const;

  const bundle::Job &J;
  std::vector<Record> Candidates;
  int Running = -1;
  std::string LastFailure;
};

/// "recorded", "declared" or "made-up".
std::string originOfLaunches(const bundle::Job &J, size_t First = 0);

} // namespace fpin::runner

#endif

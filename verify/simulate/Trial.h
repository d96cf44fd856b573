// Runs both versions at one size, and compares what they leave in memory.
#ifndef FPIN_VERIFY_SIMULATE_TRIAL_H
#define FPIN_VERIFY_SIMULATE_TRIAL_H

#include "verify/Verdict.h"
#include "verify/execute/Execute.h"

namespace fpin {

struct TrialOptions {
  /// For each version, in the units of `MaxWork`.
  uint64_t Budget = MaxWork;
  /// How many terms a search for a witness may evaluate.
  uint64_t SearchBudget = 20'000'000;
  /// Both are built for sm_90.
  bool IsHopper = false;
  /// See ExecutionOptions. A trial sets it when it has had to.
  bool SettlesBranches = false;
  /// Only the elements that both versions write count.
  bool ComparesCommonOnly = false;
};

struct Trial {
  enum KindType : uint8_t {
    /// The old version does not run at this size, or writes nothing.
    Void,
    /// The new version rejects it.
    Rejected,
    Equal,
    Undecided,
    Differs
  };

  KindType Kind = Equal;
  Reason Why = {};
  /// Where the old and the new version part, and what each has there.
  std::array<PlaceId, 2> Places = {};
  std::array<std::string, 2> Shown = {};
  /// For a race.
  PlaceId OtherAccess = 0;
  Difference Found = {};
  bool IsOtherFormula = false;
  /// The versions write the same elements, as far as there is a thread for
  /// each.
  bool OutgrowsGrid = false;
  bool OldWrites = false;
  /// Some terms differ, so a longer search might find a witness.
  bool HasSuspects = false;
  /// See Simulation::Limits.
  std::set<std::string> Limits = {};
  /// Of the costlier version, and of the search.
  uint64_t Work = 0, SearchWork = 0;
};

Trial runTrial(const std::array<Script, 2> &Scripts, Routines &Code,
               TrialOptions &Options);

} // namespace fpin

#endif

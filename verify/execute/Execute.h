// Runs every thread of a script's launches. Integers and addresses are numbers,
// and the data stay terms, so one run speaks for all data at its sizes.
#ifndef FPIN_VERIFY_EXECUTE_EXECUTE_H
#define FPIN_VERIFY_EXECUTE_EXECUTE_H

#include "support/Reason.h"
#include "verify/execute/Routine.h"

namespace fpin {

/// Work is counted in integer instructions of one thread. An instruction on
/// data counts as `TermWork` of them.
constexpr uint64_t TermWork = 40, MaxWork = 600'000'000;
/// These keep both versions together below 2 GB.
constexpr uint64_t MaxTerms = 7'000'000, MaxCellBytes = 300'000'000;

/// Gives terms numbers, where the executor cannot go on without them.
class Oracle {
public:
  /// If the term rests on no input.
  virtual std::optional<uint64_t> certainValueOf(TermId Id) = 0;
  /// Its value on some inputs, which from then on keep theirs.
  virtual std::optional<uint64_t> settle(TermId Id) = 0;

protected:
  ~Oracle() = default;
};

struct ExecutionOptions {
  /// 0 for the old one.
  unsigned Version = 0;
  /// Runs the last block, warp and lane first.
  bool Backward = false;
  /// Settles a branch on data, where it would follow both ways.
  bool SettlesBranches = false;
  uint64_t Budget = MaxWork;
};

/// Something that a run met, and where.
struct Incident {
  Reason Why;
  /// For a race, the later access comes first.
  std::array<PlaceId, 2> Places = {};

  explicit operator bool() const { return static_cast<bool>(Why); }
};

struct Execution {
  struct Output {
    Region Memory;
    std::optional<uint64_t> Size;
    bool IsScratch = false, IsVariable = false;
  };

  /// By the name of the buffer or the variable.
  std::map<std::string, Output> Outputs;
  uint64_t Work = 0;

  /// Why it did not reach its end.
  Incident Stop;
  /// The first of each kind. After these, the run goes on.
  Incident Race, WarpRace, Atomics, OutOfBounds, FailedLaunch;
  /// A read of a copy in flight gives an undefined value, and is no race unless
  /// that is used.
  Incident EarlyRead;
  /// The order of `Atomics` decides who gets which place or value, as in a
  /// queue.
  bool HasTickets = false;
  /// The first address or branch for which the oracle settled some input.
  Incident Settled;
};

/// All that the runs of both versions at one size share.
struct Stage {
  Inputs &Data;
  Routines &Code;
  Oracle &Numbers;
  /// For each term, the instruction that first made it.
  std::vector<PlaceId> Origins = {};
};

/// Its grid, its block and its shared memory are within the limits.
bool driverTakes(const Script::Launch &Wanted);

Execution execute(const Script &Wanted, Stage &On,
                  const ExecutionOptions &Options);

} // namespace fpin

#endif

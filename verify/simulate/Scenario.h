// One use of a kernel in both versions, at whatever sizes it is asked for.
#ifndef FPIN_VERIFY_SIMULATE_SCENARIO_H
#define FPIN_VERIFY_SIMULATE_SCENARIO_H

#include "support/Formula.h"
#include "support/Reason.h"
#include "verify/execute/Script.h"
#include "verify/execute/TestHistory.h"

namespace fpin {

class Scenario {
public:
  /// An integer that the host's code is given.
  struct Size {
    std::string Name;
    int64_t Multiple = 1, Most = INT32_MAX;
    /// `Most` is what the program uses, and not just what fits the type.
    bool IsUsed = false;
  };
  struct HostTest {
    unsigned Version;
    Position Where;
    TestHistory Seen;
  };

  virtual ~Scenario() = default;

  /// Fails with a `Reason`: `SizeRejected` if the old version does not take
  /// these sizes, and `Faults` if only the new one does not.
  virtual llvm::Expected<std::array<Script, 2>>
  scriptsAt(const Sizes &Chosen) = 0;
  /// The tests of integers that the host's code has made so far.
  virtual std::vector<HostTest> hostTests() const { return {}; }
  /// Why equal terms at the sizes so far would not cover the change.
  virtual Reason whyIncomplete() const { return Uncovered; }

  /// Such as "launch() at k.cu:12".
  std::string Origin;
  std::vector<Size> Free;
  /// Those that are not free, for the report.
  Sizes Fixed;
  /// The floating arguments that are not free either.
  std::map<std::string, double> Constants;
  std::set<std::string> Limits;
  Reason Uncovered;
  /// No source shows it, so it counts only if it reaches every store.
  bool IsMadeUp = false;
};

/// Such as "n = 37, rows = 2".
std::string describe(const Sizes &Chosen);

using Scenarios = std::vector<std::unique_ptr<Scenario>>;

/// Keeps the code of the kernels that scripts name.
class KernelCodes {
public:
  /// Fails with a `Reason` if the machine code cannot be read.
  llvm::Expected<const KernelCode &> of(Compiled &Built,
                                        const ptx::Function &Kernel);

private:
  std::map<const ptx::Function *, KernelCode> Known;
};

} // namespace fpin

#endif

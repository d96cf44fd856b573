// The five answers to "did a bit change?": plain data.
#ifndef FPIN_VERIFY_VERDICT_H
#define FPIN_VERIFY_VERDICT_H

#include "verify/Observation.h"

namespace fpin {

/// From the best to the worst.
enum class Verdict : uint8_t {
  Identical,
  Equivalent,
  Tested,
  Unproven,
  Differs
};

inline llvm::StringRef nameOf(Verdict V) {
  return std::array{"identical", "equivalent", "tested", "unproven",
                    "differs"}[static_cast<size_t>(V)];
}

/// What a GPU run found.
struct GpuResult {
  enum KindType : uint8_t {
    /// Equal bits, on inputs that notice a change at every watched place.
    Equal,
    /// Equal bits, but a control went unnoticed.
    Blind,
    Differs,
    /// The reference does not agree with itself.
    Nondeterministic,
    /// No made-up launch ran the reference to its end.
    NotRun,
  };
  KindType Kind = NotRun;
  std::string Detail;
  std::string Device;
  bool NanPayloadsDiffer = false;
  /// For `Differs`: the first element that does.
  std::string Buffer, OldBits, NewBits;
  int64_t Index = 0;
  std::optional<uint64_t> Ulps;
};

inline llvm::StringRef nameOf(GpuResult::KindType Kind) {
  return std::array{"equal", "blind", "differs", "nondeterministic",
                    "not-run"}[Kind];
}

struct Comparison {
  Verdict Kind = Verdict::Identical;
  /// For `Unproven` and `Differs`.
  std::string Reason = {};
  Position Where = {};
  /// The reference's sums that the new build fuses in another way.
  std::vector<InstructionRef> Moved = {};
  std::optional<GpuResult> Gpu = std::nullopt;

  bool holds() const { return Kind <= Verdict::Tested; }
};

} // namespace fpin

#endif

// The five answers to "did a bit change?": plain data.
#ifndef FPIN_VERIFY_VERDICT_H
#define FPIN_VERIFY_VERDICT_H

#include "support/Formula.h"
#include "support/Reason.h"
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

/// The medians and interquartile ranges of one launch's times, in nanoseconds.
struct Timing {
  uint64_t Old, OldSpread, New, NewSpread, Rounds;
  std::string Launch;

  double ratio() const {
    return static_cast<double>(New) / std::max<uint64_t>(Old, 1);
  }
  bool isSlower() const { return ratio() > 1.03; }
};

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
    /// No launch ran the reference to its end.
    NotRun,
  };
  KindType Kind = NotRun;
  std::string Detail;
  std::string Device;
  bool NanPayloadsDiffer = false;
  /// "recorded", "declared" or "made-up".
  std::string Launches;
  uint64_t Controls = 0, ControlsNoticed = 0;
  std::optional<Timing> Time;
  /// For `Differs`: the first element that does.
  std::string Buffer, OldBits, NewBits;
  int64_t Index = 0;
  std::optional<uint64_t> Ulps;
  /// Of that launch: its number, the elements that it wrote, how many of them
  /// lie how many ulps apart, and a bundle that repeats it.
  std::optional<size_t> Launch;
  uint64_t Outputs = 0;
  std::vector<std::pair<std::string, uint64_t>> Histogram;
  std::string Bundle;

  uint64_t differing() const {
    uint64_t Count = 0;
    for (const auto &Class : Histogram)
      Count += Class.second;
    return Count;
  }
  double share() const {
    return static_cast<double>(differing()) / std::max<uint64_t>(Outputs, 1);
  }
};

inline llvm::StringRef nameOf(GpuResult::KindType Kind) {
  return std::array{"equal", "blind", "differs", "nondeterministic",
                    "not-run"}[Kind];
}

/// A statement of the source.
struct Quotation {
  Position Where;
  std::string Text;
};

/// The first place at which the terms of two versions part.
struct Mismatch {
  enum KindType : uint8_t {
    Address,
    Guard,
    LoopCount,
    /// A floating operation differs, so the rounding may.
    FloatingValue,
    /// Any other: an integer, or one input for another.
    Value,
    /// A store, a barrier or a call has no counterpart in its place.
    Effect,
    /// The host launches the two versions in different ways.
    Launch,
  };
  struct Side {
    /// As the prover prints it; empty if this version has nothing there.
    std::string Term;
    /// Unknown until `locate` has run. For a file as it was in a revision there
    /// may be a text and no place, since its lines are not today's. A
    /// launch has its place in the revision.
    Quotation Source;
  };

  KindType Kind = Value;
  Side Old, New;
};

inline llvm::StringRef nameOf(Mismatch::KindType Kind) {
  return std::array{"address", "guard",  "loop-count", "floating-value",
                    "value",   "effect", "launch"}[Kind];
}

/// What kind of change a witness shows.
struct Difference {
  /// From the mildest to the worst.
  enum KindType : uint8_t { Rounding, Value, Unwritten, OutOfBounds, Race };
  /// An element of a buffer, or a floating argument.
  struct Element {
    std::string Name, Type;
    /// In bytes.
    int64_t Offset = 0;
    /// Unset for a NaN, and for what rests on memory that nobody wrote.
    std::optional<uint64_t> Bits = std::nullopt;
  };

  KindType Kind = Value;
  /// In a user's words, such as "the order of this sum"; it may be empty.
  std::string Cause = {};
  Sizes At = {};
  /// What the old and the new version leave; none if the new one faults.
  std::vector<Element> Results = {};
  std::optional<uint64_t> Ulps = std::nullopt;
  /// All other inputs are zero.
  std::vector<Element> Given = {};
  /// For a race, the access that the one at `Comparison::Where` meets.
  std::optional<Quotation> OtherAccess = std::nullopt;
};

inline llvm::StringRef nameOf(Difference::KindType Kind) {
  return std::array{"rounding", "value", "unwritten", "out-of-bounds",
                    "race"}[Kind];
}

/// Launches of both versions that were run on terms, with no GPU.
struct Simulation {
  /// Such as "launch() at k.cu:12".
  std::string Origin;
  /// Those at which every element ends with the same term in both.
  std::vector<Sizes> Equal = {};
  /// What else limits that, each as a clause.
  std::set<std::string> Limits = {};
};

struct Comparison {
  Verdict Kind = Verdict::Identical;
  /// For `Unproven` and `Differs`.
  Reason Why = {};
  Position Where = {};
  /// The reference's sums that the new build fuses in another way.
  std::vector<InstructionRef> Moved = {};
  std::optional<GpuResult> Gpu = std::nullopt;
  /// The first that computes something which the reference does not. Only where
  /// a floating operation differs.
  std::optional<Quotation> Expression = std::nullopt;
  std::optional<Mismatch> Parting = std::nullopt;
  /// It does not hold, but the versions are proved equal but for what fuses.
  bool DiffersOnlyInFusion = false;
  /// The reference's instructions on which there is good reason to blame it.
  std::vector<InstructionRef> Blamed = {};
  std::vector<Simulation> Simulated = {};
  std::optional<Difference> Witness = std::nullopt;
  /// For `Unproven`: why whole launches did not decide it either, and where.
  std::pair<Reason, Position> Stopped = {};

  bool holds() const { return Kind <= Verdict::Tested; }
  /// What stopped the run of whole launches is mostly the nearer obstacle.
  llvm::StringRef advice() const {
    bool IsNearer = Kind == Verdict::Unproven && Stopped.first &&
                    Stopped.first.Kind != Cause::NoWitness;
    return (IsNearer ? Stopped.first : Why).advice();
  }
};

} // namespace fpin

#endif

// What `audit` finds: plain data.
#ifndef FPIN_TOOLS_PIPELINE_OPENING_H
#define FPIN_TOOLS_PIPELINE_OPENING_H

#include "support/Source.h"
#include <array>
#include <set>
#include <vector>

namespace fpin {

/// A place at which the source leaves a result's bits to something else.
struct Opening {
  enum KindType : uint8_t {
    Fusion,
    ApproximateDivision,
    ApproximateFunction,
    FlushToZero,
    Tf32,
    LibraryCall,
    Atomic,
    SumOrder,
  };

  Position Where;
  KindType Kind = Fusion;
  std::string Message, Advice, SourceLine;
  std::set<std::string> Kernels = {};
};

inline llvm::StringRef nameOf(Opening::KindType Kind) {
  return std::array{"fusion",
                    "approximate-division",
                    "approximate-function",
                    "flush-to-zero",
                    "tf32",
                    "library-call",
                    "float-atomic",
                    "sum-order"}[Kind];
}

/// The configs of one autotuned kernel, for one set of its other arguments.
struct Tuning {
  struct Class {
    /// These give the same bits.
    std::vector<std::string> Configs;
    /// Against the first class: how it differs, or why that is not known.
    bool Differs = false;
    std::string Why = {};
  };

  std::string File, Kernel, Signature;
  std::vector<Class> Classes = {};
};

struct Audit {
  /// In order of file and line.
  std::vector<Opening> Openings;
  std::vector<Tuning> Tunings;
  /// How many were looked at, counting each build of one.
  size_t Kernels = 0;
};

} // namespace fpin

#endif

// The values of host code, and C++'s operators on them.
#ifndef FPIN_TOOLS_SCENARIOS_HOSTVALUES_H
#define FPIN_TOOLS_SCENARIOS_HOSTVALUES_H

#include "matchers/HostProgram.h"
#include "llvm/ADT/ArrayRef.h"
#include <array>

namespace fpin {

struct HostValue {
  enum KindType : uint8_t {
    Unknown,
    /// A null pointer is the number 0.
    Integer,
    Float,
    /// So many bytes into the buffer `Name`.
    Pointer,
    /// See Script::Argument.
    Symbol,
    Derived,
    Dim3
  };

  static HostValue integer(int64_t Value) { return {Integer, Value}; }
  /// For a launch to be compared by.
  std::string spelled() const;

  KindType Kind = Unknown;
  /// Extended as its type says.
  int64_t Bits = 0;
  double Real = 0;
  std::string Name = {};
  std::array<uint64_t, 3> Extents = {};
};

HostValue convert(const HostValue &Given, const HostType &From,
                  const HostType &To);
/// \p Of is the type of the first operand. A division by zero is unknown.
HostValue applyOperator(llvm::StringRef Operator, llvm::ArrayRef<HostValue> In,
                        const HostType &Of, const HostType &Result);
/// Nothing unless it is a pure function of the C library.
std::optional<HostValue> applyFunction(llvm::StringRef Name,
                                       llvm::ArrayRef<HostValue> In,
                                       const HostType &Result);

} // namespace fpin

#endif

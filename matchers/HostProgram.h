// The host's functions, as far as they decide launches: plain data, from which
// tools/scenarios works out the launches at any size.
#ifndef FPIN_MATCHERS_HOSTPROGRAM_H
#define FPIN_MATCHERS_HOSTPROGRAM_H

#include "support/Source.h"
#include <set>
#include <vector>

namespace fpin {

struct HostType {
  enum KindType : uint8_t { Other, Integer, Float, Pointer, Dim3 };

  KindType Kind = Other;
  /// 1 for a bool.
  unsigned Bits = 0;
  bool Signed = false;
  /// For a pointer: the size of what it points to, and the type of the first
  /// number there, as in KernelSignature::Field.
  uint64_t Stride = 0;
  std::string Element = {};

  bool operator==(const HostType &) const = default;
};

/// The fields of `cudaDeviceProp` that size grids, each with its attribute.
constexpr std::pair<llvm::StringRef, llvm::StringRef> DeviceSizes[]{
    {"multiProcessorCount", "cudaDevAttrMultiProcessorCount"},
    {"maxThreadsPerMultiProcessor", "cudaDevAttrMaxThreadsPerMultiProcessor"}};

inline bool isDeviceSize(llvm::StringRef Field) {
  return llvm::is_contained(llvm::make_first_range(DeviceSizes), Field);
}

struct HostNode {
  enum KindType : uint8_t {
    /// Its parts are evaluated, and its value is not known.
    Unknown,
    /// It may do anything, as a `goto` may. `Name` says what it is.
    Unreadable,
    /// `Bits`, which for a floating type are those of a double.
    Number,
    /// Variable `Index`, or its component `Bits` - 1.
    Variable,
    /// An integer or a buffer that the machine or a global gives, called
    /// `Name`. With `Bits`, this use may change it.
    Outside,
    /// (variable, value). With `Bits`, its own value is the earlier one.
    Assign,
    /// The operator `Name` on one or two parts. "" converts.
    Operator,
    /// (test, then, else), as a statement or an expression.
    Choice,
    /// (x, y, z).
    MakeDim3,
    /// Of function `Index`.
    Call,
    /// Of a function called `Name` that the user's files do not define.
    Library,
    /// (bytes). A new buffer called `Name`.
    Allocate,
    /// (grid, block, shared memory, stream, arguments...) of the kernel `Name`.
    Launch,
    Sequence,
    /// (test, body, step). With `Bits`, the first pass takes no test.
    Loop,
    /// (value, statements and labels...).
    Switch,
    /// (value), or none for the default.
    Label,
    Break,
    Continue,
    Return,
  };

  KindType Kind = Unknown;
  HostType Type = {};
  std::string Name = {};
  uint64_t Bits = 0;
  unsigned Index = 0;
  std::vector<unsigned> Parts = {};
  Position Where = {};
};

struct HostFunction {
  struct Variable {
    std::string Name;
    HostType Type;
    /// A pointer or a reference to it is made, so its value is never known.
    bool Escapes = false;
    /// For a parameter, what each caller passes, if all are known.
    std::vector<double> Passed = {};
  };

  /// As in HostLaunch::Host.
  std::string Name;
  Position Where;
  unsigned LastLine = 0;
  /// The parameters come first.
  std::vector<Variable> Variables = {};
  unsigned Parameters = 0;
  /// Its body is the last.
  std::vector<HostNode> Nodes = {};
};

using HostProgram = std::vector<HostFunction>;

} // namespace fpin

#endif

// Reads a cubin's machine code and data, to tell whether two are the same.
#ifndef FPIN_VERIFY_ISA_CUBIN_H
#define FPIN_VERIFY_ISA_CUBIN_H

#include "support/Error.h"
#include <map>
#include <string>

namespace fpin {

/// What a kernel takes of the machine.
struct Cost {
  unsigned Registers = 0;
  /// Its stack frame, which holds what was spilled.
  unsigned StackBytes = 0;
  unsigned Instructions = 0;
};

/// Spills count most, then registers, and then instructions.
bool isCheaper(const Cost &A, const Cost &B);
/// Such as "56 registers, up from 48". Empty if nothing rose by enough to tell.
std::string describeRise(const Cost &Before, const Cost &After);

/// What a kernel finds in its constant banks.
struct Banks {
  /// Where its parameters start in bank 0.
  unsigned FirstParameter = UINT32_MAX;
  /// Bank 2, which holds the literals that fit no instruction.
  std::string Literals = {};
};

class Cubin {
public:
  static llvm::Expected<Cubin> parse(std::string Bytes);

  /// A digest of the function's own code, constant banks and shared-memory
  /// size; empty if the cubin lacks it.
  std::string codeOf(llvm::StringRef Function) const;
  /// A digest of what belongs to no one kernel: initialised data, constant
  /// banks, and device functions that are compiled apart.
  const std::string &sharedData() const { return SharedData; }
  Cost costOf(llvm::StringRef Function) const;
  Banks banksOf(llvm::StringRef Kernel) const;

  bool hasSameCodeAs(const Cubin &Other) const { return Code == Other.Code; }
  /// \p Whole has each function that this has, with the same code.
  bool isPartOf(const Cubin &Whole) const;
  const std::string &bytes() const { return Bytes; }

private:
  std::string Bytes, SharedData;
  std::map<std::string, std::string> Code;
  std::map<std::string, Cost> Costs;
  std::map<std::string, Banks> Constants;
};

} // namespace fpin

#endif

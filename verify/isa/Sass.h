// Reads nvdisasm's listing of machine code, with each instruction's PTX line.
#ifndef FPIN_VERIFY_ISA_SASS_H
#define FPIN_VERIFY_ISA_SASS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include <memory>
#include <optional>
#include <vector>

namespace fpin::sass {

/// What an instruction does to floating-point values.
enum class Arithmetic : uint8_t { None, Add, Multiply, Fma };

struct Operand {
  enum KindType : uint8_t {
    Register,
    Predicate,
    /// RZ, or PT.
    Zero,
    True,
    /// Its format is the instruction's, so it stays `Text`.
    Number,
    /// c[`Index`][`Offset`].
    Constant,
    /// [R1 + `Offset`].
    Stack,
    Other,
  };
  /// Where the numbers of the uniform registers and predicates start.
  static constexpr unsigned FirstUniform = 256;

  KindType Kind = Other;
  bool Negated = false, Absolute = false;
  unsigned Index = 0, Offset = 0;
  llvm::StringRef Text;
  /// Which part is read, such as "H0_H0".
  llvm::StringRef Suffix;

  bool isPredicate() const { return Kind == Predicate || Kind == True; }
};

struct Instruction {
  /// \p Statement has no address and no semicolon.
  explicit Instruction(llvm::StringRef Statement);

  /// The whole statement.
  llvm::StringRef Text;
  /// As in "UFFMA.FTZ".
  llvm::StringRef Mnemonic;
  /// The same for each datapath and encoding: UFADD and FADD32I are "FADD".
  llvm::StringRef Stem;
  llvm::SmallVector<llvm::StringRef, 3> Modifiers;
  std::optional<Operand> Guard;
  llvm::SmallVector<Operand, 4> Operands;
  /// The label or the routine that it names.
  llvm::StringRef Target;
  /// 0 in the routines that ptxas adds for division and roots.
  unsigned PtxLine = 0;

  bool has(llvm::StringRef Modifier) const {
    return llvm::is_contained(Modifiers, Modifier);
  }
  Arithmetic arithmetic() const;
};

/// A kernel or a function. ptxas gives each kernel its own copy of those that
/// it calls, named `$kernel$function`.
struct Routine {
  llvm::StringRef Name;
  /// The kernel or function in whose section it lies.
  llvm::StringRef Section;
  /// The instructions [Begin, End).
  unsigned Begin = 0, End = 0;
};

class Listing {
public:
  /// Lines that it does not recognise are skipped.
  explicit Listing(std::string Text);

  llvm::ArrayRef<unsigned> atLine(unsigned PtxLine) const;
  const Routine *routineNamed(llvm::StringRef Name) const;

  std::vector<Instruction> Instructions;
  std::vector<Routine> Routines;
  /// The instruction that each marks.
  llvm::StringMap<unsigned> Labels;

private:
  std::unique_ptr<std::string> Text;
  llvm::DenseMap<unsigned, llvm::SmallVector<unsigned, 2>> ByLine;
  llvm::StringMap<unsigned> RoutinesByName;
};

/// Whether it is one of ptxas's own routines, for division and roots.
bool isInternal(llvm::StringRef RoutineName);

} // namespace fpin::sass

#endif

// Reads nvdisasm's listing of machine code, with each instruction's PTX line.
#ifndef FPIN_VERIFY_ISA_SASS_H
#define FPIN_VERIFY_ISA_SASS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <memory>
#include <set>
#include <vector>

namespace fpin::sass {

/// What an instruction does to floating-point values.
enum class Arithmetic : uint8_t { None, Add, Multiply, Fma };

/// The families of opcodes that fpin tells apart. A family has a member for
/// each format and datapath: FADD, DADD, HADD2, UFADD and FADD32I are all
/// `Add`.
enum class Opcode : uint8_t {
  Other,
  Add,
  Multiply,
  Fma,
  /// Its only results are predicates.
  Compare,
  /// A product of matrices, or a load of one.
  Matrix,
  Move,
  Branch,
  Exit,
};

struct Instruction {
  /// Without its guard, as in "FFMA.FTZ".
  llvm::StringRef Mnemonic;
  Opcode Code = Opcode::Other;
  llvm::SmallVector<llvm::StringRef, 4> Operands;
  /// The whole statement.
  llvm::StringRef Text;
  bool Guarded = false;
  /// 0 in the routines that ptxas adds for division and roots.
  unsigned PtxLine = 0;
  /// The instructions that can run just before this one.
  llvm::SmallVector<unsigned, 1> Predecessors;

  Arithmetic arithmetic() const;
  /// For arithmetic: the width in bits of one lane, and whether it works on
  /// two.
  unsigned laneWidth() const;
  bool isPacked() const;
  /// The "D2" of FMUL.D2, which scales the product by a power of two.
  llvm::StringRef scale() const;
};

class Listing {
public:
  /// Lines that it does not recognise are skipped.
  explicit Listing(std::string Text);

  llvm::ArrayRef<unsigned> atLine(unsigned PtxLine) const;

  /// The PTX lines of the instructions that may have computed the addend of
  /// the fma \p Index.
  std::set<unsigned> addendLines(unsigned Index) const;

  std::vector<Instruction> Instructions;

private:
  std::unique_ptr<std::string> Text;
  llvm::DenseMap<unsigned, llvm::SmallVector<unsigned, 2>> ByLine;
};

} // namespace fpin::sass

#endif

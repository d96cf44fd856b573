// Reads PTX text into functions, instructions and variables.
#ifndef FPIN_VERIFY_ISA_PTX_H
#define FPIN_VERIFY_ISA_PTX_H

#include "support/Error.h"
#include "support/Source.h"
#include "verify/isa/InstructionSet.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include <concepts>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

namespace fpin::ptx {

/// A variable in any state space, parameters included.
struct Variable {
  llvm::StringRef Name;
  StateSpace Space = StateSpace::Generic;
  llvm::StringRef Type;
  uint64_t Size = 0;
  uint64_t Align = 0;
  bool External = false;
  /// The initialiser's tokens.
  std::vector<llvm::StringRef> Initialiser;
};

struct Operand {
  enum KindType : uint8_t {
    Register,
    Integer,
    /// A 0f or 0d literal; `Value` holds its bits.
    Float32,
    Float64,
    /// A variable, a function or a special register; `Value` is an offset.
    Symbol,
    /// `Value` is the index of the instruction that it marks.
    Label,
    /// {a, b}, (a, b) or a|b.
    List,
    /// [base + Value], or [handle, coordinates].
    Address,
    Sink,
  };
  KindType Kind = Sink;
  bool Negated = false;
  /// A register's number, a literal or an offset.
  uint64_t Value = 0;
  llvm::StringRef Name;
  const Variable *Var = nullptr;
  std::vector<Operand> Items;
};

/// A source position, and the call that it was inlined into.
struct Frame {
  unsigned File = 0, Line = 0, Column = 0;
  std::optional<unsigned> Caller;
};

struct Instruction {
  /// The whole mnemonic, "add.rn.f32", and its parts.
  llvm::StringRef Mnemonic;
  Opcode Code = Opcode::Unknown;
  llvm::SmallVector<llvm::StringRef, 3> Modifiers;
  /// Of the memory that it accesses: the first that its modifiers name.
  StateSpace Space = StateSpace::Generic;
  std::optional<Operand> Guard;
  std::vector<Operand> Operands;
  /// The statement's place in the PTX text, semicolon included.
  Span Text;
  unsigned Line = 0;
  std::optional<unsigned> SourceFrame;

  /// Whether its opcode is one of these.
  bool is(std::same_as<Opcode> auto... Codes) const {
    return ((Code == Codes) || ...);
  }
  bool is(OpcodeFacts::Trait Wanted) const {
    return factsOf(Code).Traits & Wanted;
  }
  bool has(llvm::StringRef Modifier) const {
    return llvm::is_contained(Modifiers, Modifier);
  }
};

struct RegisterInfo {
  std::string Name;
  unsigned Width;
};

struct Function {
  llvm::StringRef Name;
  bool IsKernel = false;
  bool Visible = false;
  bool Defined = false;
  std::vector<const Variable *> Parameters, Results;
  /// Directives such as "maxntid", with their numbers.
  llvm::StringMap<std::vector<uint64_t>> Attributes;
  std::vector<RegisterInfo> Registers;
  std::vector<Instruction> Instructions;
  /// Why the body could not be read; empty if it could.
  std::string Unreadable;
};

class Module {
public:
  static llvm::Expected<std::unique_ptr<Module>> parse(std::string Text);

  const Function *function(llvm::StringRef Name) const {
    return FunctionsByName.lookup(Name);
  }

  /// The instruction's source position, then those of the calls that it was
  /// inlined through. Empty without line information.
  std::vector<Position> positionsOf(const Instruction &I) const;

  /// Every StringRef of the module points into this.
  std::string Text;
  /// Where the first function is declared in the text.
  unsigned DeclarationsStart = 0;
  std::deque<Function> Functions;
  std::deque<Variable> Variables;
  llvm::StringMap<Function *> FunctionsByName;
  /// Variables at module scope.
  llvm::StringMap<const Variable *> Globals;
  std::vector<Frame> Frames;
  llvm::DenseMap<unsigned, std::string> Files;
};

/// The width in bits of a type such as "f32" or "bf16x2"; 0 for other words.
unsigned widthOfType(llvm::StringRef Type);

/// Starts a new line after each statement, so that a line names one
/// instruction. Inline assembly often has several on a line.
std::string oneStatementPerLine(llvm::StringRef Text);

/// See bundle::stableName.
std::string stableName(llvm::StringRef Name);

} // namespace fpin::ptx

#endif

// Gives SASS instructions their place in a dataflow graph, one at a time.
#ifndef FPIN_VERIFY_ACCOUNT_SASSMEANING_H
#define FPIN_VERIFY_ACCOUNT_SASSMEANING_H

#include "verify/account/Dataflow.h"
#include "verify/isa/Cubin.h"
#include "verify/isa/Sass.h"

namespace fpin::flow {

class SassMeaning {
public:
  /// The registers lie in \p State from \p FirstSlot on.
  SassMeaning(Graph &G, Slots &State, unsigned FirstSlot, Banks Constants)
      : G(G), State(State), FirstSlot(FirstSlot),
        Constants(std::move(Constants)) {}

  /// Its nodes get this line and this number. Of a call it reads only the name.
  void run(const sass::Instruction &Next, unsigned Line, unsigned Index);
  /// Puts what the call that ran last may have left into \p Registers.
  void returnIn(llvm::ArrayRef<unsigned> Registers);

  /// Nothing for a test that always has one outcome.
  Test testOf(const sass::Operand &Predicate);
  Value get(unsigned Register, unsigned Parts);
  void set(unsigned Register, llvm::ArrayRef<Piece> Held);

  /// The registers that \p I writes.
  static llvm::SmallVector<unsigned> resultsOf(const sass::Instruction &I);
  /// Whether \p I computes with floating values in a unit of its own: a matrix
  /// product or an atomic. Its operands and results are not followed.
  static bool computesApart(const sass::Instruction &I);

  /// A choice forgets its test, so that it may go either way.
  bool IgnoresTests = false;

private:
  /// The operand's bits. A number is read in \p Format.
  Value bitsOf(const sass::Operand &From, unsigned Parts,
               FloatFormat Format = FloatFormat::Single);
  /// The same, with the operand's sign.
  Value floatOf(const sass::Operand &From, FloatFormat Format);
  /// For each lane, the operands from the one at \p First on.
  std::array<llvm::SmallVector<Value, 3>, 2> lanesOf(unsigned First,
                                                     FloatFormat Format);
  const sass::Operand &operand(unsigned At) const;
  void result(llvm::ArrayRef<Piece> Held) { write(operand(0), Held); }
  void write(const sass::Operand &To, llvm::ArrayRef<Piece> Held);
  Value data(Node::KindType Kind, unsigned Parts);
  Piece orInteger(std::optional<Piece> Known, llvm::ArrayRef<Piece> In);

  /// A node named \p Name and then every modifier that is not \p Ignored.
  Node operation(Node::KindType Kind, llvm::StringRef Name, FloatFormat Format,
                 llvm::ArrayRef<llvm::StringRef> Ignored = {});
  /// Adds \p N, and the clamps that its modifiers ask for.
  Value emit(Node N);
  void emitLanes(const Node &N, unsigned First, FloatFormat Format,
                 llvm::function_ref<Value(Node)> Emit);
  Value compare(const Node &N);
  void widenResult();

  // Each returns false if the instruction is none of its kind.
  bool move();
  bool shift();
  bool access();
  bool compute();
  bool convert();
  bool keepsToIntegers();
  void computeUnknown();

  Graph &G;
  Slots &State;
  unsigned FirstSlot;
  Banks Constants;

  const sass::Instruction *I = nullptr;
  unsigned Line = 0, Index = 0;
  Test Guard;
  Value Returned;
};

} // namespace fpin::flow

#endif

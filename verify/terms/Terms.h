// The prover's values: a graph in which equal terms have equal numbers.
#ifndef FPIN_VERIFY_TERMS_TERMS_H
#define FPIN_VERIFY_TERMS_TERMS_H

#include "verify/terms/Bdd.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"
#include <deque>
#include <optional>
#include <unordered_map>

namespace fpin {

/// Arguments always have smaller numbers than the terms that use them.
using TermId = uint32_t;
constexpr TermId NoTerm = 0;

enum class Op : uint8_t {
  /// The bits in `Value`.
  Constant,
  /// The function `Name` of the arguments. Without any, an input.
  Apply,
  /// A class of the variables that a pair of loops carries. The high half of
  /// `Value` numbers the loop, and the low half the class.
  Carried,
  /// The condition `Value`, whose atoms are terms. Every predicate is one.
  Predicate,
  /// (predicate, then, else).
  Select,
  /// `Value` plus a sum of (term, coefficient) pairs, modulo the width.
  Linear,
  /// The bits of the argument from bit `Value` up.
  Extract,
  /// The arguments side by side, lowest first.
  Concat,
  /// Floating-point operations; `Value` holds a FloatMode.
  Negate,
  Flush,
  Add,
  Multiply,
  Fma,
  /// (memory, address), in the state space `Name`.
  Load,
  /// (memory, address, value): the memory after the store.
  Store,
  /// (memory, operands...): the memory after the instruction `Name`.
  Effect,
  /// (predicate): the set of threads for which it holds.
  Threads,
  /// (memory): what all threads of the block have made of it.
  Pooled,
  /// What the argument is in thread `Value` of the block.
  InThread,
  /// In thread N of the block, argument N.
  ByThread,
};

struct Term {
  Op Kind = Op::Constant;
  /// In bits; 0 for a state of memory.
  unsigned Width = 0;
  uint64_t Value = 0;
  llvm::SmallVector<TermId, 3> Args = {};
  llvm::StringRef Name = {};

  bool operator==(const Term &) const = default;
};

class TermGraph {
public:
  TermGraph() : Terms(1) {}
  /// The index points into the terms.
  TermGraph(const TermGraph &) = delete;
  TermGraph &operator=(const TermGraph &) = delete;

  /// References stay valid while the graph grows.
  const Term &operator[](TermId Id) const { return Terms[Id]; }
  TermId size() const { return Terms.size(); }
  unsigned width(TermId Id) const { return Terms[Id].Width; }

  /// Numbers \p T as it is. One bit wide, it becomes an atom of a predicate.
  TermId make(Term T);

  /// From now on, `make` gives this truth value for the atom of \p Predicate.
  void assume(TermId Predicate, bool Holds) {
    if (Condition C = condition(Predicate); C > Always)
      Assumed[Conditions.rootOf(C).Atom] = Holds;
  }

  TermId constant(unsigned Width, uint64_t Bits);
  std::optional<uint64_t> asConstant(TermId Id) const;
  /// Whether it is a constant, or one of a few.
  bool choosesConstants(TermId Id, unsigned Depth = 0) const;

  TermId apply(llvm::StringRef Name, unsigned Width,
               llvm::ArrayRef<TermId> Args = {});
  /// For a function of two arguments whose order does not matter.
  TermId applySymmetric(llvm::StringRef Name, unsigned Width, TermId A,
                        TermId B);
  /// A function of \p Args that equals nothing else, not even its like.
  TermId unknown(unsigned Width, llvm::ArrayRef<TermId> Args = {});

  TermId predicate(Condition C);
  Condition condition(TermId Predicate) const {
    assert(Terms[Predicate].Kind == Op::Predicate && "not a predicate");
    return Terms[Predicate].Value;
  }
  TermId select(Condition If, TermId Then, TermId Else);

  TermId extract(TermId Id, unsigned Low, unsigned Width);
  TermId concat(llvm::ArrayRef<TermId> Parts);

  /// Its arguments, or a predicate's atoms.
  llvm::SmallVector<TermId> partsOf(TermId Id) const;

  /// Whether the operation ignores the order of its first two arguments.
  static bool isSymmetric(const Term &T);

  Bdd Conditions;
  /// What `FloatTerms::literal` has made, by format and the bits of a double.
  llvm::SmallDenseMap<std::pair<unsigned, uint64_t>, TermId, 16> Literals;

private:
  /// A term, with its hash at hand: a graph may have millions.
  struct Key {
    const Term *Of;
    unsigned Hash;

    static Key getEmptyKey() { return {nullptr, 0}; }
    static Key getTombstoneKey() { return {nullptr, 1}; }
    static unsigned getHashValue(Key K) { return K.Hash; }
    static bool isEqual(Key A, Key B) {
      return A.Hash == B.Hash && (A.Of && B.Of ? *A.Of == *B.Of : A.Of == B.Of);
    }
  };
  TermId intern(Term T);
  /// Whether it has the arguments and widths that its kind calls for.
  bool isWellFormed(const Term &T) const;

  std::deque<Term> Terms;
  llvm::DenseMap<Key, TermId, Key> Numbers;
  llvm::StringSet<> Names;
  llvm::DenseMap<TermId, bool> Assumed;
};

} // namespace fpin

#endif

// Binary decision diagrams: a canonical form for branch conditions.
#ifndef FPIN_VERIFY_TERMS_BDD_H
#define FPIN_VERIFY_TERMS_BDD_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SetVector.h"
#include <vector>

namespace fpin {

/// Two conditions are the same function exactly if their numbers are equal.
using Condition = uint32_t;
constexpr Condition Never = 0, Always = 1;

class Bdd {
public:
  /// `Atom ? High : Low`.
  struct Node {
    uint32_t Atom = 0;
    Condition Low = Never, High = Never;
  };

  Bdd() : Nodes(2) {}

  /// \p Atom is any positive number. Greater atoms lie nearer the root, which
  /// makes it cheap to extend a path condition by a new test.
  Condition variable(uint32_t Atom) { return make(Atom, Never, Always); }

  Condition choose(Condition If, Condition Then, Condition Else);
  Condition negate(Condition A) { return choose(A, Never, Always); }
  Condition both(Condition A, Condition B) { return choose(A, B, Never); }
  Condition either(Condition A, Condition B) { return choose(A, Always, B); }
  Condition differ(Condition A, Condition B) { return choose(A, negate(B), B); }

  /// A small condition that agrees with \p A wherever \p Care holds.
  Condition simplify(Condition A, Condition Care);

  /// \p A with each atom replaced.
  Condition substitute(Condition A,
                       llvm::function_ref<Condition(uint32_t Atom)> ValueOf);

  /// The value of \p A when every atom is false.
  bool holdsByDefault(Condition A) const;

  llvm::SetVector<uint32_t> atomsOf(Condition A) const;

  Node rootOf(Condition A) const {
    assert(A > Always && "a constant tests nothing");
    return Nodes[A];
  }

  /// Once this is true, no result means anything.
  bool overflowed() const { return Overflowed; }

private:
  using Triple = std::tuple<uint32_t, uint32_t, uint32_t>;

  Condition make(uint32_t Atom, Condition Low, Condition High);
  Condition cofactor(Condition A, uint32_t Atom, bool Value) const;

  std::vector<Node> Nodes;
  llvm::DenseMap<Triple, Condition> Unique, Chosen;
  llvm::DenseMap<std::pair<Condition, Condition>, Condition> Simplified;
  bool Overflowed = false;
};

} // namespace fpin

#endif

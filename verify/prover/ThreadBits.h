// Writes a thread's number as the sum of its bits. Triton lays a block out by
// masking, shifting and joining those bits, which LLVM respells at will. On
// such sums each spelling comes to one term. The rules are exact.
#ifndef FPIN_VERIFY_PROVER_THREADBITS_H
#define FPIN_VERIFY_PROVER_THREADBITS_H

#include "verify/prover/IntegerTerms.h"

namespace fpin {

/// Its arguments are a thread's number and the place of the bit.
constexpr llvm::StringLiteral ThreadBit = "thread-bit";

class ThreadBits {
public:
  explicit ThreadBits(TermGraph &G) : G(G), Integers(G) {}

  /// \p Number, which is less than \p Threads.
  TermId spell(TermId Number, unsigned Threads);

  /// As those of IntegerTerms, or NoTerm if no rule applies.
  TermId binary(Opcode Code, bool Signed, TermId A, TermId B);
  TermId resize(TermId A, unsigned Width, bool Signed);
  /// A simpler term that has the sign of \p A.
  TermId signOf(TermId A);

private:
  /// `High` plus masks that lie below all its bits, and that do not overlap.
  struct Split {
    TermId High = NoTerm;
    uint64_t Constant = 0;
    /// A bit of the thread's number, and the mask that it sets.
    llvm::SmallVector<std::pair<TermId, uint64_t>> Masks = {};
    /// The bits that `High` leaves to the masks, and all that may be set.
    uint64_t Room = 0, Ones = 0;
  };

  std::optional<Split> split(TermId A);
  unsigned zerosOf(TermId A) const;
  /// The sum of the masks, each after \p Change.
  TermId lowPart(const Split &Of, unsigned Width,
                 llvm::function_ref<uint64_t(uint64_t)> Change);

  TermGraph &G;
  IntegerTerms Integers;
};

} // namespace fpin

#endif

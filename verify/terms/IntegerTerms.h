// Builds integer terms in a normal form. The rules are exact modulo the width.
#ifndef FPIN_VERIFY_TERMS_INTEGERTERMS_H
#define FPIN_VERIFY_TERMS_INTEGERTERMS_H

#include "verify/isa/InstructionSet.h"
#include "verify/terms/Terms.h"

namespace fpin {

/// Of a thread's number and a mask: the parity of the bits under the mask, to
/// which `InvertedBit` adds one.
constexpr llvm::StringLiteral ThreadBit = "thread-bit";
constexpr uint32_t InvertedBit = 1U << 31;

class IntegerTerms {
public:
  explicit IntegerTerms(TermGraph &G) : G(G) {}

  TermId add(TermId A, TermId B) { return addScaled(A, B, 1); }
  TermId subtract(TermId A, TermId B) { return addScaled(A, B, -1ULL); }
  TermId offset(TermId A, uint64_t By) {
    return add(A, G.constant(G.width(A), By));
  }
  TermId multiply(TermId A, TermId B);

  /// PTX's and, or, xor, shl, shr, min, max, div or rem.
  TermId binary(Opcode Code, bool Signed, TermId A, TermId B);

  /// Truncates or extends.
  TermId resize(TermId A, unsigned Width, bool Signed);

  /// \p A with each sign-extended index multiplied out, as compilers do at
  /// will. This is the one rule that rests on an assumption: an index that
  /// wrapped round would be 4 GiB or more off, and no access is outside its
  /// buffer. \p Assume is told of each index that is a sum, and of the case in
  /// which the address has it.
  TermId asAddress(TermId A, llvm::function_ref<void(TermId, Condition)> Assume,
                   Condition Case = Always);

  /// A thread's \p Number, which is less than \p Threads, as the sum of its
  /// bits.
  TermId byThreadBits(TermId Number, unsigned Threads);

  /// How many passes the loop of this number has finished, in 64 bits.
  TermId passCount(uint64_t Loop);

  Condition equal(TermId A, TermId B);
  Condition less(TermId A, TermId B, bool Signed);

  /// The most that \p A can be, read without a sign.
  uint64_t ceilingOf(TermId A, unsigned Depth = 0) const;

  /// How many low bits are certainly zero.
  unsigned trailingZeros(TermId A) const;

  /// \p To minus \p From, if that is a constant.
  std::optional<int64_t> distance(TermId From, TermId To) const;

private:
  /// A + B * Scale.
  TermId addScaled(TermId A, TermId B, uint64_t Scale);

  bool isPassCount(TermId A) const;
  /// Whether it is the low bits of a count of passes, or a multiple of one.
  bool movesByPass(TermId Atom) const;
  /// The test of a choice in \p A of which an arm counts passes, as where a
  /// loop may have been skipped. NoTerm if there is none.
  TermId choiceOfPassesIn(TermId A, unsigned Depth = 0) const;
  bool countsPasses(TermId A, unsigned Depth) const;
  /// \p A with the arm of this number for each choice on \p Test.
  TermId withArm(TermId A, TermId Test, unsigned Arm);
  /// A 32-bit atom of an index that does not wrap, in \p Width bits.
  TermId widenAtom(TermId Atom, unsigned Width);

  // ThreadBits.cpp. The first two give NoTerm if no rule applies.
  TermId binaryOfBits(Opcode Code, bool Signed, TermId A, TermId B);
  TermId resizeBits(TermId A, unsigned Width, bool Signed);
  /// A simpler term that has the sign of \p A.
  TermId signOf(TermId A);

  TermGraph &G;
};

} // namespace fpin

#endif

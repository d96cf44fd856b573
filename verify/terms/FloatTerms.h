// Builds floating-point terms in a normal form. Every rule keeps every bit of
// every result that is not a NaN: signed zeros, infinities and subnormals too.
#ifndef FPIN_VERIFY_TERMS_FLOATTERMS_H
#define FPIN_VERIFY_TERMS_FLOATTERMS_H

#include "verify/isa/FloatMode.h"
#include "verify/terms/Terms.h"

namespace fpin {

/// The mode of an `Op::Apply` that FloatTerms made, such as a quotient.
std::optional<FloatMode> floatModeOf(const Term &T);

/// Whether it computes with floating values, exactly or not.
bool isFloatOperation(const Term &T);

/// The value of 64 bits whose upper half is \p Word, if there is one.
std::optional<TermId> doubleWithHighWord(const TermGraph &G, TermId Word);

class FloatTerms {
public:
  FloatTerms(TermGraph &G, FloatMode Mode) : G(G), Mode(Mode) {}

  TermId literal(double Value);
  /// The term's value as an operand, so flushed if the mode says so.
  std::optional<llvm::APFloat> asConstant(TermId A) const;

  /// Flips the sign and does nothing else.
  TermId negate(TermId A);
  /// The identity, unless the mode flushes.
  TermId flush(TermId A);

  TermId add(TermId A, TermId B);
  TermId multiply(TermId A, TermId B);
  TermId fma(TermId A, TermId B, TermId C);
  TermId divide(TermId A, TermId B);
  TermId squareRoot(TermId A);
  TermId absolute(TermId A);
  TermId extremum(bool Maximum, TermId A, TermId B);
  /// A nest of maxima, or of minima, with its operands sorted. The two zeros
  /// have an order and a NaN always yields, so any order gives the same bits.
  TermId inOneOrder(TermId Extremum);
  TermId saturate(TermId A);
  /// `rcp.approx.ftz.f32`.
  TermId approximateReciprocal(TermId A);
  /// The same, where no compiler can have folded it.
  TermId reciprocalAtRunTime(TermId A);

  /// To this mode's format.
  TermId convert(TermId A, FloatFormat From);
  TermId convertInteger(TermId A, bool Signed);

  /// \p Relation is one of `setp`'s; nothing if it is not known.
  std::optional<Condition> compare(llvm::StringRef Relation, TermId A,
                                   TermId B);

  Condition isNan(TermId A);
  /// Implies that \p A is a NaN, and holds at least if a summand is one.
  Condition hasNanSummand(TermId A);

  /// \p A as the operand of a function that ignores the sign of a zero.
  TermId withAnyZero(TermId A);

  /// Whether fusing A * B + C cannot change its result.
  bool fusionIsExact(TermId A, TermId B, TermId C) const;

private:
  /// Removes the signs and flushes that an operation can apply by itself.
  TermId magnitude(TermId A, bool &Negative);
  TermId operand(TermId A);
  /// Whether one is a converted integer, and the other a constant of at
  /// least 1. Their product is then never -0 or subnormal.
  bool isScaledInteger(TermId A, TermId B) const;
  /// \p A, a float, as the 16-bit value that it is exactly; else NoTerm.
  TermId narrowed(TermId A);
  /// The sizes that \p A can have, if it is made of constants alone.
  std::optional<std::vector<llvm::APFloat>> sizesOf(TermId A) const;
  std::optional<TermId> folded(const llvm::APFloat &Value);
  TermId node(Op Kind, llvm::ArrayRef<TermId> Args,
              bool NegatesProduct = false);
  std::string named(llvm::StringRef Operation) const;
  bool isNearest() const {
    return Mode.Rounding == llvm::RoundingMode::NearestTiesToEven;
  }

  TermGraph &G;
  FloatMode Mode;
};

} // namespace fpin

#endif

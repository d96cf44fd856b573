// Builds expressions. Parentheses and signs are decided here alone.
#ifndef FPIN_REWRITERS_EXPRESSION_H
#define FPIN_REWRITERS_EXPRESSION_H

#include "matchers/Site.h"
#include "rewriters/Edits.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

class Expression {
public:
  explicit Expression(const Operand &Source);
  Expression(Snippet Text, Scalars Types,
             Operand::BindingType Binding = Operand::Postfix)
      : Text(std::move(Text)), Binding(Binding), Types(std::move(Types)) {}

  /// \p Value with the suffix that \p Type needs, in as few digits as keep it.
  static Expression number(double Value, Scalar Type);

  /// Fit to stand between the commas of a call.
  Snippet asArgument() const;
  /// Fit to stand beside any operator.
  Snippet asOperand() const;
  /// Fit to stand before a subscript or a dot.
  Snippet asPrimary() const {
    return Binding == Operand::Postfix ? Text : "(" + Text + ")";
  }

  /// Its member \p Lane, which has the \p Type; itself if that is empty.
  Expression lane(const std::string &Lane, Scalar Type) const;

  /// Exactly the negative of its value in \p Type. \p Function, if not empty,
  /// is the intrinsic to use in place of the operator.
  Expression negated(Scalar Type, llvm::StringRef Function) const;
  /// Lower is tidier.
  unsigned costOfNegating(Scalar Type) const;

  const Scalars &types() const { return Types; }
  std::optional<double> literal() const { return Literal; }

private:
  bool negatesExactly(Scalar Type) const;
  Expression withMinus(llvm::StringRef Function) const;

  Snippet Text;
  /// The source's own parenthesised text, if it has one.
  std::optional<Span> Parenthesised;
  Operand::BindingType Binding;
  Scalars Types;
  std::optional<Span> Negates;
  std::optional<double> Literal;
};

/// \p LastSeparator stands before the last argument, in place of ", ".
Snippet call(llvm::StringRef Function, llvm::ArrayRef<Expression> Arguments,
             const std::string &LastSeparator = ", ");

/// How the source spells \p Type; empty for a vector or an unknown one.
llvm::StringRef typeNameOf(Scalar Type);

} // namespace fpin

#endif

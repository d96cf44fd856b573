#include "rewriters/Expression.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include <charconv>

using namespace llvm;

namespace fpin {

Expression::Expression(const Operand &Source)
    : Text(Source.Borrowed.empty() ? Snippet(Source.Bare) : Source.Borrowed),
      Binding(Source.Binding), Types(Source.Types), Negates(Source.Negates),
      Literal(Source.Literal) {
  if (Source.Text != Source.Bare)
    Parenthesised = Source.Text;
}

Expression Expression::lane(const std::string &Lane, Scalar Type) const {
  return Lane.empty() ? *this : Expression(asPrimary() + Lane, {Type});
}

Expression Expression::number(double Value, Scalar Type) {
  std::array<char, 32> Buffer{};
  char *End = Type == Scalar::Float
                  ? std::to_chars(Buffer.begin(), Buffer.end(),
                                  static_cast<float>(Value))
                        .ptr
                  : std::to_chars(Buffer.begin(), Buffer.end(), Value).ptr;
  std::string Digits(Buffer.begin(), End);
  if (Digits.find_first_of(".e") == std::string::npos)
    Digits += ".0";
  Expression Result(Digits + (Type == Scalar::Float ? "f" : ""), {Type});
  Result.Literal = Value;
  return Result;
}

Snippet Expression::asArgument() const {
  return Binding == Operand::Comma ? asOperand() : Text;
}

Snippet Expression::asOperand() const {
  if (Binding <= Operand::Prefix)
    return Text;
  // An edit inside the source's parentheses may drop them.
  return Parenthesised ? Snippet(*Parenthesised) : "(" + Text + ")";
}

/// An integer's zero has no sign, and an unsigned one wraps round.
bool Expression::negatesExactly(Scalar Type) const {
  bool IsPlainNumber = Literal && *Literal != 0 && all_of(Types, isFloating);
  return IsPlainNumber || Types == Scalars{Type} ||
         (Type == Scalar::Double && Types == Scalars{Scalar::Float});
}

unsigned Expression::costOfNegating(Scalar Type) const {
  if (Literal)
    return 1;
  if (!negatesExactly(Type))
    return 4;
  return Negates ? 0 : 2 + (Binding > Operand::Postfix);
}

Expression Expression::negated(Scalar Type, StringRef Function) const {
  if (!negatesExactly(Type))
    return (Literal ? number(*Literal,
                             Type == Scalar::Double ? Type : Scalar::Float)
                    : Expression(
                          call(("static_cast<" + typeNameOf(Type) + ">").str(),
                               *this),
                          {Type}))
        .withMinus(Function);
  if (Negates)
    return Expression(*Negates, Types, Operand::Prefix);
  return withMinus(Function);
}

Expression Expression::withMinus(StringRef Function) const {
  if (!Function.empty())
    return Expression(call(Function, *this), Types);
  // A prefix expression may itself start with a minus.
  return Expression(
      "-" + (Binding == Operand::Prefix ? "(" + Text + ")" : asOperand()),
      Types, Operand::Prefix);
}

Snippet call(StringRef Function, ArrayRef<Expression> Arguments,
             const std::string &LastSeparator) {
  Snippet Text = Function.str() + "(";
  // A continuation line stays under the first operand, which has moved right.
  std::string Last = LastSeparator;
  if (StringRef(Last).contains('\n'))
    Last.append(Function.size() + 1, ' ');
  for (auto [Index, Argument] : enumerate(Arguments)) {
    if (Index)
      Text += Index + 1 == Arguments.size() ? Last : ", ";
    Text += Argument.asArgument();
  }
  return Text + ")";
}

StringRef typeNameOf(Scalar Type) {
  switch (Type) {
  case Scalar::Float:
    return "float";
  case Scalar::Double:
    return "double";
  case Scalar::Half:
    return "__half";
  case Scalar::Half2:
    return "__half2";
  case Scalar::BFloat:
    return "__nv_bfloat16";
  case Scalar::BFloat2:
    return "__nv_bfloat162";
  default:
    return "";
  }
}

} // namespace fpin

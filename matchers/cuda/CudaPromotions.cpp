// Recognises float code that a literal, a ternary or a call moves to double.
#include "matchers/cuda/CudaParts.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace fpin {
namespace {

bool isDouble(const Expr *E) {
  return scalarOf(E->getType()) == Scalar::Double;
}
bool isFloat(const Expr *E) {
  return scalarOf(E->IgnoreParenImpCasts()->getType()) == Scalar::Float;
}

/// What it computes on in double; nothing if it is no such operation.
SmallVector<const Expr *> doubleOperands(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Op = dyn_cast<BinaryOperator>(E))
    return Op->getOpcode() != BO_Assign && !Op->isCommaOp() &&
                   isDouble(Op->getRHS())
               ? SmallVector<const Expr *>{Op->getLHS(), Op->getRHS()}
               : SmallVector<const Expr *>();
  if (const auto *Op = dyn_cast<UnaryOperator>(E);
      Op && Op->isArithmeticOp() && isDouble(E))
    return {Op->getSubExpr()};
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E);
      Choice && isDouble(E))
    return {Choice->getTrueExpr(), Choice->getFalseExpr()};
  const auto *Call = dyn_cast<CallExpr>(E);
  SmallVector<const Expr *> Arguments;
  // printf has no other way to take a float.
  if (Call && Call->getDirectCallee() && !Call->getDirectCallee()->isVariadic())
    for (const Expr *Each : Call->arguments())
      if (isDouble(Each) ||
          (isDouble(Call) &&
           Call->getDirectCallee()->getTemplateSpecializationArgs() &&
           isFloat(Each)))
        Arguments.push_back(Each);
  return Arguments;
}

bool holdsFloat(const Expr *E) {
  return llvm::any_of(doubleOperands(E), [](const Expr *Each) {
    return isFloat(Each) || holdsFloat(Each);
  });
}

/// It reads a double variable, or casts to double: someone meant that.
bool isDeliberate(const Expr *E, const ASTContext &Context) {
  E = E->IgnoreParenImpCasts();
  if (!isDouble(E))
    return false;
  if (isa<ExplicitCastExpr>(E))
    return true;
  SmallVector<const Expr *> Operands = doubleOperands(E);
  if (!Operands.empty() || isa<CallExpr>(E))
    return llvm::any_of(Operands, [&](const Expr *Each) {
      return isDeliberate(Each, Context);
    });
  return !isa<FloatingLiteral>(E);
}

void gather(const Expr *E, const ASTContext &Context, Promotion &Into) {
  Into.Inside.insert(E->IgnoreParenImpCasts());
  if (const auto *Call = dyn_cast<CallExpr>(E->IgnoreParenImpCasts());
      Call && !Context.getSourceManager().isInSystemHeader(
                  Call->getDirectCallee()->getLocation()))
    Into.Parts.emplace_back("fixed", Call);
  for (const Expr *Each : doubleOperands(E)) {
    if (isFloat(Each))
      Into.Parts.emplace_back("value", Each);
    else if (holdsFloat(Each))
      gather(Each, Context, Into);
    else if (isDouble(Each->IgnoreParenImpCasts()))
      Into.Parts.emplace_back("cause", Each);
  }
}

} // namespace

std::optional<Promotion> promotionAt(const Expr *E, const ASTContext &Context) {
  if (E != E->IgnoreParenImpCasts() || !holdsFloat(E))
    return std::nullopt;
  Promotion Found;
  gather(E, Context, Found);
  const auto *Compound = dyn_cast<CompoundAssignOperator>(E);
  if (Compound && !isFloat(Compound->getLHS()))
    return std::nullopt;
  if (llvm::any_of(doubleOperands(E), [&](const Expr *Each) {
        return isDeliberate(Each, Context);
      }))
    return std::nullopt;
  if (Compound)
    Found.Parts.emplace_back("right", Compound->getRHS());
  return Found;
}

} // namespace fpin

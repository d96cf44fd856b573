#include "matchers/cuda/CudaSums.h"

using namespace clang;
using namespace clang::ast_matchers;

namespace fpin {
namespace {

using ast_matchers::internal::BoundNodesTreeBuilder;

AST_MATCHER(QualType, isFloatingScalar) { return isFloating(scalarOf(Node)); }

/// A template has no types yet, so only its instantiations count.
AST_MATCHER(FunctionDecl, isTemplatePattern) {
  return Node.isDependentContext();
}

AST_MATCHER_P(FunctionDecl, hasBodySpelledIn, const Spelling *, Text) {
  return Node.getBody() && Text->fileOf(Node.getBody()->getBeginLoc());
}

/// Like `forEachDescendant`, but only in the code that the function itself
/// runs, and not inside what `Boundary` matches. A lambda is a function of its
/// own, and nothing runs in a type or a `sizeof`. To say so with `hasAncestor`
/// would take a map of all parents, in which a node that several instantiations
/// share has more than one.
AST_MATCHER_P2(FunctionDecl, forEachEvaluated, StatementMatcher, Wanted,
               StatementMatcher, Boundary) {
  BoundNodesTreeBuilder Matches;
  bool Found = false;
  auto Search = [&](auto &Self, const Stmt *S) -> void {
    if (!S || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(S))
      return;
    // FPIN_PINNED names the original in such an arm.
    if (const auto *Choice = dyn_cast<ConditionalOperator>(S))
      if (const auto *Test = dyn_cast<CXXBoolLiteralExpr>(Choice->getCond());
          Test && !Test->getValue())
        return Self(Self, Choice->getFalseExpr());
    if (BoundNodesTreeBuilder Own = *Builder;
        Wanted.matches(*S, Finder, &Own)) {
      Matches.addMatch(Own);
      Found = true;
    }
    if (BoundNodesTreeBuilder Unused; !Boundary.matches(*S, Finder, &Unused))
      for (const Stmt *Child : S->children())
        Self(Self, Child);
  };
  Search(Search, Node.getBody());
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Node))
    for (const CXXCtorInitializer *Initialiser : Constructor->inits())
      if (Initialiser->isWritten())
        Search(Search, Initialiser->getInit());
  *Builder = std::move(Matches);
  return Found;
}

/// Built in or overloaded, and with two operands.
StatementMatcher infix(ArrayRef<StringRef> Operators) {
  return binaryOperation(hasAnyOperatorName(Operators), hasRHS(anything()));
}

/// There is an integer `__hadd` too, which takes an average.
StatementMatcher intrinsic(ArrayRef<StringRef> Names) {
  return callExpr(argumentCountIs(2), hasType(qualType(isFloatingScalar())),
                  callee(functionDecl(hasAnyName(Names))));
}

} // namespace

DeclarationMatcher sumsInDeviceCode(const Spelling &Text) {
  auto Sum = expr(anyOf(infix({"+", "-", "+=", "-="}),
                        intrinsic({"__hadd", "__hadd2", "__hsub", "__hsub2"})));
  auto Product =
      expr(anyOf(infix({"*", "*="}), intrinsic({"__hmul", "__hmul2"})));
  auto Arithmetic = expr(anyOf(Sum, Product, infix({"/", "/="})));
  auto Loop = stmt(anyOf(forStmt(), whileStmt(), cxxForRangeStmt()));
  StatementMatcher Nothing = unless(anything());

  return functionDecl(
             isDefinition(), unless(isImplicit()), unless(isTemplatePattern()),
             hasBodySpelledIn(&Text),
             anyOf(hasAttr(attr::CUDADevice), hasAttr(attr::CUDAGlobal)),
             eachOf(
                 decl(hasAttr(attr::CUDAGlobal)).bind(bound::Kernel),
                 forEachEvaluated(Sum.bind(bound::Sum), Nothing),
                 forEachEvaluated(Loop.bind(bound::Loop), Nothing),
                 forEachEvaluated(Product.bind(bound::LoneProduct),
                                  /*Boundary=*/Arithmetic),
                 forEachEvaluated(
                     callExpr(unless(Arithmetic)).bind(bound::Call), Nothing)))
      .bind(bound::Function);
}

} // namespace fpin

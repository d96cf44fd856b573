#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace fpin {
namespace {

class EffectFinder {
public:
  explicit EffectFinder(const Spelling &Text) : Text(Text) {}

  /// What a callee does to its own variables is no effect.
  bool hasEffects(const Stmt *S, bool InCallee) {
    if (!S || isa<UnaryExprOrTypeTraitExpr>(S))
      return false;
    const auto *E = dyn_cast<Expr>(S);
    if (const Expr *Target = E ? targetOf(E) : nullptr) {
      if (!InCallee || !(LocalPart::of(Target) || isBeingMade(Target)))
        return true;
    } else if (const auto *Call = dyn_cast<CallExpr>(S)) {
      if (!Call->getDirectCallee() || hasEffects(*Call->getDirectCallee()))
        return true;
    } else if (const auto *Made = dyn_cast<CXXConstructExpr>(S)) {
      if (hasEffects(*Made->getConstructor()))
        return true;
    } else if (isa<AsmStmt, CXXNewExpr, CXXDeleteExpr, CXXThrowExpr>(S) ||
               (E && !E->getType().isNull() &&
                E->getType().isVolatileQualified())) {
      return true;
    }
    return llvm::any_of(S->children(), [&](const Stmt *Child) {
      return hasEffects(Child, InCallee);
    });
  }

private:
  static const Expr *targetOf(const Expr *E) {
    if (const auto *Unary = dyn_cast<UnaryOperator>(E))
      return Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
    if (const auto *Binary = dyn_cast<BinaryOperator>(E))
      return Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
    const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
    return Call && Call->isAssignmentOp() ? Call->getArg(0) : nullptr;
  }

  bool isBeingMade(const Expr *Target) const {
    return Making && stepsFromThis(Target) &&
           llvm::none_of(Making->getParent()->fields(),
                         [](const FieldDecl *Each) {
                           return Each->getType()->isReferenceType();
                         });
  }

  bool bodyHasEffects(const FunctionDecl &F) {
    const FunctionDecl *Definition = nullptr;
    if (!F.hasBody(Definition) || hasOtherBodies(F, F.getLocation(), Text))
      return true;
    llvm::SaveAndRestore Inside(Making,
                                dyn_cast<CXXConstructorDecl>(Definition));
    return hasEffects(F.getBody(), /*InCallee=*/true) ||
           (Making &&
            (Making->getParent()->hasNonTrivialDestructor() ||
             llvm::any_of(Making->inits(), [&](const CXXCtorInitializer *Each) {
               return hasEffects(Each->getInit(), /*InCallee=*/true);
             })));
  }

  bool hasEffects(const FunctionDecl &F) {
    if ((isa<CXXConstructorDecl>(F) && F.isTrivial()) ||
        !Seen.insert(F.getCanonicalDecl()).second)
      return false;
    if (!Text.Sources.isInSystemHeader(F.getLocation()))
      return bodyHasEffects(F);
    // A library's function has state if it is given some, or, like `rand`,
    // nothing at all.
    const auto *Method = dyn_cast<CXXMethodDecl>(&F);
    return llvm::any_of(F.parameters(), isWritable) ||
           (Method ? Method->isInstance() && !Method->isConst() &&
                         !isa<CXXConstructorDecl>(F) &&
                         F.getOverloadedOperator() != OO_Subscript
                   : F.param_empty() && !F.isConstexpr());
  }

  const Spelling &Text;
  llvm::SmallPtrSet<const FunctionDecl *, 8> Seen;
  /// The constructor that is being read, whose own object is not there before.
  const CXXConstructorDecl *Making = nullptr;
};

/// Whether only an expression that names \p V can change it.
bool isPrivate(const VarDecl *V, const Locals &Body) {
  return V->getType()->isScalarType() &&
         llvm::all_of(Body.mentionsOf(V), [&](const DeclRefExpr *Mention) {
           const Stmt *Parent = Body.parentOf(Mention);
           const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Parent);
           const auto *Unary = dyn_cast_or_null<UnaryOperator>(Parent);
           return !Mention->refersToEnclosingVariableOrCapture() &&
                  ((Cast && Cast->getCastKind() == CK_LValueToRValue) ||
                   (Unary && Unary->isIncrementDecrementOp()) ||
                   isa_and_present<BinaryOperator>(Parent));
         });
}

/// Whether \p S gives the same before and after \p Other runs.
bool isUnaffected(const Stmt *S, const Expr *Other, const Locals &Body) {
  const auto *E = dyn_cast_or_null<Expr>(S);
  if (!E || isa<CallExpr>(E))
    return false;
  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
    std::optional<LocalPart> Local = LocalPart::of(E);
    return !isa<VarDecl>(Name->getDecl()) ||
           Name->getDecl()->getType().isConstQualified() ||
           (Local && isPrivate(Local->Variable, Body) &&
            !mentions(Other, Local->Variable));
  }
  return (!E->isLValue() || isa<ParenExpr>(E)) &&
         llvm::all_of(E->children(), [&](const Stmt *Child) {
           return isUnaffected(Child, Other, Body);
         });
}

} // namespace

bool mayChangeState(const Expr *E, const Spelling &Text) {
  return EffectFinder(Text).hasEffects(E, /*InCallee=*/false);
}

bool orderMatters(ArrayRef<const Expr *> Parts, const Locals &Body,
                  const Spelling &Text) {
  return llvm::any_of(Parts, [&](const Expr *Active) {
    return mayChangeState(Active, Text) &&
           llvm::any_of(Parts, [&](const Expr *Each) {
             return Each != Active && !isUnaffected(Each, Active, Body);
           });
  });
}

} // namespace fpin

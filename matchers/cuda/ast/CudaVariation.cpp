#include "matchers/cuda/ast/CudaVariation.h"
#include "support/Macros.h"
#include "support/Tokens.h"
#include "clang/AST/Attr.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace fpin {
namespace {

/// The `float` of `const float *x[4]`, or of a function that returns one.
TypeLoc specifierOf(TypeLoc Written) {
  while (TypeLoc Inner = Written.getNextTypeLoc())
    Written = Inner;
  return Written;
}

bool holdsFloats(QualType Type) {
  Type = Type.getNonReferenceType();
  while (Type->isPointerType() || Type->isArrayType())
    Type = QualType(Type->getPointeeOrArrayElementType(), 0);
  return isFloating(scalarOf(Type));
}

/// What \p E takes an element of, or \p E.
const Expr *withoutIndirection(const Expr *E) {
  E = E->IgnoreImplicit()->IgnoreParenImpCasts();
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    return withoutIndirection(Element->getBase());
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref)
    return withoutIndirection(Unary->getSubExpr());
  if (const auto *Moved = dyn_cast<BinaryOperator>(E);
      Moved && Moved->isAdditiveOp() && E->getType()->isPointerType())
    return withoutIndirection(Moved->getLHS()->getType()->isPointerType()
                                  ? Moved->getLHS()
                                  : Moved->getRHS());
  return E;
}

/// Where an expression spells its own type.
const TypeSourceInfo *typeWrittenIn(const Expr *E) {
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(E))
    return Cast->getTypeInfoAsWritten();
  const auto *Made = dyn_cast<CXXTemporaryObjectExpr>(E);
  return Made ? Made->getTypeSourceInfo() : nullptr;
}

/// Whether other arguments could give a call of \p F another type.
bool hasOtherResults(const FunctionDecl &F) {
  return llvm::any_of(
      F.getDeclContext()->getRedeclContext()->lookup(F.getDeclName()),
      [&](const NamedDecl *Each) {
        const FunctionDecl *Other = Each->getUnderlyingDecl()->getAsFunction();
        return Other && !ASTContext::hasSameUnqualifiedType(
                            Other->getReturnType().getNonReferenceType(),
                            F.getReturnType().getNonReferenceType());
      });
}

/// Follows a type back to where it is written.
class TypeTracer {
public:
  TypeTracer(const Spelling &Text, SourceLocation Anchor)
      : Text(Text), Anchor(Anchor) {}

  bool varies(const Expr *E) {
    E = withoutIndirection(E);
    if (E->getType().isNull() || mayChange(E->getExprLoc()) ||
        isParameter(E->getType()))
      return true;
    if (const TypeSourceInfo *Written = typeWrittenIn(E))
      return varies(Written->getTypeLoc());
    if (const auto *Name = dyn_cast<DeclRefExpr>(E))
      return varies(Name->getDecl());
    if (const auto *Member = dyn_cast<MemberExpr>(E))
      return varies(Member->getMemberDecl()) || varies(Member->getBase());
    if (const auto *Call = dyn_cast<CallExpr>(E))
      return varies(*Call);
    if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E))
      return varies(Choice->getTrueExpr()) || varies(Choice->getFalseExpr());
    if (const auto *Copy = dyn_cast<CXXConstructExpr>(E))
      return Copy->getNumArgs() == 1 && varies(Copy->getArg(0));
    return isa<BinaryOperator, UnaryOperator>(E) &&
           !E->getType()->isBooleanType() &&
           llvm::any_of(E->children(), [&](const Stmt *Child) {
             return varies(cast<Expr>(Child));
           });
  }

  bool varies(const NamedDecl *D) {
    if (Text.Sources.isInSystemHeader(D->getLocation()) ||
        !Seen.insert(D).second)
      return false;
    if (mayChange(D->getLocation()))
      return true;
    const TypeSourceInfo *Written = nullptr;
    if (const auto *Alias = dyn_cast<TypedefNameDecl>(D))
      Written = Alias->getTypeSourceInfo();
    else if (const auto *Declarator = dyn_cast<DeclaratorDecl>(D))
      Written = Declarator->getTypeSourceInfo();
    if (const auto *Part = dyn_cast<BindingDecl>(D))
      return Part->getBinding() && varies(Part->getBinding());
    if (!Written)
      return false;
    if (!specifierOf(Written->getTypeLoc()).getAs<AutoTypeLoc>())
      return varies(Written->getTypeLoc());
    const auto *V = dyn_cast<VarDecl>(D);
    return !V || !V->getInit() || varies(V->getInit());
  }

private:
  bool varies(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    auto Varies = [&](const Expr *Argument) { return varies(Argument); };
    return varies(Call.getCallee()) ||
           (isa<CXXOperatorCallExpr>(Call) && varies(Call.getArg(0))) ||
           (Callee && llvm::any_of(Call.arguments(), Varies) &&
            hasOtherResults(*Callee));
  }

  bool varies(TypeLoc Written) {
    Written = specifierOf(Written);
    QualType Type = Written.getType();
    if (mayChange(Written.getBeginLoc()) || isParameter(Type) ||
        (holdsFloats(Type) && isNamedByMacro(Written.getBeginLoc())))
      return true;
    if (const auto *Of = dyn_cast<DecltypeType>(Type.getTypePtr()))
      return varies(Of->getUnderlyingExpr());
    const auto *Alias = Type->getAs<TypedefType>();
    return Alias && varies(Alias->getDecl());
  }

  static bool isParameter(QualType Type) {
    return Type.getNonReferenceType()->getAs<SubstTemplateTypeParmType>();
  }

  bool isNamedByMacro(SourceLocation Loc) const {
    Loc = Text.Sources.getTopMacroCallerLoc(Loc);
    if (!Loc.isMacroID() || Text.Sources.isInSystemMacro(Loc))
      return false;
    CharSourceRange Use = Text.Sources.getImmediateExpansionRange(Loc);
    return Use.getBegin() == Use.getEnd();
  }

  bool mayChange(SourceLocation Loc) const {
    return Text.Branches.mayChange(Loc, Anchor);
  }

  const Spelling &Text;
  SourceLocation Anchor;
  llvm::SmallPtrSet<const NamedDecl *, 8> Seen;
};

/// \p IsInstance says that an `if constexpr` may go the other way.
bool hasChangingPart(const Stmt *S, bool IsInstance, SourceLocation Anchor,
                     const Spelling &Text) {
  const auto *If = dyn_cast_or_null<IfStmt>(S);
  const auto *Null = dyn_cast_or_null<NullStmt>(S);
  return S && ((If && IsInstance && If->isConstexpr()) ||
               (Null && Null->hasLeadingEmptyMacro()) ||
               Text.Branches.mayChange(S->getBeginLoc(), Anchor) ||
               llvm::any_of(S->children(), [&](const Stmt *Child) {
                 return hasChangingPart(Child, IsInstance, Anchor, Text);
               }));
}

/// Such a macro leaves no trace in the tree.
bool usesEmptyMacro(const Stmt &Body, const Spelling &Text) {
  std::string Spelled =
      Text.textOf(Body.getSourceRange(), Body.getBeginLoc()).value_or("");
  return llvm::any_of(tokensOf(Spelled), [&](StringRef Token) {
    return Text.definitionsOf(Token).MayVanish;
  });
}

} // namespace

bool mayVary(const Expr *E, SourceLocation Anchor, const Spelling &Text) {
  return TypeTracer(Text, Anchor).varies(E);
}

bool mayVary(const ValueDecl *D, SourceLocation Anchor, const Spelling &Text) {
  return TypeTracer(Text, Anchor).varies(D);
}

std::string typeNameOf(const Expr *E, SourceLocation Anchor,
                       const Spelling &Text) {
  QualType Type = E->getType().getCanonicalType().getUnqualifiedType();
  if (!mayVary(E, Anchor, Text))
    return Type.getAsString(Text.Context.getPrintingPolicy());
  E = withoutIndirection(E);
  const TypeSourceInfo *Written = typeWrittenIn(E);
  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    if (const auto *V = dyn_cast<VarDecl>(Name->getDecl());
        V && V->isLocalVarDeclOrParm())
      Written = V->getTypeSourceInfo();
  if (!Written)
    return "";
  TypeLoc Specifier = specifierOf(Written->getTypeLoc());
  SourceLocation Start = Text.Sources.getFileLoc(Specifier.getBeginLoc());
  if (Specifier.getAs<AutoTypeLoc>() || Specifier.getAs<DecltypeTypeLoc>() ||
      Text.Branches.mayChange(Start, Anchor) ||
      Text.Branches.mayChange(E->getExprLoc(), Anchor) ||
      !ASTContext::hasSameUnqualifiedType(Specifier.getType(), Type))
    return "";
  return Text.textOf(Specifier.getSourceRange(), Start).value_or("");
}

std::string typeNameOf(const DeclaratorDecl &D, QualType Type,
                       SourceLocation Anchor, const Spelling &Text) {
  Type = Type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
  TypeLoc Specifier = D.getTypeSourceInfo()
                          ? specifierOf(D.getTypeSourceInfo()->getTypeLoc())
                          : TypeLoc();
  if (!mayVary(&D, Anchor, Text) && !Type->isRecordType())
    return Type.getAsString(Text.Context.getPrintingPolicy());
  if (!Specifier || Specifier.getAs<AutoTypeLoc>() ||
      !ASTContext::hasSameUnqualifiedType(Specifier.getType(), Type))
    return "";
  return Text
      .textOf(Specifier.getSourceRange(),
              Text.Sources.getFileLoc(Specifier.getBeginLoc()))
      .value_or("");
}

std::optional<Operand> typedOperandOf(const Expr *E, SourceLocation Anchor,
                                      const Spelling &Text) {
  std::optional<Operand> Result = Text.operandOf(E, Anchor);
  if (Result) {
    Result->MayVary = mayVary(asWritten(E), Anchor, Text);
    Result->TypeName = typeNameOf(asWritten(E), Anchor, Text);
  }
  return Result;
}

bool hasOtherBodies(const FunctionDecl &F, SourceLocation Anchor,
                    const Spelling &Text) {
  const Stmt *Body = F.getBody();
  return Body && Text.fileOf(Body->getBeginLoc()) &&
         (Text.Branches.branchesIn(Body->getSourceRange()) ||
          hasChangingPart(Body, F.isTemplateInstantiation(), Anchor, Text) ||
          usesEmptyMacro(*Body, Text));
}

bool mayVaryOnHost(const Stmt *S, const Spelling &Text) {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return S && ((Callee && Callee->getIdentifier() &&
                Text.Sources.isInSystemHeader(Callee->getLocation()) &&
                hasOtherResults(*Callee)) ||
               llvm::any_of(S->children(), [&](const Stmt *Child) {
                 return mayVaryOnHost(Child, Text);
               }));
}

bool mayCallAnother(const CallExpr &Call, const Spelling &Text) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  SourceLocation Anchor = Call.getRParenLoc();
  const Expr *Object = nullptr;
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    Object = Member->getImplicitObjectArgument();
  else if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call))
    Object = Operator->getOperator() == OO_Call ? Call.getArg(0) : nullptr;
  if (!Callee || (Object && mayVary(Object, Anchor, Text)) ||
      Text.Branches.mayChange(Callee->getLocation(), Anchor) ||
      Text.Branches.mayChange(Call.getCallee()->getExprLoc(), Anchor))
    return true;
  // As in `Policy::apply(x)`, or a function that is a template's argument.
  const Expr *Named = Call.getCallee()->IgnoreImpCasts();
  const auto *Name = dyn_cast<DeclRefExpr>(Named);
  NestedNameSpecifier Scope = Name ? Name->getQualifier() : std::nullopt;
  return isa<SubstNonTypeTemplateParmExpr>(Named) ||
         (Scope.getKind() == NestedNameSpecifier::Kind::Type &&
          Scope.getAsType()->getAs<SubstTemplateTypeParmType>());
}

bool mayFallApart(const Expr *E, SourceLocation Anchor, const Spelling &Text) {
  const SourceManager &Sources = Text.Sources;
  for (SourceLocation Edge : {E->getBeginLoc(), E->getEndLoc()})
    for (; Edge.isMacroID(); Edge = Sources.getImmediateMacroCallerLoc(Edge))
      if (const FileTexts::value_type *File = Text.fileOf(Edge);
          File && Sources.isMacroBodyExpansion(Edge) &&
          Text.Branches.mayChange(Edge, Anchor) &&
          hasLooseDefinition(File->second,
                             Lexer::getImmediateMacroName(
                                 Edge, Sources, Text.Context.getLangOpts())))
        return true;
  return false;
}

bool mayRunOnHost(const FunctionDecl &F, const Spelling &Text) {
  const auto *Host = F.getAttr<CUDAHostAttr>();
  const auto *Device = F.getAttr<CUDADeviceAttr>();
  const auto *Parent =
      dyn_cast_or_null<FunctionDecl>(F.getParentFunctionOrMethod());
  // Clang takes every lambda for __host__ __device__; nvcc goes by its parent.
  if (Host && Host->isImplicit() && Device && Device->isImplicit() && Parent)
    return mayRunOnHost(*Parent, Text);
  if (F.hasAttr<CUDAGlobalAttr>())
    return false;
  return Host || !Device ||
         (F.getBody() &&
          Text.Branches.mayChangeOnHost(Device->getLocation(),
                                        F.getBody()->getBeginLoc()));
}

void addReaders(const FunctionDecl &F, SourceLocation Anchor,
                const Spelling &Text, EnclosingFunction &Into) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  Into.IsConstexpr =
      F.isConstexpr() && !(Method && Method->getParent()->isLambda());
  Into.RunsOnHost = mayRunOnHost(F, Text);
  const auto *Device = F.getAttr<CUDADeviceAttr>();
  const FileTexts::value_type *File = Text.fileOf(Anchor);
  Into.IsReadAsC =
      File && StringRef(File->first).ends_with(".h") && Device &&
      Text.Branches.mayChangeOnHost(Device->getLocation(), Anchor) &&
      F.getIdentifier() && !F.isTemplateInstantiation() && !F.isConstexpr() &&
      F.getDeclContext()->getRedeclContext()->isTranslationUnit() &&
      llvm::none_of(F.parameters(), [](const ParmVarDecl *Each) {
        return Each->getType()->isReferenceType();
      });
}

} // namespace fpin

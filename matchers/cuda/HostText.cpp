#include "matchers/cuda/HostText.h"
#include "matchers/cuda/HostMeaning.h"
#include "support/Cache.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace fpin {
namespace {

bool isMarkedForDevice(const Decl &D) {
  const auto *Device = D.getAttr<CUDADeviceAttr>();
  return Device && !Device->isImplicit();
}

/// What may be there for the device's sake counts only if the host names it.
bool countsUnnamed(const FunctionDecl &F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  if (Method && (Method->isVirtual() || Method->getParent()->isLambda()))
    return Method->isVirtual();
  return !isMarkedForDevice(F) && !F.isConstexpr() && !F.isDefaulted();
}

bool countsUnnamed(const VarDecl &Variable) {
  return !isMarkedForDevice(Variable) && !Variable.isTemplated() &&
         !Variable.hasAttr<CUDAConstantAttr>() && Variable.hasInit() &&
         !Variable.hasConstantInitialization();
}

} // namespace

HostText::HostText(const HostCode &Code) : Code(Code) {
  for (const FunctionDecl *F : Code.Functions) {
    if (countsUnnamed(*F))
      Reached.insert(F->getCanonicalDecl());
    for (const HostCode::Call &Each : Code.callsOf(*F))
      if (const auto *Call = dyn_cast<CallExpr>(Each.At))
        Callees.insert(Call->getCallee()->IgnoreParenImpCasts());
  }
  for (const VarDecl *Each : Code.Globals)
    if (countsUnnamed(*Each))
      Reached.insert(Each->getCanonicalDecl());
  // A library's template is read only for what it names of the user's.
  std::vector<std::string> Parts;
  for (size_t Next = 0; Next < Reached.size();) {
    const auto &Each = *cast<ValueDecl>(Reached[Next++]);
    std::string Meaning = ofDeclaration(Each);
    if (!Meaning.empty() &&
        !Code.Text.Sources.isInSystemHeader(Each.getLocation()))
      Parts.push_back(
          noted(Each.getLocation(), digest({fullNameOf(Each), Meaning})));
  }
  llvm::sort(Parts);
  Setting.Meaning = digest({llvm::join(Parts, " ")});
}

bool HostText::hasUnseenCalls(const FunctionDecl &F) const {
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  return !F.getIdentifier() || (Method && Method->isVirtual()) ||
         Escaped.contains(F.getCanonicalDecl());
}

std::string HostText::noted(SourceLocation Where, std::string Meaning) {
  if (Where.isValid() && !Code.Text.Sources.isInSystemHeader(Where))
    if (HostStep Step = HostMeaning(Code).stepAt(
            Code.Text.Sources.getFileLoc(Where), Meaning);
        Step.Where)
      Setting.Steps.push_back(std::move(Step));
  return Meaning;
}

std::string HostText::ofDeclaration(const ValueDecl &D) {
  if (const auto *Variable = dyn_cast<VarDecl>(&D))
    return ofVariable(*Variable);
  const FunctionDecl *F = nullptr;
  if (!cast<FunctionDecl>(D).getBody(F) || F->isTrivial() ||
      F->hasAttr<CUDAGlobalAttr>() ||
      (isMarkedForDevice(*F) && !F->hasAttr<CUDAHostAttr>() &&
       !Code.definitionOf(*F)))
    return "";
  std::string All = fullNameOf(F->getType(), Code.Text.Context);
  if (const auto *Method = dyn_cast<CXXMethodDecl>(F))
    All += Method->isVirtual() ? "virtual" : "";
  for (const ParmVarDecl *Each : F->parameters())
    All += ofVariable(*Each);
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F))
    for (const CXXCtorInitializer *Each : Constructor->inits())
      All += (Each->getAnyMember() ? Each->getAnyMember()->getNameAsString()
                                   : "") +
             of(Each->getInit());
  return All + of(F->getBody());
}

std::string HostText::ofVariable(const VarDecl &Variable) {
  const DeclContext *Outermost = Variable.getParentFunctionOrMethod();
  while (Outermost && cast<Decl>(Outermost)->getParentFunctionOrMethod())
    Outermost = cast<Decl>(Outermost)->getParentFunctionOrMethod();
  if (Outermost)
    Locals.try_emplace(&Variable, LocalCounts[Outermost]++);
  // A default argument is read where it is used.
  bool HasOwnValue =
      !isa<ParmVarDecl>(Variable) && !isMarkedForDevice(Variable) &&
      (Variable.isConstexpr() || Variable.getType().isConstQualified() ||
       !Variable.hasAttr<CUDAConstantAttr>());
  return fullNameOf(Variable.getType(), Code.Text.Context) +
         (Variable.isStaticLocal() ? " static " : " ") +
         of(HasOwnValue ? Variable.getAnyInitializer() : nullptr);
}

std::string HostText::ofName(const ValueDecl &Named, const Expr &Use) {
  if (auto It = Locals.find(&Named); It != Locals.end())
    return "local " + std::to_string(It->second);
  if (const auto *Constant = dyn_cast<EnumConstantDecl>(&Named))
    return toString(Constant->getInitVal(), 10);
  if (const auto *Binding = dyn_cast<BindingDecl>(&Named))
    return of(Binding->getBinding());
  // An aggregate's initialiser goes by the order of the members.
  if (const auto *Field = dyn_cast<FieldDecl>(&Named))
    return Field->getNameAsString() + " " +
           std::to_string(Field->getFieldIndex()) +
           fullNameOf(Field->getType(), Code.Text.Context);
  if (isa<FunctionDecl, VarDecl>(Named))
    Reached.insert(Named.getCanonicalDecl());
  if (!Callees.contains(&Use))
    Escaped.insert(Named.getCanonicalDecl());
  return Named.getNameAsString() + " " +
         (Code.Text.Sources.isInSystemHeader(Use.getExprLoc())
              ? ""
              : fullNameOf(Named));
}

/// Its body is read in place unless it is marked for the device, where what it
/// captures is part of its body.
std::string HostText::ofLambda(const LambdaExpr &Lambda) {
  std::string All = "lambda " + std::to_string(Lambda.getCaptureDefault());
  for (const LambdaCapture &Each : Lambda.explicit_captures()) {
    All += " " + std::to_string(Each.getCaptureKind());
    if (Lambda.isInitCapture(&Each))
      All += ofVariable(*cast<VarDecl>(Each.getCapturedVar()));
    else if (Each.capturesVariable())
      All += ofName(*Each.getCapturedVar(), Lambda);
  }
  if (isMarkedForDevice(*Lambda.getCallOperator()))
    return All;
  if (const FunctionTemplateDecl *Generic = Lambda.getDependentCallOperator())
    for (const FunctionDecl *Each : Generic->specializations())
      All += ofDeclaration(*Each);
  else
    All += ofDeclaration(*Lambda.getCallOperator());
  return All;
}

/// All but its children.
std::string HostText::headOf(const Stmt &S) {
  const ASTContext &Context = Code.Text.Context;
  if (const auto *Name = dyn_cast<DeclRefExpr>(&S))
    return ofName(*Name->getDecl(), *Name);
  if (const auto *Access = dyn_cast<MemberExpr>(&S))
    return ofName(*Access->getMemberDecl(), *Access);
  if (const auto *Made = dyn_cast<CXXConstructExpr>(&S))
    return ofName(*Made->getConstructor(), *Made);
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&S))
    return of(Default->getExpr());
  if (const auto *Initial = dyn_cast<CXXDefaultInitExpr>(&S))
    return of(Initial->getExpr());
  if (const auto *Label = dyn_cast<LabelStmt>(&S))
    return Label->getName();
  if (const auto *Jump = dyn_cast<GotoStmt>(&S))
    return Jump->getLabel()->getNameAsString();
  const auto *E = dyn_cast<Expr>(&S);
  // The value of any other follows from its parts, which may tell of layout.
  return E && (E->children().empty() ||
               isa<BinaryOperator, UnaryOperator, CastExpr,
                   UnaryExprOrTypeTraitExpr>(E))
             ? labelOf(*E, Context)
             : "";
}

std::string HostText::of(const Stmt *S) {
  if (const auto *E = dyn_cast_or_null<Expr>(S))
    S = E->IgnoreParens();
  if (!S || (isa<Expr>(S) && tellsOfLayout(*cast<Expr>(S), Code.Text.Context)))
    return "nothing";
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S))
    return digest({ofLambda(*Lambda)});
  std::string All = headOf(*S);
  if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    for (const Decl *Each : Declaration->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Each))
        All += ofVariable(*Variable);
  } else {
    for (const Stmt *Child : S->children())
      All += isa<CompoundStmt>(S) ? noted(Child->getBeginLoc(), of(Child))
                                  : of(Child);
  }
  return digest({S->getStmtClassName(), All});
}

} // namespace fpin

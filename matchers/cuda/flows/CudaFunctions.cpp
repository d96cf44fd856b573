#include "matchers/cuda/flows/CudaFunctions.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "support/Tokens.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace fpin {

ArrayRef<const Expr *> argumentsOf(const CallExpr &Call) {
  return ArrayRef(Call.getArgs(), Call.getNumArgs())
      .drop_front(isa<CXXOperatorCallExpr>(Call));
}

const Locals &Functions::localsOf(const FunctionDecl &Definition) {
  return Indices.try_emplace(&Definition, Definition, Text).first->second;
}

ArrayRef<SourceLocation> Functions::declarationsOf(StringRef Name) {
  auto [It, IsNew] = Declarations.try_emplace(Name);
  if (!IsNew)
    return It->second;
  auto MayEndType = [](StringRef Token) {
    return Token == ">" ||
           (isNameCharacter(Token[0]) && Token != "return" && Token != "else");
  };
  for (const auto &[File, Start] : Text.ownFiles())
    if (File.contains(Name)) {
      std::vector<StringRef> Tokens = tokensOf(File);
      for (auto [Before, Token] : llvm::zip(Tokens, llvm::drop_begin(Tokens)))
        if (Token == Name && MayEndType(Before))
          It->second.push_back(Start.getLocWithOffset(
              static_cast<int>(Token.data() - File.data())));
    }
  return It->second;
}

bool Functions::mayMeanAnother(const CallExpr &Call,
                               const FunctionDecl &Caller) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  SourceLocation At = Call.getRParenLoc();
  if (mayCallAnother(Call, Text))
    return true;
  if (!Callee->getIdentifier() || !Text.fileOf(Callee->getLocation()))
    return false;
  if (llvm::any_of(declarationsOf(Callee->getName()), [&](SourceLocation Each) {
        return Text.Branches.mayChange(Each, At);
      }))
    return true;
  const Expr *Named = Call.getCallee()->IgnoreParenImpCasts();
  const auto *Name = dyn_cast<DeclRefExpr>(Named);
  const auto *Member = dyn_cast<MemberExpr>(Named);
  bool IsOverloaded = Name ? Name->hadMultipleCandidates()
                           : Member && Member->hadMultipleCandidates();
  // The namespace of another class may have a function of this name.
  if (llvm::any_of(Call.arguments(), [&](const Expr *Each) {
        return (IsOverloaded || Each->getType()->isRecordType()) &&
               mayVary(Each, At, Text);
      }))
    return true;
  if (!Caller.isTemplateInstantiation())
    return false;
  bool IsInherited =
      Member &&
      Member->getBase()->IgnoreImpCasts()->getBestDynamicClassType() !=
          Callee->getParent();
  // Any file that includes the call may specialise its callee.
  return IsOverloaded || IsInherited ||
         (Callee->isTemplateInstantiation() && !Text.Sources.isInMainFile(At));
}

/// A copy would have a second `static` or `__shared__` variable.
static bool hasState(const Stmt *S) {
  const auto *Declaration = dyn_cast_or_null<DeclStmt>(S);
  if (Declaration && llvm::any_of(Declaration->decls(), [](const Decl *D) {
        const auto *V = dyn_cast<VarDecl>(D);
        return V && !V->hasLocalStorage() && !V->hasExternalStorage() &&
               !V->getType().isConstQualified();
      }))
    return true;
  return S && llvm::any_of(S->children(), hasState);
}

static bool mayCall(const Stmt *S, const FunctionDecl &Wanted,
                    const Spelling &Text,
                    llvm::SmallPtrSetImpl<const Stmt *> &Seen) {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  if (const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
      Callee && Callee->getBody() && Seen.insert(Callee->getBody()).second &&
      !Text.Sources.isInSystemHeader(Callee->getLocation()) &&
      // Instantiations of one template share their text.
      (Callee->getBody()->getBeginLoc() == Wanted.getBody()->getBeginLoc() ||
       mayCall(Callee->getBody(), Wanted, Text, Seen)))
    return true;
  return S && llvm::any_of(S->children(), [&](const Stmt *Child) {
           return mayCall(Child, Wanted, Text, Seen);
         });
}

std::optional<Callable::Declaration>
Functions::declarationOf(const FunctionDecl &Written,
                         const VarDecl *Closure) const {
  const Decl *Named = Closure ? static_cast<const Decl *>(Closure) : &Written;
  const TemplateDecl *Template = Named->getDescribedTemplate();
  SourceLocation Name = Named->getLocation(),
                 Start = Text.Sources.getFileLoc(
                     (Template ? Template : Named)->getBeginLoc());
  FunctionTypeLoc Signature = Written.getFunctionTypeLoc();
  if (Name.isMacroID() || !Signature || !Signature.getLParenLoc().isFileID() ||
      Signature.getLParenLoc().isInvalid() || Written.getFriendObjectKind())
    return std::nullopt;
  std::optional<Span> Whole = Text.spanOf({Start, Named->getEndLoc()}, Name),
                      Spelled = Text.spanOf(Name, Name);
  if (!Whole || !Spelled)
    return std::nullopt;
  StringRef File = Text.fileOf(Name)->second;
  Callable::Declaration Result{Text.fileOf(Name)->first,
                               *Whole,
                               *Spelled,
                               Text.offsetOf(Signature.getLParenLoc()) + 1,
                               {}};
  if (Closure || !Written.isThisDeclarationADefinition()) {
    if (!File.substr(Whole->End).ltrim().starts_with(";"))
      return std::nullopt;
    Result.Whole.End = File.find(';', Whole->End) + 1;
  }
  for (const ParmVarDecl *Each : Written.parameters()) {
    std::optional<Span> Own = Text.spanOf(Each->getSourceRange(), Name);
    if (!Own)
      return std::nullopt;
    Result.Parameters.push_back(*Own);
  }
  // `(void)` leaves no place for another parameter.
  if (File[Result.ParametersAt - 1] != '(' ||
      (Written.param_empty() &&
       !File.substr(Result.ParametersAt).ltrim().starts_with(")")))
    return std::nullopt;
  return Result;
}

unsigned Functions::countOwnCalls(const FunctionDecl &Definition,
                                  const Callable &Described) const {
  const Callable::Declaration &Own = Described.definition();
  bool IsRelocatable =
      Text.Context.Idents.get("__CUDACC_RDC__").hasMacroDefinition();
  bool MayBeLinked =
      Described.Kind != Callable::Lambda && Definition.isExternallyVisible() &&
      !Definition.isInlined() && (IsRelocatable || Described.RunsOnHost);
  if (MayBeLinked || Described.Declarations.size() > 1 ||
      (Described.Kind != Callable::Lambda &&
       !Text.Sources.isInMainFile(Definition.getLocation())))
    return 0;
  StringRef Home = Text.fileOf(Definition.getLocation())->second,
            Name = Own.Name.in(Home);
  bool HasBranches = Text.Branches.branchesIn(
      {Definition.getEndLoc(),
       Text.Sources.getLocForEndOfFile(Text.Sources.getMainFileID())});
  size_t Mentions = 0;
  for (const auto &[File, Start] : Text.ownFiles()) {
    if (Described.Kind == Callable::Lambda && File.data() != Home.data())
      continue;
    // A branch that was not taken may paste the name together.
    if (HasBranches && File.contains("##"))
      return 0;
    if (File.contains(Name))
      Mentions += countWord(File, Name, Text.Context.getLangOpts());
  }
  return Mentions - 1;
}

std::optional<Callable> Functions::callableOf(const FunctionDecl &Definition,
                                              const VarDecl *Closure) {
  const FunctionDecl *Pattern = Definition.getTemplateInstantiationPattern(),
                     *Written = Pattern ? Pattern : &Definition;
  const auto *Method = dyn_cast<CXXMethodDecl>(&Definition);
  llvm::SmallPtrSet<const Stmt *, 16> Seen;
  if (!Text.fileOf(Definition.getLocation()) ||
      Definition.hasAttr<CUDAGlobalAttr>() || Definition.isVariadic() ||
      Written->getNumParams() != Definition.getNumParams() ||
      (Method && (Method->isVirtual() || (Closure && !Method->isConst()))) ||
      // A copy of a template would lack its specialisations.
      Definition.getTemplateSpecializationKind() ==
          TSK_ExplicitSpecialization ||
      (Definition.getPrimaryTemplate() &&
       llvm::any_of(Definition.getPrimaryTemplate()->specializations(),
                    [](const FunctionDecl *Each) {
                      return Each->getTemplateSpecializationKind() ==
                             TSK_ExplicitSpecialization;
                    })) ||
      Written->getNumTemplateParameterLists() ||
      hasState(Definition.getBody()) ||
      mayCall(Definition.getBody(), Definition, Text, Seen))
    return std::nullopt;

  Callable Result{.Kind = Closure ? Callable::Lambda : Callable::Function};
  for (const FunctionDecl *Each = Written; Each;
       Each = Each->getPreviousDecl()) {
    std::optional<Callable::Declaration> Own = declarationOf(*Each, Closure);
    if (!Own)
      return std::nullopt;
    Result.Declarations.insert(Result.Declarations.begin(), *Own);
  }
  SourceLocation Inside = Definition.getBody()->getBeginLoc();
  Result.ResultType =
      typeNameOf(Definition, Definition.getReturnType(), Inside, Text);
  EnclosingFunction Readers;
  addReaders(Definition, Inside, Text, Readers);
  Result.RunsOnHost = Readers.RunsOnHost;
  Result.IsReadAsC = Readers.IsReadAsC;
  Result.IsConstexpr = Readers.IsConstexpr;
  Result.OwnCalls = countOwnCalls(Definition, Result);
  return Result;
}

/// The variable that \p Call calls, if it is a lambda that can be made twice.
static const VarDecl *closureOf(const CXXOperatorCallExpr &Call,
                                const Locals &Caller) {
  const auto *Name = dyn_cast<DeclRefExpr>(Call.getArg(0)->IgnoreImpCasts());
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  const DeclStmt *Declaration = V ? Caller.declarationOf(V) : nullptr;
  const auto *Lambda = Declaration && V->getInit()
                           ? dyn_cast<LambdaExpr>(asWritten(V->getInit()))
                           : nullptr;
  return Lambda && Call.getOperator() == OO_Call &&
                 Declaration->isSingleDecl() &&
                 isa<CompoundStmt>(Caller.parentOf(Declaration)) &&
                 !Name->refersToEnclosingVariableOrCapture() &&
                 llvm::none_of(Lambda->capture_inits(), hasSideEffects)
             ? V
             : nullptr;
}

std::optional<CallSite> Functions::callSiteOf(const CallExpr &Call,
                                              const Locals &Caller) {
  const FunctionDecl *Callee = nullptr;
  if (!Call.getDirectCallee() || !Call.getDirectCallee()->hasBody(Callee))
    return std::nullopt;
  const Expr *Named = Call.getCallee()->IgnoreImpCasts();
  const VarDecl *Closure = nullptr;
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call)) {
    Closure = closureOf(*Operator, Caller);
    Named = Call.getArg(0)->IgnoreImpCasts();
  }
  if (!isa<DeclRefExpr, MemberExpr>(Named) ||
      (!Closure && !Callee->getIdentifier()))
    return std::nullopt;
  SourceLocation At = Named->getExprLoc();
  // A copy of the callee would stand in for whatever another build calls here.
  if (Text.isInMacroBody(At) || mayMeanAnother(Call, Caller.Function) ||
      Text.Branches.mayChangeOnHost(Callee->getLocation(), At))
    return std::nullopt;

  auto [Known, IsNew] = Callables.try_emplace(Callee);
  std::optional<Callable> &Described = Known->second;
  if (IsNew)
    Described = callableOf(*Callee, Closure);
  std::optional<Span> Whole = Text.spanOf(Call.getSourceRange(), At),
                      Spelled = Text.spanOf(At, At),
                      Head = Text.spanOf(Named->getSourceRange(), At);
  if (!Described || !Whole || !Spelled || !Head)
    return std::nullopt;
  const auto &[Path, File] = *Text.fileOf(At);
  if (!StringRef(File).substr(Head->End).ltrim().starts_with("("))
    return std::nullopt;
  const Stmt *Statement = Caller.statementOf(&Call);
  CallSite Result{Path,
                  *Whole,
                  *Spelled,
                  static_cast<unsigned>(File.find('(', Head->End) + 1),
                  {},
                  Text.Sources.getExpansionLineNumber(Statement->getBeginLoc()),
                  Text.Sources.getExpansionLineNumber(Statement->getEndLoc()),
                  mayRunOnHost(Caller.Function, Text),
                  *Described};
  for (const Expr *Each : argumentsOf(Call)) {
    if (isa<CXXDefaultArgExpr>(Each))
      break;
    std::optional<Span> Own = Text.spanOf(Each->getSourceRange(), At);
    if (!Own)
      return std::nullopt;
    Result.Arguments.push_back(*Own);
  }
  return Result;
}

std::optional<CallSite> Functions::macroUseOf(const Expr *Whole,
                                              SourceLocation Inside,
                                              SourceLocation Anchor) const {
  const SourceManager &Sources = Text.Sources;
  if (!Sources.isMacroBodyExpansion(Inside) || !Text.fileOf(Inside) ||
      Text.Branches.mayChange(Inside, Anchor))
    return std::nullopt;
  SourceLocation At = Sources.getImmediateExpansionRange(Inside).getBegin();
  std::optional<Span> Use = Text.spanOf(Whole->getSourceRange(), Anchor),
                      Name = Text.spanOf(At, At),
                      Body = Text.spanOf(Whole->getSourceRange(), Inside);
  if (!Use || !Name || !Body || Text.isInMacroBody(At) ||
      Use->Begin != Name->Begin)
    return std::nullopt;

  const auto &[Path, File] = *Text.fileOf(At);
  const auto &[Home, Definitions] = *Text.fileOf(Inside);
  StringRef Spelled = Name->in(File),
            Head = StringRef(Definitions).take_front(Body->Begin);
  size_t Start = Head.rfind('#');
  StringRef Rest = Head.substr(Start).substr(1).ltrim();
  bool IsDefinition = Rest.consume_front("define");
  Rest = Rest.ltrim();
  if (!IsDefinition || !Rest.consume_front(Spelled) ||
      Text.definitionsOf(Spelled).Count > 1)
    return std::nullopt;
  unsigned NameEnd = Head.size() - Rest.size();
  bool HasParameters = Rest.starts_with("(");
  // One span stands for them all, and says that there are any.
  auto ListAt = [&](StringRef In, unsigned Begin) {
    return HasParameters && !In.substr(Begin).ltrim().starts_with(")")
               ? std::vector{Span{Begin, Begin}}
               : std::vector<Span>();
  };
  unsigned ArgumentsAt = HasParameters ? File.find('(', Name->End) + 1 : 0;
  Callable::Declaration Definition{
      Home,
      {static_cast<unsigned>(Start), Body->End},
      {static_cast<unsigned>(NameEnd - Spelled.size()), NameEnd},
      HasParameters ? NameEnd + 1 : 0,
      ListAt(Definitions, NameEnd + 1)};
  return CallSite{
      .File = Path,
      .Text = *Use,
      .Name = *Name,
      .ArgumentsAt = ArgumentsAt,
      .Arguments = ListAt(File, ArgumentsAt),
      .Callee = {.Kind = Callable::Macro, .Declarations = {Definition}}};
}

} // namespace fpin

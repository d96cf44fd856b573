// Turns the matches of CudaSums.h into sites.
#include "matchers/cuda/CudaFlows.h"
#include "matchers/cuda/CudaOrder.h"
#include "matchers/cuda/CudaSums.h"
#include "clang/ASTMatchers/ASTMatchFinder.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace clang::ast_matchers;

namespace fpin {
namespace {

constexpr llvm::StringLiteral BoundLaunch = "launch";

bool runsOnDevice(const FunctionDecl &F) {
  return F.hasAttr<CUDADeviceAttr>() || F.hasAttr<CUDAGlobalAttr>();
}

/// The statement around \p E, if that always runs \p E, and changes nothing
/// before it does.
const Stmt *statementThatStartsWith(const Expr *E, const Locals &Body) {
  const Stmt *Whole = Body.statementOf(E);
  for (const Stmt *S = E; S != Whole;) {
    S = Body.parentOf(S);
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const auto *Declaration = dyn_cast<DeclStmt>(S);
    if (isa<AbstractConditionalOperator, LambdaExpr>(S) ||
        (Binary && Binary->isLogicalOp()) ||
        (Declaration && !Declaration->isSingleDecl()))
      return nullptr;
  }
  const Stmt *Parent = Body.parentOf(Whole);
  return isa_and_present<CompoundStmt>(Parent) &&
                 llvm::none_of(Whole->children(), hasSideEffects)
             ? Whole
             : nullptr;
}

std::string testFor(StringRef Parameter, const TemplateArgument &Value) {
  const llvm::APSInt &Number = Value.getAsIntegral();
  QualType Type = Value.getIntegralType();
  if (Type->isBooleanType())
    return ((Number.isZero() ? "!" : "") + Parameter).str();
  if (const EnumDecl *Enum = Type->getAsEnumDecl())
    for (const EnumConstantDecl *Each : Enum->enumerators())
      if (llvm::APSInt::isSameValue(Each->getInitVal(), Number))
        return (Parameter + " == " + Each->getQualifiedNameAsString()).str();
  return (Parameter + " == " + Twine(Number.getExtValue())).str();
}

void addInstance(const FunctionDecl &F, EnclosingFunction &Into) {
  const FunctionDecl *Written = F.getTemplateInstantiationPattern();
  const FunctionTemplateDecl *Template =
      Written ? Written->getDescribedFunctionTemplate() : nullptr;
  const TemplateArgumentList *Arguments = F.getTemplateSpecializationArgs();
  if (!Template || !Arguments)
    return;
  std::vector<TemplateValue> Values;
  for (auto [Parameter, Value] :
       llvm::zip(*Template->getTemplateParameters(), Arguments->asArray()))
    if (Value.getKind() == TemplateArgument::Integral &&
        Parameter->getIdentifier() &&
        Value.getAsIntegral().isRepresentableByInt64()) {
      Into.Parameters.push_back(Parameter->getNameAsString());
      Values.push_back({Value.getAsIntegral().getExtValue(),
                        testFor(Parameter->getName(), Value)});
    }
  Into.Instances[instanceKey(Values)] = Values;
}

class SiteCollector : public MatchFinder::MatchCallback {
public:
  explicit SiteCollector(const Spelling &Text) : Text(Text) {}

  void run(const MatchFinder::MatchResult &Match) override {
    const BoundNodes &Nodes = Match.Nodes;
    if (const auto *Launch = Nodes.getNodeAs<CUDAKernelCallExpr>(BoundLaunch))
      addLaunch(*Launch);
    else if (const auto *Kernel = Nodes.getNodeAs<FunctionDecl>(bound::Kernel))
      Kernels.push_back(Kernel);
    else if (const auto *Sum = Nodes.getNodeAs<Expr>(bound::Sum))
      addSite(Site::Sum, Sum, localsOf(Nodes));
    else if (const auto *Product = Nodes.getNodeAs<Expr>(bound::LoneProduct))
      addSite(Site::LoneProduct, Product, localsOf(Nodes));
    else
      addCall(*Nodes.getNodeAs<CallExpr>(bound::Call), localsOf(Nodes));
  }

  ArrayRef<const FunctionDecl *> kernels() const { return Kernels; }

  ParseResult finish() {
    for (const FunctionDecl *F : Kernels)
      Result.Kernels.emplace_back(signatureOf(*F, Text)).Launches =
          Launches[F->getCanonicalDecl()];
    for (Site &S : llvm::make_second_range(Sites)) {
      if (llvm::none_of(S.Types, isFloating))
        continue;
      if (!S.Function.Name.empty())
        S.Function.Calls = Calls[{S.Where.File, S.Function.Name.Begin}];
      Result.Sites.push_back(std::move(S));
    }
    return std::move(Result);
  }

private:
  using FileOffset = std::pair<std::string, unsigned>;

  /// The matches of one function come together, so one index is enough.
  const Locals &localsOf(const BoundNodes &Nodes) {
    const auto *F = Nodes.getNodeAs<FunctionDecl>(bound::Function);
    if (!LatestLocals || &LatestLocals->Function != F)
      LatestLocals.emplace(*F, Text);
    return *LatestLocals;
  }

  void addLaunch(const CUDAKernelCallExpr &Launch) {
    if (const FunctionDecl *Kernel = Launch.getDirectCallee())
      Launches[Kernel->getCanonicalDecl()].push_back(
          launchSiteOf(Launch, Text));
  }

  void addSite(Site::KindType Kind, const Expr *E, const Locals &Body) {
    std::optional<Operation> Matched = Operation::of(E);
    assert(Matched && "every sum and product is an operation");
    const Operation &Op = *Matched;
    Site New;
    New.Kind = Kind;
    New.Where = Text.positionOf(Op.Location);
    New.InMacro = Text.isInMacroBody(Op.Location);
    Scalar Type = scalarOf(Op.Type);
    // Other types matter only where the same text may also be floating.
    bool MayBeShared = New.InMacro || Body.Function.isTemplateInstantiation();
    if (!New.Where || E->containsErrors() ||
        (!isFloating(Type) && !MayBeShared) ||
        (isFloating(Type) && E->isCXX11ConstantExpr(Text.Context)))
      return;
    std::optional<Span> Whole = Text.spanOf(E->getSourceRange(), Op.Location);
    std::optional<Operand> Left = Text.operandOf(Op.Operands[0], Op.Location);
    std::optional<Operand> Right = Text.operandOf(Op.Operands[1], Op.Location);
    if (!Whole || !Left || !Right)
      return;
    New.Offset = Text.offsetOf(Op.Location);
    New.StatementLine = lineOf(Body.statementOf(E)->getBeginLoc());
    New.Text = New.Parenthesised = *Whole;
    const Stmt *Parent = Body.parentOf(E);
    if (isa_and_present<ParenExpr>(Parent))
      New.Parenthesised =
          Text.spanOf(Parent->getSourceRange(), Op.Location).value_or(*Whole);
    New.Operands = {*Left, *Right};
    New.Subtracts = Op.Symbol == '-';
    New.Compound = Op.Compound;
    New.Intrinsic = !Op.Intrinsic.empty();
    New.Types = {Type};
    New.Generic = New.InMacro || Left->MayVary || Right->MayVary;
    New.Function = enclosingFunctionOf(Body.Function, Op.Location);
    // What has a half intrinsic is not for a host compiler.
    New.Function.RunsOnHost |=
        !New.Intrinsic && mayLoseAnnotation(Body.Function, Text);
    New.Function.IsReadAsC = New.Function.RunsOnHost &&
                             Body.Function.isInExternCContext() &&
                             !Text.Sources.isInMainFile(Op.Location);

    New.LoopStart = unrollableLoopAround(E, Body, Op.Location);

    FlowFinder Finder(Body, Text, E, Op.Location);
    if (Op.Compound) {
      New.OwnStatement = Finder.statementOf(E);
      New.Operands[0].HasSideEffects |=
          New.Function.RunsOnHost && mayChangeState(Op.Operands[0], Text);
    } else if (const Stmt *Outer = statementThatStartsWith(E, Body)) {
      New.OuterStatement = Finder.statementOf(Outer);
    }
    addFlows(E, Op, Finder, Body, New);
    if (auto [It, IsNew] = Sites.try_emplace({New.Where.File, New.Offset}, New);
        !IsNew)
      It->second.merge(New);
  }

  void addFlows(const Expr *E, const Operation &Op, FlowFinder &Finder,
                const Locals &Body, Site &New) const {
    New.OrderMatters = orderMatters(Op.Operands, Body, Text);
    const auto *Call = dyn_cast<CallExpr>(E);
    const FunctionDecl *Operator = Call ? Call->getDirectCallee() : nullptr;
    for (unsigned Side : {0, 1}) {
      if (New.Kind != Site::Sum || llvm::none_of(New.Types, isFloating)) {
        New.Obstacles[Side] = {Cause::NoProductInSource,
                               "the operation is no floating sum"};
      } else if (New.Operands[Side].Types != New.Types) {
        // A product in a narrower type is rounded before it is converted.
        New.Obstacles[Side] = {Cause::ProductConverted,
                               "the operand is converted before the sum"};
      } else if (Operator && hasOtherBodies(*Operator, Op.Location, Text)) {
        New.Obstacles[Side] = {
            Cause::ProductUnderOtherCondition,
            "another configuration may define its operator otherwise"};
      } else if (llvm::Expected<Flow> Found = Finder.find(Op.Operands[Side])) {
        SmallVector<const Expr *> Arguments(Finder.factorsAtSum());
        Arguments.push_back(Op.Operands[1 - Side]);
        New.OrderMatters |= orderMatters(Arguments, Body, Text);
        New.Generic |= !Found->HeldAs.empty();
        New.Flows[Side] = std::move(*Found);
      } else {
        New.Obstacles[Side] = reasonOf(Found.takeError());
      }
    }
  }

  std::optional<unsigned> unrollableLoopAround(const Expr *E,
                                               const Locals &Body,
                                               SourceLocation Site) const {
    for (const Stmt *Loop :
         Body.loopsBetween(E, Body.extentOf(Body.Function.getBody()).Begin)) {
      const auto *For = dyn_cast<ForStmt>(Loop);
      const auto *Test =
          For ? dyn_cast_or_null<BinaryOperator>(For->getCond()) : nullptr;
      const auto *Start =
          For ? dyn_cast_or_null<DeclStmt>(For->getInit()) : nullptr;
      const auto *Counter =
          Start ? dyn_cast<VarDecl>(*Start->decl_begin()) : nullptr;
      // Compilers unroll a short loop whole, whatever its size.
      auto IsSmall = [&](const Expr *Bound) {
        constexpr int64_t MaxUnrolled = 128;
        Expr::EvalResult Value;
        return Bound && !Bound->isValueDependent() &&
               Bound->EvaluateAsInt(Value, Text.Context) &&
               Value.Val.getInt().abs().ule(MaxUnrolled);
      };
      if (Test && Counter && IsSmall(Test->getRHS()) &&
          IsSmall(Counter->getInit()))
        continue;
      SourceLocation Keyword = Loop->getBeginLoc();
      if (Keyword.isMacroID() || Text.fileOf(Keyword) != Text.fileOf(Site) ||
          isa_and_present<AttributedStmt>(Body.parentOf(Loop)))
        return std::nullopt;
      StringRef File = Text.fileOf(Site)->second;
      unsigned Offset = Text.offsetOf(Keyword);
      bool StartsLine =
          lineStart(File, Offset) + indentationAt(File, Offset).size() ==
          Offset;
      return StartsLine ? std::optional(Offset) : std::nullopt;
    }
    return std::nullopt;
  }

  unsigned lineOf(SourceLocation Loc) const {
    return Text.Sources.getExpansionLineNumber(Loc);
  }

  EnclosingFunction enclosingFunctionOf(const FunctionDecl &F,
                                        SourceLocation Site) const {
    EnclosingFunction Result;
    Result.RunsOnHost = runsOnHost(F);
    const auto *Method = dyn_cast<CXXMethodDecl>(&F);
    Result.IsConstexpr =
        F.isConstexpr() && !(Method && Method->getParent()->isLambda());
    if (Text.isInMacroBody(Site))
      return Result;
    addInstance(F, Result);

    const FunctionDecl *Written =
        F.isTemplateInstantiation() ? F.getTemplateInstantiationPattern() : &F;
    auto Start = [&](const Decl *D) {
      const TemplateDecl *Template = D->getDescribedTemplate();
      return Text.Sources.getFileLoc((Template ? Template : D)->getBeginLoc());
    };
    if (!Written || Method || !F.getIdentifier() ||
        F.hasAttr<CUDAGlobalAttr>() || Written->getPreviousDecl() ||
        Written->getLocation().isMacroID() ||
        F.getTemplateSpecializationKind() == TSK_ExplicitSpecialization)
      return Result;
    SourceLocation Name = Written->getLocation();
    Result.Definition =
        Text.spanOf({Start(Written), Written->getEndLoc()}, Name)
            .value_or(Span());
    if (!Result.Definition.empty())
      Result.Name = Text.spanOf(Name, Name).value_or(Span());
    return Result;
  }

  void addCall(const CallExpr &Call, const Locals &Body) {
    const auto *Name = cast<DeclRefExpr>(Call.getCallee()->IgnoreImpCasts());
    const FunctionDecl *Callee = Call.getDirectCallee();
    if (!Callee || Text.isInMacroBody(Name->getLocation()))
      return;
    if (const FunctionDecl *Written = Callee->getTemplateInstantiationPattern())
      Callee = Written;
    const FileTexts::value_type *CalleeFile =
        Text.fileOf(Callee->getLocation());
    std::optional<Span> Spelled =
        Text.spanOf(Name->getLocation(), Name->getLocation());
    const Stmt *Statement = Body.statementOf(&Call);
    if (CalleeFile && Spelled)
      Calls[{CalleeFile->first, Text.offsetOf(Callee->getLocation())}].insert(
          {Text.fileOf(Name->getLocation())->first, *Spelled,
           lineOf(Statement->getBeginLoc()), lineOf(Statement->getEndLoc())});
  }

  const Spelling &Text;
  std::optional<Locals> LatestLocals;
  std::map<FileOffset, Site> Sites;
  /// By the place of the callee's name in its definition.
  std::map<FileOffset, std::set<CallSite>> Calls;
  std::vector<const FunctionDecl *> Kernels;
  std::map<const FunctionDecl *, std::vector<LaunchSite>> Launches;
  ParseResult Result;
};

} // namespace

/// Clang takes every lambda for __host__ __device__; nvcc goes by its parent.
bool runsOnHost(const FunctionDecl &F) {
  const auto *Host = F.getAttr<CUDAHostAttr>();
  const auto *Device = F.getAttr<CUDADeviceAttr>();
  const auto *Parent =
      dyn_cast_or_null<FunctionDecl>(F.getParentFunctionOrMethod());
  if (Host && Host->isImplicit() && Device && Device->isImplicit() && Parent)
    return runsOnHost(*Parent);
  return Host || !runsOnDevice(F);
}

ParseResult matchTranslationUnit(ASTContext &Context, const Spelling &Text,
                                 ArrayRef<Pattern> Patterns) {
  // Nearly all of a translation unit is the toolkit's and the system's.
  std::vector<Decl *> UserDeclarations;
  for (Decl *D : Context.getTranslationUnitDecl()->noload_decls())
    if (Text.fileOf(Text.Sources.getFileLoc(D->getLocation())))
      UserDeclarations.push_back(D);
  Context.setTraversalScope(UserDeclarations);

  SiteCollector Collector(Text);
  MatchFinder Finder;
  Finder.addMatcher(sumsInDeviceCode(Text), &Collector);
  Finder.addMatcher(
      cudaKernelCallExpr(unless(isInstantiationDependent())).bind(BoundLaunch),
      &Collector);
  Finder.matchAST(Context);
  ParseResult Result = Collector.finish();
  if (!Patterns.empty())
    Result.Sites = matchPatterns(Context, Text, Patterns, Collector.kernels());
  return Result;
}

} // namespace fpin

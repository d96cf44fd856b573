// Turns the matches of CudaSums.h into sites.
#include "matchers/cuda/CudaParts.h"
#include "matchers/cuda/CudaStandIns.h"
#include "matchers/cuda/CudaSums.h"
#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "matchers/cuda/flows/CudaFlows.h"
#include "matchers/cuda/flows/CudaLanes.h"
#include "clang/ASTMatchers/ASTMatchFinder.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/Regex.h"

using namespace clang;
using namespace clang::ast_matchers;

namespace fpin {
namespace {

constexpr llvm::StringLiteral BoundLaunch = "launch";

/// The statement around \p E, if that always runs \p E, changes nothing before
/// it does, and can have a declaration before it.
const Stmt *statementThatStartsWith(const Expr *E, const Locals &Body,
                                    const Spelling &Text) {
  const Stmt *Whole = Body.statementOf(E);
  for (const Stmt *S = E; S != Whole;) {
    S = Body.parentOf(S);
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const auto *Declaration = dyn_cast<DeclStmt>(S);
    const auto *V = Declaration && Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
    if (isa<AbstractConditionalOperator, LambdaExpr, UnaryExprOrTypeTraitExpr>(
            S) ||
        (Binary && Binary->isLogicalOp()) ||
        (Declaration && (!V || V->isConstexpr() || V->isStaticLocal())))
      return nullptr;
  }
  // A jump to a later case may not pass a declaration.
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Body.parentOf(Whole));
  if (!Block || E->getExprLoc().isMacroID() ||
      llvm::any_of(Block->body(), llvm::IsaPred<SwitchCase>))
    return nullptr;
  return llvm::none_of(Whole->children(),
                       [&](const Stmt *Part) {
                         const auto *Value = dyn_cast<Expr>(Part);
                         return !Value || mayChangeState(Value, Text);
                       })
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

/// How far from \p Site the body \p S uses a template's parameter at the least.
unsigned distanceTo(const NamedDecl *Parameter, const Stmt *S, unsigned Site,
                    const Spelling &Text) {
  const auto *Name = dyn_cast_or_null<DeclRefExpr>(S);
  if (Name && Name->getDecl() == Parameter)
    return llvm::AbsoluteDifference(Text.expandedOffsetOf(Name->getLocation()),
                                    Site);
  unsigned Least = UINT_MAX;
  if (S)
    for (const Stmt *Child : S->children())
      Least = std::min(Least, distanceTo(Parameter, Child, Site, Text));
  return Least;
}

void addInstance(const FunctionDecl &F, SourceLocation Site,
                 const Spelling &Text, EnclosingFunction &Into) {
  const FunctionDecl *Written = F.getTemplateInstantiationPattern();
  const FunctionTemplateDecl *Template =
      Written ? Written->getDescribedFunctionTemplate() : nullptr;
  const TemplateArgumentList *Arguments = F.getTemplateSpecializationArgs();
  if (!Template || !Arguments)
    return;
  std::multimap<unsigned, std::pair<StringRef, TemplateArgument>> ByDistance;
  for (auto [Parameter, Value] :
       llvm::zip(*Template->getTemplateParameters(), Arguments->asArray()))
    if (Value.getKind() == TemplateArgument::Integral &&
        Parameter->getIdentifier() &&
        Value.getAsIntegral().isRepresentableByInt64())
      ByDistance.insert(
          {distanceTo(Parameter, Written->getBody(), Text.offsetOf(Site), Text),
           {Parameter->getName(), Value}});
  std::vector<TemplateValue> Values;
  for (const auto &[Name, Value] : llvm::make_second_range(ByDistance)) {
    Into.Parameters.push_back(Name.str());
    Values.push_back(
        {Value.getAsIntegral().getExtValue(), testFor(Name, Value)});
  }
  Into.Instances[instanceKey(Values)] = Values;
}

/// Whether a library's function may round more than once.
bool mayHaveSum(const FunctionDecl &F) {
  static const llvm::Regex Exact("^(__|make_|tex|surf|atomic|cuC(real|imag)|"
                                 "(fabs|abs|fmin|fmax|min|max|floor|ceil|trunc|"
                                 "rint|fma|sqrt|copysign)f?$)");
  auto IsFloating = [](const ParmVarDecl *Each) {
    return isFloating(scalarOf(Each->getType()));
  };
  return F.getIdentifier() && !Exact.match(F.getName()) &&
         (isFloating(scalarOf(F.getReturnType())) ||
          llvm::any_of(F.parameters(), IsFloating));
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
    else if (const auto *Loop = Nodes.getNodeAs<Stmt>(bound::Loop))
      addLoop(*Loop, localsOf(Nodes));
    else
      addCall(*Nodes.getNodeAs<CallExpr>(bound::Call), localsOf(Nodes));
  }

  ArrayRef<const FunctionDecl *> kernels() const { return Kernels; }

  ParseResult finish() {
    for (const FunctionDecl *F : Kernels)
      Result.Kernels.emplace_back(signatureOf(*F, Text)).Launches =
          Launches[F->getCanonicalDecl()];
    for (auto &[New, Holder] : Found) {
      // Only a sum that may meet a product can be worth a copy of its function.
      size_t Budget = 256;
      if (New.Flows[0] || New.Flows[1])
        New.Function.Callers = callersOf(*Holder, New.Flows, Budget);
      if (auto [It, IsNew] =
              Sites.try_emplace({New.Where.File, New.Offset}, New);
          !IsNew)
        It->second.merge(New);
    }
    for (Site &S : llvm::make_second_range(Sites)) {
      if (llvm::none_of(S.Types, isFloating))
        continue;
      if (auto It = Macros.find({S.Where.File, S.Offset}); It != Macros.end())
        S.Function.RunsOnHost |=
            It->second.Mentions > It->second.Uses.size() + 1;
      Result.Sites.push_back(std::move(S));
    }
    return std::move(Result);
  }

private:
  using FileOffset = std::pair<std::string, unsigned>;
  struct KnownCall {
    CallSite Site;
    const CallExpr *Call;
    const Locals *Body;
  };
  struct MacroUses {
    /// Of its name, with the definition's.
    size_t Mentions = 0;
    std::set<unsigned> Uses;
  };

  const Locals &localsOf(const BoundNodes &Nodes) {
    return Program.localsOf(*Nodes.getNodeAs<FunctionDecl>(bound::Function));
  }

  /// \p Inside are the flows that reach the sum in \p Callee.
  std::vector<Caller>
  callersOf(const FunctionDecl &Callee,
            const std::array<std::optional<Flow>, 2> &Inside, size_t &Budget,
            unsigned Depth = 1) {
    constexpr unsigned MaxDepth = 4;
    std::vector<Caller> Callers;
    ArrayRef<KnownCall> Own = ArrayRef(Calls[&Callee]).take_front(Budget);
    Budget -= Own.size();
    for (const auto &[Site, Call, Body] : Own) {
      Caller &New = Callers.emplace_back(Caller{Site});
      for (unsigned Side : {0, 1})
        if (const std::optional<Flow> &F = Inside[Side];
            F && F->Source.Kind == Product::Passed)
          New.Obstacles[Side] =
              reasonOf(FlowFinder(Program, *Body, Call, Call->getRParenLoc())
                           .findArgument(*F)
                           .moveInto(New.Arguments[Side]));
      if (Depth < MaxDepth)
        New.Callers =
            callersOf(Body->Function, New.Arguments, Budget, Depth + 1);
    }
    return Callers;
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
    if (Kind == Site::Sum && Type == Scalar::Other && New.Where &&
        !New.InMacro && isSumOfLanes(E, Op)) {
      Type = Scalar::Record;
      New.Class =
          laneClassOf(*cast<CXXOperatorCallExpr>(E), Body.Function, Text);
    }
    // Other types matter only where the same text may also be floating.
    bool MayBeShared = New.InMacro || Body.Function.isTemplateInstantiation();
    if (!New.Where || E->containsErrors() ||
        (!isFloating(Type) && !MayBeShared) ||
        (isFloating(Type) && E->isEvaluatable(Text.Context)))
      return;
    std::optional<Span> Whole = Text.spanOf(E->getSourceRange(), Op.Location);
    std::optional<Operand> Left =
        typedOperandOf(Op.Operands[0], Op.Location, Text);
    std::optional<Operand> Right =
        typedOperandOf(Op.Operands[1], Op.Location, Text);
    if (!Whole || !Left || !Right)
      return;
    New.Offset = Text.offsetOf(Op.Location);
    New.StatementLine = lineOf(Body.statementOf(E)->getBeginLoc());
    New.Text = New.Parenthesised = *Whole;
    const Stmt *Parent = Body.parentOf(E);
    if (isa_and_present<ParenExpr>(Parent))
      New.Parenthesised =
          Text.spanOf(Parent->getSourceRange(), Op.Location).value_or(*Whole);
    if (New.Class)
      Left->Types = Right->Types = {Type};
    New.Operands = {*Left, *Right};
    New.Subtracts = Op.Symbol == '-';
    New.Compound = Op.Compound;
    New.Intrinsic = !Op.Intrinsic.empty();
    New.Types = {Type};
    New.Generic = New.InMacro || Left->MayVary || Right->MayVary;
    addReaders(Body.Function, Op.Location, Text, New.Function);
    if (New.InMacro)
      noteMacroUse(Op.Location, New);
    else
      addInstance(Body.Function, Op.Location, Text, New.Function);

    FlowFinder Finder(Program, Body, E, Op.Location);
    if (Op.Compound) {
      New.OwnStatement = Finder.statementOf(E);
      // The rewrite names the target twice. It reads and writes it once, which
      // is all that `volatile` asks.
      New.Operands[0].IsVolatile =
          Op.Operands[0]->getType().isVolatileQualified();
      New.Operands[0].HasSideEffects |=
          !New.Operands[0].IsVolatile && mayChangeState(Op.Operands[0], Text);
    } else if (const Stmt *Outer = statementThatStartsWith(E, Body, Text)) {
      New.OuterStatement = Finder.statementOf(Outer);
    }
    addFlows(E, Op, Finder, Body, New);
    Found.emplace_back(std::move(New), &Body.Function);
  }

  /// Both operands are of the class itself.
  bool isSumOfLanes(const Expr *E, const Operation &Op) const {
    return llvm::all_of(Op.Operands,
                        [&](const Expr *Each) {
                          return ASTContext::hasSameUnqualifiedType(
                              asWritten(Each)->getType(), Op.Type);
                        }) &&
           worksByLane(E, Text);
  }

  /// Any code may use a header's macro. The host may use one of the main file's
  /// unless all its mentions turn out to be in device code.
  void noteMacroUse(SourceLocation Operator, Site &New) {
    const SourceManager &Sources = Text.Sources;
    Operator = Sources.getTopMacroCallerLoc(Operator);
    SourceLocation Use =
        Sources.getImmediateExpansionRange(Operator).getBegin();
    if (!Sources.isInMainFile(Sources.getSpellingLoc(Operator)) ||
        Text.isInMacroBody(Use)) {
      New.Function.RunsOnHost = true;
      return;
    }
    MacroUses &Seen = Macros[{New.Where.File, New.Offset}];
    const LangOptions &Language = Text.Context.getLangOpts();
    if (Seen.Uses.empty())
      Seen.Mentions = countWord(
          Text.fileOf(Operator)->second,
          Lexer::getImmediateMacroName(Operator, Sources, Language), Language);
    Seen.Uses.insert(Text.offsetOf(Use));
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
      } else if (llvm::Expected<Flow> Way =
                     Finder.find(Op.Operands[Side], Op.Operands[1 - Side])) {
        New.OrderMatters |= Way->Through.empty() && Way->FactorsInterfere;
        New.Generic |= !Way->HeldAs.empty();
        New.Flows[Side] = std::move(*Way);
      } else {
        New.Obstacles[Side] = reasonOf(Way.takeError());
      }
    }
  }

  void addLoop(const Stmt &Loop, const Locals &Body) {
    SourceLocation Keyword = Loop.getBeginLoc();
    if (Keyword.isMacroID() || !Text.fileOf(Keyword))
      return;
    const auto &[Path, File] = *Text.fileOf(Keyword);
    SourceLoop New{{Path, lineOf(Keyword)},
                   Text.offsetOf(Keyword),
                   std::nullopt,
                   mayRunOnHost(Body.Function, Text)};
    StringRef Before = StringRef(File).take_front(New.Offset),
              Above = Before.rtrim();
    if (withoutSpaces(Above.substr(lineStart(File, Above.size()))) ==
        "#pragmaunroll")
      New.PragmaEnd = Above.size();
    if (Before.drop_front(Above.size()).contains('\n') &&
        (New.PragmaEnd ||
         !isa_and_present<AttributedStmt>(Body.parentOf(&Loop))))
      Result.Loops.push_back(std::move(New));
  }

  unsigned lineOf(SourceLocation Loc) const {
    return Text.Sources.getExpansionLineNumber(Loc);
  }

  void addCall(const CallExpr &Call, const Locals &Body) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    if (!Callee)
      return;
    if (Text.fileOf(Text.Sources.getFileLoc(Callee->getLocation()))) {
      if (std::optional<CallSite> Site = Program.callSiteOf(Call, Body))
        Calls[Callee->getDefinition()].push_back(
            {std::move(*Site), &Call, &Body});
    } else if (mayHaveSum(*Callee)) {
      if (std::optional<Site> New = standInSiteOf(Call, Body.Function, Text)) {
        New->StatementLine = lineOf(Body.statementOf(&Call)->getBeginLoc());
        Found.emplace_back(std::move(*New), &Body.Function);
      }
      Position Statement = Text.positionOf(
          Text.Sources.getExpansionLoc(Body.statementOf(&Call)->getBeginLoc()));
      Result.Library[{Statement.File, Statement.Line}].insert(
          Callee->getNameAsString());
    }
  }

  const Spelling &Text;
  Functions Program{Text};
  /// One for each instantiation and expansion, with the function that has it.
  std::vector<std::pair<Site, const FunctionDecl *>> Found;
  std::map<FileOffset, Site> Sites;
  /// By site.
  std::map<FileOffset, MacroUses> Macros;
  /// By the callee's definition.
  std::map<const FunctionDecl *, std::vector<KnownCall>> Calls;
  std::vector<const FunctionDecl *> Kernels;
  std::map<const FunctionDecl *, std::vector<LaunchSite>> Launches;
  ParseResult Result;
};

} // namespace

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

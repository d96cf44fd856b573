// The parts of a flow that cross from one function into another.
#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "matchers/cuda/flows/CudaFlows.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;

namespace fpin {
namespace {

constexpr unsigned MaxCallDepth = 4;

size_t countReturns(const Stmt *S) {
  size_t Count = isa_and_present<ReturnStmt>(S);
  if (S && !isa<LambdaExpr>(S))
    for (const Stmt *Child : S->children())
      Count += countReturns(Child);
  return Count;
}

/// The last statement of \p F, if it leaves in no other way.
const Stmt *onlyExitOf(const FunctionDecl &F) {
  const auto *Block = dyn_cast<CompoundStmt>(F.getBody());
  const Stmt *Last =
      Block && !Block->body_empty() ? Block->body_back() : nullptr;
  return Last && countReturns(Block) == size_t(isa<ReturnStmt>(Last)) ? Last
                                                                      : nullptr;
}

Steps stepsIn(StringRef Member) {
  Steps Path;
  while (!Member.empty()) {
    Path.emplace_back(Member.take_front(Member.find_first_of(".[", 1)));
    Member = Member.drop_front(Path.back().size());
  }
  return Path;
}

/// Whether its statement may run without it.
bool mayBeSkipped(const Stmt *Part, const Locals &Body) {
  const auto *Parent = dyn_cast_or_null<Expr>(Body.parentOf(Part));
  const auto *Binary = dyn_cast_or_null<BinaryOperator>(Parent);
  bool Chooses = isa_and_present<AbstractConditionalOperator>(Parent) ||
                 (Binary && Binary->isLogicalOp());
  return Parent && ((Chooses && *Parent->child_begin() != Part) ||
                    mayBeSkipped(Parent, Body));
}

/// The argument that hands a callee the place which \p W is said to write.
std::pair<const CallExpr *, unsigned> outputArgumentOf(const Locals::Write &W,
                                                       const Locals &Body) {
  const Stmt *At = W.Statement;
  while (isa_and_present<UnaryOperator, ParenExpr, ImplicitCastExpr>(At))
    At = Body.parentOf(At);
  const auto *Call = dyn_cast_or_null<CallExpr>(At);
  if (!Call || mayBeSkipped(Call, Body))
    return {};
  ArrayRef<const Expr *> Arguments = argumentsOf(*Call);
  auto Names = [&](const Expr *Each) {
    return mentions(Each, W.Place.Variable);
  };
  if (llvm::count_if(Arguments, Names) != 1)
    return {};
  return {Call, llvm::find_if(Arguments, Names) - Arguments.begin()};
}

/// Whether a callee can reach what \p Argument gives it in no other way.
bool isPrivate(const Expr *Argument, const CallExpr &Call, const Locals &Body) {
  const auto *Address =
      dyn_cast<UnaryOperator>(Argument->IgnoreParenImpCasts());
  if (Address && Address->getOpcode() == UO_AddrOf)
    Argument = Address->getSubExpr();
  else if (Argument->getType()->isPointerType())
    return false;
  else if (asWritten(Argument)->isPRValue())
    return true;
  std::optional<LocalPart> Part = LocalPart::of(Argument);
  return Part && !Body.mayHaveAlias(*Part) &&
         !Part->Mention->refersToEnclosingVariableOrCapture() &&
         !isa<CXXOperatorCallExpr>(Call) &&
         llvm::count_if(Call.children(), [&](const Stmt *Each) {
           return mentions(Each, Part->Variable);
         }) == 1;
}

Error insideOf(const FunctionDecl &Callee, const Twine &More = "") {
  return refuse(Cause::ProductInCallee, "the product is computed inside " +
                                            Callee.getNameAsString() + More);
}

} // namespace

Expected<Flow> FlowFinder::findArgument(const Flow &Inside) {
  const Expr *Argument =
      argumentsOf(*cast<CallExpr>(Reader))[Inside.Source.Parameter];
  if (isa<CXXDefaultArgExpr>(Argument))
    return refuse(Cause::NoProductInSource, "the argument is a default");
  // The factors become arguments, in another order than the others.
  if (llvm::any_of(argumentsOf(*cast<CallExpr>(Reader)), [&](const Expr *Each) {
        return mayChangeState(Each, Text) &&
               (Each != Argument || !Inside.Source.Member.empty());
      }))
    return refuse(Cause::SideEffects,
                  "the arguments of the call have side effects");
  if (Inside.Source.MayHaveAlias &&
      !isPrivate(Argument, *cast<CallExpr>(Reader), Body))
    return refuse(
        Cause::ProductThroughMemory,
        "the callee may change the product through another reference");
  FPIN_TRY(Found, explore({.Pending = stepsIn(Inside.Source.Member)},
                          [&] { return follow(Argument, ReaderToken); }));
  const Operand &Wanted = Inside.Source.Factors[0];
  if (!Found.Tests.empty())
    return refuse(Cause::ProductThroughConditional,
                  "the argument is a product only under a condition");
  if (Found.FactorsInterfere)
    return refuse(Cause::SideEffects,
                  "the factors of the argument have side effects");
  if (!Found.HeldAs.empty() ||
      llvm::any_of(Found.Source.Factors, [&](const Operand &Each) {
        return (Each.MayVary || Wanted.MayVary) &&
               Each.TypeName != Wanted.TypeName;
      }))
    return refuse(Cause::ServesOtherTypes,
                  "another build may convert the product as it is passed");
  return std::move(Found);
}

Error FlowFinder::followParameter(const LocalPart &Read) {
  const auto *Parameter = cast<ParmVarDecl>(Read.Variable);
  std::string Name = Parameter->getNameAsString();
  QualType Type = Parameter->getType();
  auto FromCaller = [&] {
    return refuse(Cause::ProductInCaller,
                  "the product is computed by the caller, and passed as " +
                      Name);
  };
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Body.Function.getBody());
  // A constructor's initialisers run ahead of its body.
  if (!Block || Block->body_empty() || isa<CXXConstructorDecl>(Body.Function))
    return FromCaller();
  const Locals::Write Entry{
      {},
      Block,
      nullptr,
      {Body.extentOf(Block).Begin, Body.extentOf(Block).Begin + 1}};
  // The caller's variable may change while the callee runs.
  bool MayHaveAlias = Read.IsIndirect && isOverwritten(LocalPart(), Entry);
  bool IsStable =
      !Read.IsIndirect ||
      (Type->isReferenceType() && !(MayHaveAlias && isWritable(Parameter)));
  const ValueDecl *Declared = Parameter;
  const Expr *Part = Now.Holders.empty() ? nullptr : Now.Holders.back();
  if (Parameter->getDeclContext() != &Body.Function || !IsStable ||
      llvm::is_contained(Read.Path, "[]") || isOverwritten(Read, Entry) ||
      !Part || Now.Traced.Copies ||
      Block->body_front()->getBeginLoc().isMacroID())
    return FromCaller();
  Operand Factor{.Types = {scalarOf(Part->getType())},
                 .TypeName =
                     Read.Path.empty()
                         ? typeNameOf(*Parameter, Type, ReaderToken, Text)
                         : typeNameOf(Part, ReaderToken, Text),
                 .MayVary = mayVary(Declared, ReaderToken, Text)};
  if (Factor.TypeName.empty() || !isFloating(*Factor.Types.begin()) ||
      Factor.Types.contains(Scalar::Vector))
    return FromCaller();

  unsigned Start = Body.extentOf(Block->body_front()).Begin;
  Assignment Step{.Variable = Name,
                  .Statement = {Start, Start},
                  .Place = Assignment::Parameter,
                  .ReadAt = Text.expandedOffsetOf(Read.Mention->getLocation())};
  for (const DeclRefExpr *Mention : Body.mentionsOf(Parameter))
    Step.Readers.push_back(Text.expandedOffsetOf(Mention->getLocation()));
  if (Read.Path.empty() && !hasHiddenMentions(Parameter))
    Step.Removals = {Step.Statement};
  Now.Traced.Through.push_back(std::move(Step));
  Now.Traced.Source = {.Kind = Product::Passed,
                       .Factors = {Factor, Factor},
                       .Parameter = Parameter->getFunctionScopeIndex(),
                       .Member = llvm::join(Read.Path, ""),
                       .MayHaveAlias = MayHaveAlias};
  // The factors will have the parameter's own type.
  Now.Holders.pop_back();
  return Error::success();
}

bool FlowFinder::maySinkInto(ArrayRef<const Expr *> Arguments) const {
  const Flow &Traced = Now.Traced;
  if (!Now.MayMoveSum || !Now.Pending.empty() || !Traced.Tests.empty() ||
      Traced.Copies)
    return false;
  if (!Now.LatestWrite)
    return true;
  // The call moves to the sum, and its variable goes.
  const Assignment &Step = Traced.Through[0];
  return Traced.Through.size() == 1 && Step.Readers.size() == 1 &&
         !Step.Removals.empty() && Step.Place != Assignment::Unbraced &&
         !isOverwritten(LocalPart(), *Now.LatestWrite) &&
         Body.loopsBetween(Reader, Step.Statement.Begin).empty() &&
         llvm::all_of(Arguments, [&](const Expr *Each) {
           return isIntact(Each, *Now.LatestWrite) &&
                  !mayChangeState(Each, Text);
         });
}

Error FlowFinder::followCall(const CallExpr &Call, SourceLocation Anchor) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (Program.mayMeanAnother(Call, Body.Function))
    return insideOf(*Callee, ", and another build may call another function");
  if (!Text.fileOf(Callee->getLocation())) {
    SmallVector<const Expr *> Arguments(Call.arguments());
    if (Arguments.empty() || Arguments.size() > 2 || !Now.Pending.empty())
      return refuse(Cause::ProductInCallee,
                    "the product is inside " + Callee->getNameAsString());
    Now.Traced.Source.Kind = Product::Call;
    Now.Traced.Source.Function = Callee->getNameAsString();
    return takeFactors(&Call, Arguments, Anchor);
  }
  if (Way Before = Now; Now.Pending.empty()) {
    if (spellAtCall(Call, Anchor))
      return Error::success();
    Now = std::move(Before);
  }

  std::optional<CallSite> Site = Program.callSiteOf(Call, Body);
  if (!Site || Depth == MaxCallDepth)
    return insideOf(*Callee,
                    ", of which fpin cannot make a copy for this call");
  const FunctionDecl &Definition = *Callee->getDefinition();
  const auto *Return = dyn_cast_or_null<ReturnStmt>(onlyExitOf(Definition));
  if (!Return || !Return->getRetValue() || Return->getReturnLoc().isMacroID() ||
      Definition.getReturnType()->isReferenceType())
    return insideOf(*Callee, ", which does not end in its one `return`");

  SmallVector<const Expr *> Inputs(argumentsOf(Call));
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    Inputs.push_back(Member->getImplicitObjectArgument());
  bool Sinks = maySinkInto(Inputs) &&
               (!Now.LatestWrite || (!mayChangeState(&Call, Text) &&
                                     Site->Callee.Kind != Callable::Lambda));
  FlowFinder Inside(Program, Program.localsOf(Definition), Return,
                    Return->getReturnLoc(), Depth + 1);
  FPIN_TRY(
      Inner, Inside.explore({.Pending = Now.Pending, .MayMoveSum = Sinks}, [&] {
        return Inside.follow(Return->getRetValue(), Return->getReturnLoc());
      }));
  bool Varies = mayVary(&Definition, Anchor, Text);
  // A function that hands its parameter back is looked through.
  if (Inner.Source.Kind == Product::Passed) {
    if (!Inner.Tests.empty() || !Inner.HeldAs.empty() || Varies ||
        Inner.Source.MayHaveAlias || Inner.Source.Factors[0].MayVary ||
        mayChangeState(&Call, Text) ||
        Inner.Source.Parameter >= Site->Arguments.size())
      return insideOf(*Callee);
    Now.Traced.Negated ^= Inner.Negated;
    Now.Pending = stepsIn(Inner.Source.Member);
    return follow(argumentsOf(Call)[Inner.Source.Parameter], Anchor);
  }
  if (!Sinks) {
    if (std::optional<Assignment> Own = Inside.statementOf(Return);
        Own && Inner.Through.empty())
      Inner.Through.push_back(*Own);
    if (Varies || Inside.Now.IsFixedInPlace)
      return insideOf(*Callee, ", which may convert other types");
    return takeExport(std::move(Inner), std::move(*Site));
  }
  Inner.Result = Text.operandOf(Return->getRetValue(), Return->getReturnLoc());
  const std::string &Type = Site->Callee.ResultType;
  if (!Inner.Result || Type.empty() ||
      (!Inner.HeldAs.empty() && Inner.HeldAs != Type))
    return insideOf(*Callee, ", whose type has no name in every build");
  Inner.Result->MayVary = Varies;
  // `return` converts the product, as a variable would.
  if (Inner.Source.Kind != Product::Returned &&
      (Varies ||
       llvm::any_of(Inner.Source.Factors, std::mem_fn(&Operand::MayVary))))
    Inner.HeldAs = Type;
  Now.Traced.Source = {.Kind = Product::Returned, .Text = Site->Text};
  Now.Traced.Call = std::move(Site);
  Now.Traced.Inner = {std::move(Inner)};
  return Error::success();
}

Error FlowFinder::followOutput(const Locals::Write &W) {
  auto [Call, Index] = outputArgumentOf(W, Body);
  auto Refuse = [&] {
    return refuse(Cause::ProductThroughVariable,
                  "fpin does not see which product " +
                      W.Place.Variable->getName() + " holds");
  };
  std::optional<CallSite> Site =
      Call ? Program.callSiteOf(*Call, Body) : std::nullopt;
  if (!Site || Depth == MaxCallDepth)
    return Refuse();
  const FunctionDecl &Definition = *Call->getDirectCallee()->getDefinition();
  const ParmVarDecl *Parameter = Definition.getParamDecl(Index);
  if (!onlyExitOf(Definition) || !isWritable(Parameter) ||
      hasOtherBodies(Definition, ReaderToken, Text))
    return Refuse();
  // Only another argument could be a second name for the variable.
  for (auto [Each, Own] :
       llvm::zip(argumentsOf(*Call), Definition.parameters()))
    if (const auto *Address =
            dyn_cast<UnaryOperator>(Each->IgnoreParenImpCasts());
        isWritable(Own) && Own != Parameter && Body.mayHaveAlias(W.Place) &&
        (Body.mayEscapeUnseen(W.Place.Variable) ||
         !LocalPart::of(Address ? Address->getSubExpr() : Each)))
      return Refuse();

  LocalPart Filled{nullptr, Parameter, Now.Pending, {}, /*IsIndirect=*/true};
  if (isa<UnaryOperator>(W.Statement))
    Filled.Path.insert(Filled.Path.begin(), "[0]");
  const auto *End = cast<CompoundStmt>(Definition.getBody());
  FlowFinder Inside(Program, Program.localsOf(Definition),
                    onlyExitOf(Definition), End->getRBracLoc(), Depth + 1);
  Inside.HasParametersApart =
      llvm::all_of(llvm::zip(argumentsOf(*Call), Definition.parameters()),
                   [&, Call = Call](auto Pair) {
                     return !isWritable(std::get<1>(Pair)) ||
                            isPrivate(std::get<0>(Pair), *Call, Body);
                   });
  FPIN_TRY(Inner, Inside.explore({}, [&] {
    return Inside.followVariable(nullptr, Filled);
  }));
  if (mayVary(Parameter, ReaderToken, Text) || Inside.Now.IsFixedInPlace)
    return Refuse();
  return takeExport(std::move(Inner), std::move(*Site));
}

Error FlowFinder::takeExport(Flow Inner, CallSite Call) {
  Flow &Traced = Now.Traced;
  bool IsNested = Inner.Source.Kind == Product::Exported;
  // The last callee of a chain fills the factors on its way out.
  bool HasStatement = Now.LatestWrite || Depth;
  if (!HasStatement || Traced.Copies || !Inner.Tests.empty() ||
      !Inner.HeldAs.empty() ||
      (Inner.Source.Kind > Product::Quotient && !IsNested) || Inner.Copies ||
      Inner.FactorsInterfere || Inner.Through.empty() ||
      Inner.Through.back().Place != Assignment::InBlock ||
      (Now.LatestWrite && Traced.Through.back().Place != Assignment::InBlock) ||
      llvm::any_of(Inner.Source.Factors, [](const Operand &Each) {
        return Each.MayVary || !Each.Borrowed.empty() || !Each.Lane.empty() ||
               Each.Types.contains(Scalar::Record) ||
               Each.Types.contains(Scalar::Vector);
      }))
    return refuse(Cause::NoPlaceForFactors,
                  "fpin finds no way to hand the factors out of the call");
  // The call has to stay.
  if (Now.LatestWrite) {
    Assignment &Step = Traced.Through.back();
    bool IsWholeValue =
        Step.Place == Assignment::InBlock && Step.Removals.size() == 1 &&
        Call.Text.End + 1 == Step.Statement.End &&
        Call.Text.Begin > Step.Statement.Begin && Now.LatestWrite->Value &&
        Body.extentOf(Now.LatestWrite->Value).Begin == Call.Text.Begin;
    Step.Removals.clear();
    if (IsWholeValue)
      Step.Removals = {{Step.Statement.Begin, Call.Text.Begin}};
  }
  Traced.Negated ^= Inner.Negated;
  Traced.Source = {.Kind = Product::Exported,
                   .Text = Call.Text,
                   .Member = llvm::join(Now.Pending, "")};
  Traced.Call = std::move(Call);
  Traced.Inner = {std::move(Inner)};
  return Error::success();
}

Error FlowFinder::followMacro(const Expr *Whole, const Operation &Op,
                              SourceLocation Anchor) {
  // Parentheses around the use are not the macro's.
  while (isa<ParenExpr>(Whole) && Text.spanOf(Whole->getBeginLoc(), Anchor) &&
         !Text.isInMacroBody(Whole->getBeginLoc()))
    Whole = asWritten(cast<ParenExpr>(Whole)->getSubExpr());
  std::optional<CallSite> Use = Program.macroUseOf(Whole, Op.Location, Anchor);
  if (!Use || !maySinkInto(Op.Operands) ||
      !ASTContext::hasSameUnqualifiedType(Whole->getType(), Op.Type))
    return refuse(Cause::ProductInMacro,
                  "the product is inside a macro, and the sum is not");
  FlowFinder Inside(Program, Body, Whole, Op.Location, Depth + 1);
  FPIN_TRY(Inner, Inside.explore(
                      {}, [&] { return Inside.follow(Whole, Op.Location); }));
  Inner.Result = Text.operandOf(Whole, Op.Location);
  if (!Inner.Result || Inner.FactorsInterfere)
    return refuse(Cause::ProductInMacro,
                  "the product is inside a macro, and the sum is not");
  Now.Traced.Source = {.Kind = Product::Returned, .Text = Use->Text};
  Now.Traced.Call = std::move(Use);
  Now.Traced.Inner = {std::move(Inner)};
  return Error::success();
}

bool FlowFinder::spellAtCall(const CallExpr &Call, SourceLocation Anchor) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  const Expr *Returned = onlyReturnOf(*Callee);
  std::optional<Operation> Op =
      Returned ? Operation::of(withoutWrappers(Returned)) : std::nullopt;
  // Other types may be converted on the way in or out, or find an overload.
  auto Varies = [&](const auto *Typed) { return mayVary(Typed, Anchor, Text); };
  std::optional<Span> Extent = Text.spanOf(Call.getSourceRange(), Anchor);
  if (!Op || Op->Symbol != '*' || Op->Compound || isa<CXXMethodDecl>(Callee) ||
      scalarOf(Op->Type) == Scalar::Other || !Extent || Varies(Callee) ||
      llvm::any_of(Callee->parameters(), Varies) ||
      llvm::any_of(Call.arguments(), [&](const Expr *Argument) {
        return Varies(Argument) || hasSideEffects(Argument) ||
               mayChangeState(Argument, Text);
      }))
    return false;
  Flow &Traced = Now.Traced;
  Traced.Source.Function = Op->Intrinsic;
  Traced.Source.Text = *Extent;
  for (auto [At, Factor] : llvm::enumerate(Op->Operands)) {
    const auto *Mention = dyn_cast<DeclRefExpr>(withoutWrappers(Factor));
    const auto *Parameter =
        Mention ? dyn_cast<ParmVarDecl>(Mention->getDecl()) : nullptr;
    std::optional<Operand> Spelled = Text.operandOf(Factor, Op->Location);
    if (Spelled && Spelled->Literal) {
      Spelled->Borrowed = Spelled->Bare.in(Text.fileOf(Op->Location)->second);
      Spelled->Text = Spelled->Bare = {};
      Now.Factors.push_back(Factor);
    } else if (Parameter) {
      const Expr *Argument = Call.getArg(Parameter->getFunctionScopeIndex());
      Spelled = typedOperandOf(Argument, Anchor, Text);
      if (!Spelled || Spelled->Types != Scalars{scalarOf(Op->Type)})
        return false;
      Now.Factors.push_back(Argument);
      Traced.Intact[At] =
          !Now.LatestWrite || isIntact(Argument, *Now.LatestWrite);
      Traced.ReadsTarget[At] =
          Now.LatestWrite &&
          mentions(Argument, Now.LatestWrite->Place.Variable);
    } else {
      return false;
    }
    Traced.Source.Factors.push_back(*Spelled);
  }
  return true;
}

} // namespace fpin

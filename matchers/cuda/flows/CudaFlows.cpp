#include "matchers/cuda/flows/CudaFlows.h"
#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "matchers/cuda/flows/CudaAggregates.h"
#include "matchers/cuda/flows/CudaGuards.h"
#include "matchers/cuda/flows/CudaLanes.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;

namespace fpin {

Expected<Flow> FlowFinder::find(const Expr *Operand, const Expr *Addend) {
  return explore(
      {.MayMoveSum = true}, [&] { return follow(Operand, ReaderToken); },
      Addend);
}

static bool areOpposites(const std::string &A, const std::string &B) {
  return A == "!" + B || A == "!(" + B + ")" || B == "!" + A ||
         B == "!(" + A + ")";
}

Expected<Flow> FlowFinder::explore(const Way &Start,
                                   llvm::function_ref<Error()> Follow,
                                   const Expr *Addend) {
  constexpr unsigned MaxDetours = 2;
  std::optional<Flow> Found;
  Reason Obstacle;
  for (unsigned Detours = 0; Detours <= MaxDetours; ++Detours) {
    Now = Start;
    Now.Detours = Detours;
    Error Failure = Follow();
    Reason Why = reasonOf(Failure ? std::move(Failure) : conclude(Addend));
    // There was no further fork, so this is the last way again.
    if (Now.Detours)
      break;
    Flow &Next = Now.Traced;
    if (Why) {
      Obstacle = Obstacle ? Obstacle : Why;
    } else if (!Found || (Found->Source.Kind == Product::Passed &&
                          Next.Source.Kind != Product::Passed)) {
      Found = std::move(Next);
    } else if (Found->Source.Kind == Product::Multiply &&
               !Found->Tests.empty() && Next.Source.Kind == Product::Multiply &&
               Found->Otherwise.empty()) {
      llvm::erase_if(Next.Tests, [&](const std::string &Test) {
        return Found->Tests.size() == 1 && areOpposites(Test, Found->Tests[0]);
      });
      Found->Otherwise.push_back(std::move(Next));
    }
  }
  if (!Found)
    return refuse(Obstacle.Kind, Obstacle.Message);
  return std::move(*Found);
}

Error FlowFinder::conclude(const Expr *Addend) {
  auto FallsApart = [&](const Expr *E) {
    return E && mayFallApart(E, ReaderToken, Text);
  };
  if (FallsApart(Addend) || llvm::any_of(Now.Factors, FallsApart))
    return refuse(Cause::ProductUnderOtherCondition,
                  "an operand is a macro that another configuration defines "
                  "without parentheses");
  Flow &Traced = Now.Traced;
  FPIN_CHECK(settleTypes());
  Traced.FactorsInterfere = orderMatters(Now.Factors, Body, Text);
  // A factor that moves to the sum must not meet a side effect on its way.
  for (auto [Factor, IsIntact] : llvm::zip(Now.Factors, Traced.Intact))
    if (Now.LatestWrite && IsIntact)
      IsIntact = !Traced.FactorsInterfere &&
                 !(Addend && orderMatters({Factor, Addend}, Body, Text));
  if (Now.IsFixedInPlace &&
      (!llvm::all_of(Traced.Intact, llvm::identity()) ||
       llvm::any_of(Traced.ReadsTarget, llvm::identity()) ||
       Traced.Source.Kind == Product::Exported))
    return refuse(Cause::NoPlaceForFactors,
                  "its factors change before the sum, and cannot be computed "
                  "ahead of the expression around them");
  if (Traced.Source.Kind == Product::Returned && Addend && Now.LatestWrite &&
      mayChangeState(Addend, Text))
    return refuse(Cause::SideEffects,
                  "the call that multiplies would move past a side effect");
  return Error::success();
}

void FlowFinder::passThrough(const Expr *Holder) {
  const auto *Name = dyn_cast<DeclRefExpr>(Holder);
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  // A variable that takes its type from the value never converts it.
  if (!V || !V->getType()->getContainedAutoType() || !Now.LatestWrite ||
      Now.LatestWrite->Statement != Body.declarationOf(V))
    Now.Holders.push_back(Holder);
}

/// Here no holder converts the product. The rewrite bypasses them all, so it
/// has to say what they would do to other types.
Error FlowFinder::settleTypes() {
  auto Varies = [&](const Expr *E) { return mayVary(E, ReaderToken, Text); };
  for (auto [Factor, Spelled] :
       llvm::zip(Now.Factors, Now.Traced.Source.Factors))
    if (Now.LatestWrite && mayRunOnHost(Body.Function, Text) &&
        mayVaryOnHost(Factor, Text)) {
      Spelled.MayVary = true;
      Spelled.TypeName.clear();
    }
  bool ProductVaries =
      llvm::any_of(Now.Traced.Source.Factors, std::mem_fn(&Operand::MayVary)) &&
      (Now.Traced.Source.Kind != Product::Call ||
       !StringRef(Now.Traced.Source.Function).ends_with("f"));
  if (!ProductVaries && llvm::none_of(Now.Holders, Varies))
    return Error::success();
  for (const Expr *Holder : Now.Holders) {
    std::string Name = typeNameOf(Holder, ReaderToken, Text);
    if (std::optional<std::string> Spelled =
            Text.textOf(Holder->getSourceRange(), Holder->getExprLoc());
        Name.empty() && Spelled) {
      Name = "decltype(" + *Spelled + ")";
      for (Assignment &Step : Now.Traced.Through)
        Step.Removals.clear();
    }
    if (Name.empty() ||
        (!Now.Traced.HeldAs.empty() && Now.Traced.HeldAs != Name))
      return refuse(Cause::ServesOtherTypes,
                    "the product passes through several types, which may "
                    "differ in another instantiation or configuration");
    Now.Traced.HeldAs = Name;
    // Arithmetic on a `T` keeps that name, though no declaration gives it.
    QualType Held = Holder->getType().getUnqualifiedType();
    for (auto [Factor, Spelled] :
         llvm::zip(Now.Factors, Now.Traced.Source.Factors))
      if (Spelled.TypeName.empty() && !Held.isCanonical() &&
          Factor->IgnoreImpCasts()->getType().getUnqualifiedType() == Held)
        Spelled.TypeName = typeNameOf(Holder, ReaderToken, Text);
  }
  return Error::success();
}

Error FlowFinder::follow(const Expr *E, SourceLocation Anchor) {
  const Expr *Whole = E, *Bare = withoutWrappers(E);
  for (;; E = cast<Expr>(*E->child_begin())) {
    if ((E == Bare || isa<ParenExpr, ExplicitCastExpr>(E)) &&
        Text.Branches.mayChange(E->getExprLoc(), ReaderToken))
      return refuse(Cause::ProductUnderOtherCondition,
                    "the product comes through a macro or an #if that another "
                    "configuration may change");
    if (E == Bare || E->children().empty())
      break;
    if (isa<ExplicitCastExpr>(E) && Now.Pending.empty())
      passThrough(E);
  }
  if (const auto *Call = dyn_cast<CallExpr>(E))
    if (const FunctionDecl *Callee = Call->getDirectCallee();
        Callee && hasOtherBodies(*Callee, ReaderToken, Text))
      return refuse(Cause::ProductUnderOtherCondition,
                    "the product is computed inside " +
                        Callee->getNameAsString() +
                        ", which another configuration may define otherwise");
  if (negatedIn(E))
    return followNegation(E, Anchor);
  if (const auto *Plus = dyn_cast<UnaryOperator>(E);
      Plus && Plus->getOpcode() == UO_Plus)
    return follow(Plus->getSubExpr(), Anchor);
  if (std::optional<Operation> Op = Operation::of(E)) {
    if (Op->Compound || (Op->Symbol != '*' && Op->Symbol != '/'))
      return refuse(Cause::NoProductInSource,
                    "the operand is no product in the source");
    return Text.isInMacroBody(Op->Location) &&
                   !Text.spanOf(Op->Location, Anchor)
               ? followMacro(asWritten(Whole), *Op, Anchor)
               : followOperation(E, *Op, Anchor);
  }
  if (std::optional<LocalPart> Read =
          isa<ImplicitCastExpr>(E) ? std::nullopt : LocalPart::reachedBy(E))
    return followVariable(E, *Read);
  if (const auto *Member = dyn_cast<MemberExpr>(E);
      Member && !Member->isArrow() && !Member->getBase()->isLValue()) {
    if (Now.Pending.empty())
      passThrough(E);
    Now.Pending.insert(Now.Pending.begin(),
                       "." + Member->getMemberDecl()->getNameAsString());
    return follow(Member->getBase(), Anchor);
  }
  if (const Expr *Part = Now.Pending.empty()
                             ? nullptr
                             : operandThatFills(E, Now.Pending, Text)) {
    // The other operands may do more than to give a value.
    if (mayChangeState(E, Text)) {
      if (!Now.LatestWrite)
        return refuse(
            Cause::SideEffects,
            "the product is one of several operands with side effects");
      Now.IsFixedInPlace = true;
      Now.Traced.Through.back().Removals.clear();
    }
    return follow(Part, Anchor);
  }
  if (const auto *Call = dyn_cast<CallExpr>(E); Call && Call->getDirectCallee())
    return followCall(*Call, Anchor);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return followChoice(*Choice, Anchor);
  if (E->isLValue())
    return refuse(Cause::ProductThroughMemory,
                  "the product comes through memory or a reference");
  return refuse(Cause::NoProductInSource,
                "the operand is no product in the source");
}

/// The toolkit's 16-bit types and vectors are taken at their word.
static bool needsLanes(const Expr *E, bool IsForOneLane) {
  return isa<CXXOperatorCallExpr>(E) &&
         (IsForOneLane || scalarOf(E->getType()) == Scalar::Other);
}

Error FlowFinder::followNegation(const Expr *E, SourceLocation Anchor) {
  if (llvm::any_of(Now.Holders, [&](const Expr *Holder) {
        return Holder->getType()->getAs<SubstTemplateTypeParmType>();
      }))
    return refuse(Cause::ServesOtherTypes,
                  "the product is negated and then converted, which differs "
                  "for an unsigned type");
  if (needsLanes(E, !Now.Pending.empty()) && !worksByLane(E, Text))
    return refuse(Cause::ProductInCallee,
                  "it passes an operator that does not work lane by lane");
  Now.Traced.Negated = !Now.Traced.Negated;
  return follow(negatedIn(E), Anchor);
}

Error FlowFinder::followChoice(const ConditionalOperator &Choice,
                               SourceLocation Anchor) {
  bool Holds = !Now.Detours;
  Now.Detours -= !Holds;
  std::optional<std::string> Test =
      spellTest(Choice.getCond(), Holds, Anchor, Text);
  if (!Test || !isStable(Choice.getCond()) || Now.Traced.Copies)
    return refuse(Cause::ProductThroughConditional,
                  "the product comes through a conditional expression whose "
                  "test cannot be repeated at the sum");
  Now.Traced.Tests.push_back(*Test);
  Now.IsFixedInPlace = true;
  Now.MayMoveSum = false;
  // The arms have one type, which the other one may decide in another build.
  if (Now.Pending.empty())
    passThrough(&Choice);
  return follow(Holds ? Choice.getTrueExpr() : Choice.getFalseExpr(), Anchor);
}

Error FlowFinder::followOperation(const Expr *E, const Operation &Op,
                                  SourceLocation Anchor) {
  std::string Lane = llvm::join(Now.Pending, "");
  if ((needsLanes(E, !Lane.empty()) && !worksByLane(E, Text)) ||
      (!Lane.empty() && !llvm::is_contained(lanesOf(Op.Type), Lane)))
    return refuse(
        Cause::ProductInCallee,
        "the product is inside an operator that does not work lane by lane");
  Product &Source = Now.Traced.Source;
  Source.Kind = Op.Symbol == '*' ? Product::Multiply : Product::Quotient;
  Source.Function = Op.Intrinsic;
  FPIN_CHECK(takeFactors(E, Op.Operands, Anchor));
  for (auto [Factor, Spelled] : llvm::zip(Op.Operands, Source.Factors)) {
    if (!needsLanes(E, !Lane.empty()))
      break;
    // The operator converts its operands, and a call of an intrinsic may not.
    if (!Factor->getType()->isRecordType() && !Lane.empty() &&
        Spelled.Types != Scalars{scalarOf(Factor->getType())} &&
        Spelled.MayVary)
      return refuse(Cause::ServesOtherTypes,
                    "a factor is converted to the lanes' type");
    if (Factor->getType()->isRecordType() &&
        !asWritten(Factor)->getType()->isRecordType())
      return refuse(Cause::ProductConverted,
                    "a factor is converted to a class");
    if (Factor->getType()->isRecordType() && Lane.empty())
      Spelled.Types = {Scalar::Record};
    else if (Factor->getType()->isRecordType())
      Spelled.Lane = Lane;
  }
  return Error::success();
}

Error FlowFinder::takeFactors(const Expr *Whole, ArrayRef<const Expr *> Parts,
                              SourceLocation Anchor) {
  Now.Factors = Parts;
  Flow &Traced = Now.Traced;
  std::optional<Span> Extent = Text.spanOf(Whole->getSourceRange(), Anchor);
  for (auto [At, Factor] : llvm::enumerate(Parts)) {
    std::optional<Operand> Spelled = typedOperandOf(Factor, Anchor, Text);
    // A macro that expands to the whole product has no factors to name.
    if (!Extent || !Spelled || Spelled->Text == *Extent)
      return refuse(Cause::ProductInMacro,
                    "the product is inside a macro, and the sum is not");
    Traced.Source.Text = *Extent;
    Operand &Own = Traced.Source.Factors.emplace_back(*Spelled);
    if (!Now.LatestWrite)
      continue;
    Own.Version = versionOf(Factor, *Now.LatestWrite);
    Traced.Intact[At] =
        !Own.HasSideEffects && isIntact(Factor, *Now.LatestWrite);
    Traced.ReadsTarget[At] = mentions(Factor, Now.LatestWrite->Place.Variable);
  }
  return Error::success();
}

} // namespace fpin

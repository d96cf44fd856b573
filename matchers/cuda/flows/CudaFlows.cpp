#include "matchers/cuda/flows/CudaFlows.h"
#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "matchers/cuda/flows/CudaGuards.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;

namespace fpin {
namespace {

/// How to compare a loop's counter with its first value. nvcc can merge an `==`
/// with a `!=` bound into one switch, and then does not unroll the loop. An
/// order says the same of a counter that moves one way and cannot wrap, unless
/// an unsigned first value makes the comparison unsigned.
const char *firstPassRelation(const ForStmt &Loop, const VarDecl *Counter,
                              const Locals &Body) {
  const auto *Bound = dyn_cast_or_null<BinaryOperator>(Loop.getCond());
  const auto *Step = dyn_cast_or_null<UnaryOperator>(Loop.getInc());
  QualType Type = Counter->getType();
  std::vector<const Stmt *> Changes;
  for (const Locals::Write &W : Body.Writes)
    if (W.Target.Variable == Counter && W.Statement != Loop.getInit())
      Changes.push_back(W.Statement);
  if (!Bound || Bound->getOpcode() != BO_NE || !Step ||
      !Step->isIncrementDecrementOp() || Changes.size() != 1 ||
      Changes[0] != Step || !Type->isSignedIntegerType() ||
      Counter->getASTContext().isPromotableIntegerType(Type) ||
      !Counter->getInit()->IgnoreImpCasts()->getType()->isSignedIntegerType())
    return " == ";
  return Step->isIncrementOp() ? " <= " : " >= ";
}

/// One declarator of several, and the comma that would be left over.
std::vector<Span> withItsComma(Span Declarator, StringRef File) {
  StringRef Before = File.take_front(Declarator.Begin).rtrim();
  StringRef After = File.drop_front(Declarator.End).ltrim();
  if (Before.ends_with(","))
    return {{static_cast<unsigned>(Before.size() - 1), Declarator.End}};
  if (!After.consume_front(","))
    return {};
  return {{Declarator.Begin,
           static_cast<unsigned>(File.size() - After.ltrim().size())}};
}

/// What a function returns, if its body is one return statement.
const Expr *onlyReturnOf(const FunctionDecl *Function) {
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Function->getBody());
  const auto *Return = Block && Block->size() == 1
                           ? dyn_cast<ReturnStmt>(Block->body_front())
                           : nullptr;
  return Return ? Return->getRetValue() : nullptr;
}

} // namespace

Expected<Flow> FlowFinder::find(const Expr *Operand, const Expr *Addend) {
  Traced = {};
  Holders = Factors = {};
  LatestWrite = nullptr;
  FPIN_CHECK(follow(Operand, SumOperator));
  auto FallsApart = [&](const Expr *E) {
    return mayFallApart(E, SumOperator, Text);
  };
  if (FallsApart(Addend) || llvm::any_of(Factors, FallsApart))
    return refuse(Cause::ProductUnderOtherCondition,
                  "an operand is a macro that another configuration defines "
                  "without parentheses");
  FPIN_CHECK(settleTypes());
  Traced.FactorsInterfere = orderMatters(Factors, Body, Text);
  // A factor that moves to the sum must not meet a side effect on its way.
  for (auto [Factor, IsIntact] : llvm::zip(Factors, Traced.Intact))
    if (LatestWrite && IsIntact)
      IsIntact = !Traced.FactorsInterfere &&
                 !orderMatters({Factor, Addend}, Body, Text);
  return std::move(Traced);
}

void FlowFinder::passThrough(const Expr *Holder) {
  const auto *Name = dyn_cast<DeclRefExpr>(Holder);
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  // A variable that takes its type from the value never converts it.
  if (!V || !V->getType()->getContainedAutoType() ||
      LatestWrite->Statement != Body.declarationOf(V))
    Holders.push_back(Holder);
}

/// Here no holder converts the product. The rewrite bypasses them all, so it
/// has to say what they would do to other types.
Error FlowFinder::settleTypes() {
  auto Varies = [&](const Expr *E) { return mayVary(E, SumOperator, Text); };
  for (auto [Factor, Spelled] : llvm::zip(Factors, Traced.Source.Factors))
    if (LatestWrite && mayRunOnHost(Body.Function, Text) &&
        mayVaryOnHost(Factor, Text)) {
      Spelled.MayVary = true;
      Spelled.TypeName.clear();
    }
  bool ProductVaries =
      llvm::any_of(Traced.Source.Factors, std::mem_fn(&Operand::MayVary)) &&
      (Traced.Source.Kind != Product::Call ||
       !StringRef(Traced.Source.Function).ends_with("f"));
  if (!ProductVaries && llvm::none_of(Holders, Varies))
    return Error::success();
  for (const Expr *Holder : Holders) {
    std::string Name = typeNameOf(Holder, SumOperator, Text);
    if (std::optional<std::string> Spelled =
            Text.textOf(Holder->getSourceRange(), Holder->getExprLoc());
        Name.empty() && Spelled) {
      Name = "decltype(" + *Spelled + ")";
      for (Assignment &Step : Traced.Through)
        Step.Removals.clear();
    }
    if (Name.empty() || (!Traced.HeldAs.empty() && Traced.HeldAs != Name))
      return refuse(Cause::ServesOtherTypes,
                    "the product passes through several types, which may "
                    "differ in another instantiation or configuration");
    Traced.HeldAs = Name;
    // Arithmetic on a `T` keeps that name, though no declaration gives it.
    QualType Held = Holder->getType().getUnqualifiedType();
    for (auto [Factor, Spelled] : llvm::zip(Factors, Traced.Source.Factors))
      if (Spelled.TypeName.empty() && !Held.isCanonical() &&
          Factor->IgnoreImpCasts()->getType().getUnqualifiedType() == Held)
        Spelled.TypeName = typeNameOf(Holder, SumOperator, Text);
  }
  return Error::success();
}

Error FlowFinder::follow(const Expr *E, SourceLocation Anchor) {
  const Expr *Bare = withoutWrappers(E);
  for (;; E = cast<Expr>(*E->child_begin())) {
    if ((E == Bare || isa<ParenExpr, ExplicitCastExpr>(E)) &&
        Text.Branches.mayChange(E->getExprLoc(), SumOperator))
      return refuse(Cause::ProductUnderOtherCondition,
                    "the product comes through a macro or an #if that another "
                    "configuration may change");
    if (E == Bare || E->children().empty())
      break;
    if (isa<ExplicitCastExpr>(E))
      passThrough(E);
  }
  if (const auto *Call = dyn_cast<CallExpr>(E))
    if (const FunctionDecl *Callee = Call->getDirectCallee();
        Callee && hasOtherBodies(*Callee, SumOperator, Text))
      return refuse(Cause::ProductUnderOtherCondition,
                    "the product is computed inside " +
                        Callee->getNameAsString() +
                        ", which another configuration may define otherwise");
  if (const Expr *Inner = negatedIn(E)) {
    if (llvm::any_of(Holders, [&](const Expr *Holder) {
          return Holder->getType()->getAs<SubstTemplateTypeParmType>();
        }))
      return refuse(Cause::ServesOtherTypes,
                    "the product is negated and then converted, which differs "
                    "for an unsigned type");
    Traced.Negated = !Traced.Negated;
    return follow(Inner, Anchor);
  }
  if (const auto *Plus = dyn_cast<UnaryOperator>(E);
      Plus && Plus->getOpcode() == UO_Plus)
    return follow(Plus->getSubExpr(), Anchor);
  if (std::optional<Operation> Op = Operation::of(E)) {
    if (Op->Compound || (Op->Symbol != '*' && Op->Symbol != '/'))
      return refuse(Cause::NoProductInSource,
                    "the operand is no product in the source");
    Traced.Source.Kind =
        Op->Symbol == '*' ? Product::Multiply : Product::Quotient;
    Traced.Source.Function = Op->Intrinsic;
    return takeFactors(E, Op->Operands, Anchor);
  }
  if (std::optional<LocalPart> Read = LocalPart::of(E))
    return followVariable(E, *Read);
  if (const auto *Call = dyn_cast<CallExpr>(E); Call && Call->getDirectCallee())
    return followCall(*Call, Anchor);
  if (isa<AbstractConditionalOperator>(E))
    return refuse(Cause::ProductThroughConditional,
                  "the product comes through a conditional expression");
  if (E->isLValue())
    return refuse(Cause::ProductThroughMemory,
                  "the product comes through memory or a reference");
  return refuse(Cause::NoProductInSource,
                "the operand is no product in the source");
}

Error FlowFinder::takeFactors(const Expr *Whole, ArrayRef<const Expr *> Parts,
                              SourceLocation Anchor) {
  Factors = Parts;
  std::optional<Span> Extent = Text.spanOf(Whole->getSourceRange(), Anchor);
  for (auto [At, Factor] : llvm::enumerate(Factors)) {
    std::optional<Operand> Spelled = typedOperandOf(Factor, Anchor, Text);
    // A macro that expands to the whole product has no factors to name.
    if (!Extent || !Spelled || Spelled->Text == *Extent)
      return refuse(Cause::ProductInMacro,
                    "the product is inside a macro, and the sum is not");
    Traced.Source.Text = *Extent;
    Traced.Source.Factors.push_back(*Spelled);
    if (!LatestWrite)
      continue;
    Traced.Intact[At] =
        !Spelled->HasSideEffects && isIntact(Factor, *LatestWrite);
    Traced.ReadsTarget[At] = mentions(Factor, LatestWrite->Target.Variable);
  }
  return Error::success();
}

Error FlowFinder::followCall(const CallExpr &Call, SourceLocation Anchor) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  std::string Name = Callee->getNameAsString();
  SmallVector<const Expr *> Arguments(Call.arguments());
  if (!Text.fileOf(Callee->getLocation())) {
    if (Arguments.empty() || Arguments.size() > 2)
      return refuse(Cause::ProductInCallee, "the product is inside " + Name);
    Traced.Source.Kind = Product::Call;
    Traced.Source.Function = Name;
    return takeFactors(&Call, Arguments, Anchor);
  }

  // A function that only multiplies its parameters can be spelled at the call.
  const Expr *Returned = onlyReturnOf(Callee);
  std::optional<Operation> Op =
      Returned ? Operation::of(withoutWrappers(Returned)) : std::nullopt;
  auto Refuse = [&] {
    return refuse(Cause::ProductInCallee,
                  "the product is computed inside " + Name);
  };
  if (!Op || Op->Symbol != '*' || Op->Compound || isa<CXXMethodDecl>(Callee) ||
      llvm::any_of(Arguments, hasSideEffects))
    return Refuse();
  // Other types may be converted on the way in or out, or find an overload.
  auto Varies = [&](const auto *Typed) { return mayVary(Typed, Anchor, Text); };
  if (Varies(Callee) || llvm::any_of(Callee->parameters(), Varies) ||
      llvm::any_of(Arguments, Varies))
    return refuse(Cause::ProductInCallee,
                  "the product is computed inside " + Name +
                      ", which may convert other types or be overloaded");
  if (llvm::any_of(Arguments, [&](const Expr *Argument) {
        return mayChangeState(Argument, Text);
      }))
    return Refuse();
  Traced.Source.Function = Op->Intrinsic;
  for (const Expr *Factor : Op->Operands) {
    const auto *Mention = dyn_cast<DeclRefExpr>(withoutWrappers(Factor));
    const auto *Parameter =
        Mention ? dyn_cast<ParmVarDecl>(Mention->getDecl()) : nullptr;
    std::optional<Operand> Spelled = Text.operandOf(Factor, Op->Location);
    size_t At = Traced.Source.Factors.size();
    if (Spelled && Spelled->Literal) {
      Spelled->Borrowed = Spelled->Bare.in(Text.fileOf(Op->Location)->second);
      Spelled->Text = Spelled->Bare = {};
      Factors.push_back(Factor);
    } else if (Parameter) {
      const Expr *Argument = Arguments[Parameter->getFunctionScopeIndex()];
      Spelled = typedOperandOf(Argument, Anchor, Text);
      if (!Spelled || Spelled->Types != Scalars{scalarOf(Op->Type)})
        return Refuse();
      Factors.push_back(Argument);
      Traced.Intact[At] = !LatestWrite || isIntact(Argument, *LatestWrite);
      Traced.ReadsTarget[At] =
          LatestWrite && mentions(Argument, LatestWrite->Target.Variable);
    } else {
      return Refuse();
    }
    Traced.Source.Factors.push_back(*Spelled);
  }
  std::optional<Span> Extent = Text.spanOf(Call.getSourceRange(), Anchor);
  if (!Extent)
    return Refuse();
  Traced.Source.Text = *Extent;
  return Error::success();
}

Error FlowFinder::followVariable(const Expr *E, const LocalPart &Read) {
  std::string Name = Read.Variable->getNameAsString();
  unsigned ReadAt = Text.expandedOffsetOf(Read.Mention->getLocation());
  if (Text.isInMacroBody(SumOperator) || Traced.Copies)
    return refuse(Cause::ProductThroughVariable,
                  "the product comes through " + Name);
  const Locals::Write *Last = nullptr;
  for (const Locals::Write &W : Body.Writes)
    if (W.Extent.End <= ReadAt && W.Target.Variable && W.Target.overlaps(Read))
      Last = &W;
  if (!Last && isa<ParmVarDecl>(Read.Variable))
    return refuse(Cause::ProductInCaller,
                  "the product is computed by the caller, and passed as " +
                      Name);
  if (!Last)
    return refuse(Cause::ProductThroughVariable,
                  "the product comes through " + Name + " from outside");

  const auto *Changed = dyn_cast<Expr>(Last->Statement);
  std::optional<Operation> Op = Changed ? Operation::of(Changed) : std::nullopt;
  bool Scales = Op && Op->Compound &&
                (Op->Symbol == '*' || Op->Symbol == '/') &&
                scalarOf(Op->Type) == scalarOf(Op->Operands[0]->getType());
  if ((!Last->Value && !Scales) || Last->Target.Path != Read.Path)
    return refuse(Cause::ProductThroughVariable,
                  "fpin does not see which product " + Name + " holds");
  FPIN_TRY(Step, assignmentOf(*Last, Read));
  Step.Compound = Scales;

  // A copy of a factor can stand beside the product only if that statement
  // runs once before the sum, in a scope that the sum can see.
  const Stmt *Block = Body.parentOf(Body.statementOf(Last->Statement));
  bool Dominates = Step.Place != Assignment::Unbraced && Block &&
                   Body.extentOf(Block).contains(Body.extentOf(Sum));
  auto SameSubscript = [&](const Expr *A, const Expr *B) {
    return Text.textOf(A->getSourceRange(), A->getExprLoc()) ==
               Text.textOf(B->getSourceRange(), B->getExprLoc()) &&
           isIntact(A, *Last);
  };
  if (!Dominates ||
      !llvm::equal(Last->Target.Subscripts, Read.Subscripts, SameSubscript)) {
    FPIN_TRY(Copies, shadowFor(*Last, Read));
    Traced.Copies = Copies;
  }
  bool IsAtSum = Traced.Through.empty();
  if (IsAtSum)
    Traced.FirstPass = firstPassTest(*Last, Read);
  Traced.Through.push_back(Step);
  LatestWrite = Last;
  passThrough(E);

  SourceLocation Anchor =
      Text.Sources.getFileLoc(Last->Statement->getBeginLoc());
  if (Op && Scales)
    Traced.Source.Kind =
        Op->Symbol == '*' ? Product::Multiply : Product::Quotient;
  FPIN_CHECK(Op && Scales ? takeFactors(Changed, Op->Operands, Anchor)
                          : follow(Last->Value, Anchor));
  return addTests(*Last, Read, IsAtSum);
}

Error FlowFinder::addTests(const Locals::Write &W, const LocalPart &Read,
                           bool IsAtSum) {
  auto Refuse = [&] {
    return refuse(Cause::ProductThroughConditional,
                  Read.Variable->getName() +
                      " may hold another value in another build, and no test "
                      "at the sum can tell");
  };
  FPIN_TRY(Guards, guardsBetween(W, Read, Body, Text));
  for (const Guard &Each : Guards) {
    std::optional<std::string> Test = Each.spell(Text);
    const Expr *Condition = Each.Statement->getCond();
    if (!Test ||
        !(Each.Statement->isConstexpr() ||
          isIntact(Condition,
                   {{}, Condition, nullptr, Body.extentOf(Condition)})))
      return Refuse();
    if (!llvm::is_contained(Traced.Tests, *Test))
      Traced.Tests.push_back(*Test);
  }
  for (const Stmt *Loop : loopsThatMustRun(W, Read, Body)) {
    std::optional<std::string> Test = entryTest(Loop, W);
    if (!Test)
      return Refuse();
    if (!Test->empty())
      Traced.Tests.push_back(*Test);
  }
  if (!holdsInFirstPassOnly(W, Read, Body))
    return Error::success();
  if (!IsAtSum || Traced.FirstPass.empty())
    return Refuse();
  Traced.Tests.push_back(Traced.FirstPass);
  return Error::success();
}

std::optional<std::string> FlowFinder::entryTest(const Stmt *Loop,
                                                 const Locals::Write &W) const {
  const auto *For = dyn_cast<ForStmt>(Loop);
  const auto *Start =
      For ? dyn_cast_or_null<DeclStmt>(For->getInit()) : nullptr;
  const auto *Counter =
      Start ? dyn_cast<VarDecl>(*Start->decl_begin()) : nullptr;
  const auto *Bound =
      Counter ? dyn_cast_or_null<BinaryOperator>(For->getCond()) : nullptr;
  const auto *Name =
      Bound ? dyn_cast<DeclRefExpr>(Bound->getLHS()->IgnoreImpCasts())
            : nullptr;
  if (!Name || Name->getDecl() != Counter || !Counter->getInit() ||
      !isIntact(Counter->getInit(), W) || !isIntact(Bound->getRHS(), W))
    return std::nullopt;
  std::optional<Operand> First = Text.operandOf(Counter->getInit(),
                                                For->getForLoc()),
                         Limit =
                             Text.operandOf(Bound->getRHS(), For->getForLoc());
  if (!First || !Limit)
    return std::nullopt;
  if (First->Literal && Limit->Literal)
    return "";
  StringRef File = Text.fileOf(For->getForLoc())->second;
  return (First->Text.in(File) + " " + Bound->getOpcodeStr() + " " +
          Limit->Text.in(File))
      .str();
}

std::optional<Assignment> FlowFinder::statementOf(const Stmt *S) const {
  const Stmt *Whole = Body.statementOf(S);
  const auto *E = dyn_cast<Expr>(Whole);
  SourceLocation Start = Text.Sources.getFileLoc(Whole->getBeginLoc());
  std::optional<Span> Extent = Text.spanOf(Whole->getSourceRange(), Start);
  if (!Extent || (E ? E->IgnoreImplicit() : Whole) != S ||
      Text.isInMacroBody(SumOperator) ||
      Text.fileOf(Start) != Text.fileOf(SumOperator))
    return std::nullopt;
  if (!isa<DeclStmt>(Whole)) {
    StringRef Rest =
        StringRef(Text.fileOf(Start)->second).drop_front(Extent->End);
    if (!Rest.ltrim().starts_with(";"))
      return std::nullopt;
    Extent->End += Rest.find(';') + 1;
  }
  const Stmt *Parent = Body.parentOf(Whole);
  const auto *For = dyn_cast_or_null<ForStmt>(Parent);
  const auto *If = dyn_cast_or_null<IfStmt>(Parent);
  if ((For && For->getBody() != Whole) || (If && If->getInit() == Whole))
    return std::nullopt;
  Assignment Result;
  Result.Statement = *Extent;
  if (!isa_and_present<CompoundStmt>(Parent))
    Result.Place = Assignment::Unbraced;
  return Result;
}

std::optional<Span> FlowFinder::declaratorOf(const VarDecl *V) const {
  return Text.spanOf({V->getLocation(), V->getEndLoc()},
                     Text.Sources.getFileLoc(V->getLocation()));
}

Expected<Assignment> FlowFinder::assignmentOf(const Locals::Write &W,
                                              const LocalPart &Read) {
  const VarDecl *V = Read.Variable;
  std::optional<Assignment> Result = statementOf(W.Statement);
  if (!Result)
    return refuse(Cause::ProductThroughVariable,
                  V->getName() +
                      " is assigned inside a macro or an expression");
  StringRef File = Text.fileOf(SumOperator)->second;
  if (llvm::Regex("^[ \t]*#[ \t]*(el|endif)", llvm::Regex::Newline)
          .match(
              File.slice(Result->Statement.Begin, Text.offsetOf(SumOperator))))
    return refuse(Cause::ProductUnderOtherCondition,
                  V->getName() +
                      " is assigned under another preprocessor condition");
  if (const auto *Declaration = dyn_cast<DeclStmt>(W.Statement);
      Declaration && !Declaration->isSingleDecl()) {
    std::optional<Span> Declarator = declaratorOf(V);
    if (!Declarator)
      return refuse(Cause::ProductInMacro,
                    V->getName() + " is declared inside a macro");
    Result->Statement = *Declarator;
    Result->Place = Assignment::Declarator;
  }
  Result->Variable = V->getNameAsString();
  Result->ReadAt = Text.expandedOffsetOf(Read.Mention->getLocation());

  // In a loop that the variable outlives, earlier mentions see the value too.
  unsigned From = W.Extent.End;
  for (const Stmt *Loop :
       Body.loopsBetween(W.Statement, Text.expandedOffsetOf(V->getLocation())))
    From = Body.extentOf(Loop).Begin;
  for (const DeclRefExpr *Mention : Body.mentionsOf(V))
    if (unsigned At = Text.expandedOffsetOf(Mention->getLocation());
        At >= From && (Mention != W.Target.Mention || !W.Value))
      Result->Readers.push_back(At);
  Result->Removals = removalsFor(W, *Result);
  return *Result;
}

std::vector<Span> FlowFinder::removalsFor(const Locals::Write &W,
                                          const Assignment &A) const {
  const VarDecl *V = W.Target.Variable;
  StringRef File = Text.fileOf(SumOperator)->second;
  const DeclStmt *Declaration = Body.declarationOf(V);
  bool Declares = W.Statement == Declaration;
  size_t Mentions = Body.mentionsOf(V).size();
  Span Scope = Body.extentOf(Declaration ? Body.parentOf(Declaration)
                                         : Body.Function.getBody());
  Scope.Begin = Text.expandedOffsetOf(V->getLocation());
  if (countWord(Scope.in(File), V->getName(), Text.Context.getLangOpts()) >
          Mentions + 1 ||
      llvm::any_of(W.Target.Subscripts, hasSideEffects) ||
      V->getType().isVolatileQualified())
    return {};
  if (A.Place == Assignment::Declarator)
    return withItsComma(A.Statement, File);
  std::vector<Span> Removals{A.Statement};
  // With its last assignment and its readers gone, the declaration goes too.
  if (Declares || !Declaration || !W.Value || Mentions != A.Readers.size() + 1)
    return Removals;
  std::optional<Assignment> Declared = statementOf(Declaration);
  std::optional<Span> Declarator = declaratorOf(V);
  if (!Declared || !Declarator || hasSideEffects(V->getInit()))
    return {};
  llvm::append_range(Removals, Declaration->isSingleDecl()
                                   ? std::vector{Declared->Statement}
                                   : withItsComma(*Declarator, File));
  return Removals;
}

Expected<Shadow> FlowFinder::shadowFor(const Locals::Write &W,
                                       const LocalPart &Read) const {
  const VarDecl *V = Read.Variable;
  auto Refuse = [&] {
    return refuse(Cause::NoPlaceForFactors,
                  "fpin finds no place to keep the factors of " + V->getName());
  };
  Shadow Result;
  if (const DeclStmt *Declaration = Body.declarationOf(V)) {
    std::optional<Assignment> Declared = statementOf(Declaration);
    if (!Declared || Declared->Place != Assignment::InBlock)
      return Refuse();
    Result.DeclareAt = Declared->Statement.Begin;
  } else if (const auto *Block =
                 dyn_cast<CompoundStmt>(Body.Function.getBody())) {
    Result.DeclareAt = Body.extentOf(Block->body_front()).Begin;
  }
  size_t Rank = 0;
  for (auto Array =
           V->getTypeSourceInfo()->getTypeLoc().getAsAdjusted<ArrayTypeLoc>();
       Array;
       Array = Array.getElementLoc().getAsAdjusted<ArrayTypeLoc>(), ++Rank)
    Result.Extents +=
        Text.textOf(Array.getBracketsRange(), Array.getLBracketLoc())
            .value_or("[]");
  if (Rank != Read.Subscripts.size() ||
      StringRef(Result.Extents).contains("[]") ||
      !Body.isVisible(V, Text.offsetOf(SumOperator)))
    return Refuse();
  for (auto [Of, Into] : {std::pair{&W.Target, &Result.WriteSubscripts},
                          {&Read, &Result.ReadSubscripts}})
    for (const Expr *Index : Of->Subscripts) {
      std::optional<std::string> Spelled =
          Text.textOf(Index->getSourceRange(), Of->Mention->getLocation());
      if (!Spelled || hasSideEffects(Index))
        return Refuse();
      *Into += "[" + *Spelled + "]";
    }
  return Result;
}

std::string FlowFinder::firstPassTest(const Locals::Write &W,
                                      const LocalPart &Read) const {
  std::vector<std::string> Tests;
  for (const Stmt *Loop : Body.loopsBetween(Sum, W.Extent.Begin)) {
    const auto *For = dyn_cast<ForStmt>(Loop);
    const auto *Start =
        For ? dyn_cast_or_null<DeclStmt>(For->getInit()) : nullptr;
    const auto *Counter =
        Start ? dyn_cast<VarDecl>(*Start->decl_begin()) : nullptr;
    if (!Counter || !Counter->getInit())
      return "";
    // A loop over the elements meets each of them for the first time.
    if (llvm::any_of(Read.Subscripts, [&](const Expr *Index) {
          return mentions(Index, Counter);
        }))
      continue;
    std::optional<Operand> First =
        Text.operandOf(Counter->getInit(), For->getForLoc());
    if (!First || First->HasSideEffects)
      return "";
    std::string Value =
        First->Bare.in(Text.fileOf(For->getForLoc())->second).str();
    Tests.push_back(
        Counter->getNameAsString() + firstPassRelation(*For, Counter, Body) +
        (First->Binding >= Operand::Infix ? "(" + Value + ")" : Value));
  }
  return llvm::join(llvm::reverse(Tests), " && ");
}

bool FlowFinder::isOverwritten(const LocalPart &P,
                               const Locals::Write &W) const {
  // A loop around only one of the two can run any of its writes in between.
  Span Between{W.Extent.End, Body.extentOf(Sum).Begin};
  for (const Stmt *Loop : Body.loopsBetween(Sum, W.Extent.Begin))
    Between.End = Body.extentOf(Loop).End;
  for (const Stmt *Loop :
       Body.loopsBetween(W.Statement, Body.extentOf(Sum).Begin))
    Between.Begin = Body.extentOf(Loop).Begin;
  // Another branch of an #if may store anything.
  static const llvm::Regex Branch("^[ \t]*#[ \t]*(if|el)",
                                  llvm::Regex::Newline);
  if (P.Variable ? !Body.hiddenWrites(P.Variable, Between).empty()
                 : Branch.match(Between.in(Text.fileOf(SumOperator)->second)))
    return true;
  return llvm::any_of(Body.Writes, [&](const Locals::Write &Other) {
    return &Other != &W && Between.contains(Other.Extent) &&
           (P.Variable ? Other.Target.overlaps(P) : !Other.Target.Variable);
  });
}

bool FlowFinder::isIntact(const Stmt *S, const Locals::Write &W) const {
  const auto *E = dyn_cast<Expr>(S);
  if (!E || isa<LambdaExpr>(E) || E->getType().isVolatileQualified())
    return false;
  if (isa<SubstNonTypeTemplateParmExpr, UnaryExprOrTypeTraitExpr>(E))
    return true;
  std::optional<Operation> Op = Operation::of(E);
  if (Op)
    return isIntact(Op->Operands[0], W) && isIntact(Op->Operands[1], W);
  if (const auto *Name = dyn_cast<DeclRefExpr>(E);
      Name && !Body.isVisible(Name->getDecl(), Text.offsetOf(SumOperator)))
    return false;
  if (std::optional<LocalPart> P = LocalPart::of(E))
    return Body.isVisible(P->Variable, Text.offsetOf(SumOperator)) &&
           !isOverwritten(*P, W) &&
           llvm::all_of(P->Subscripts,
                        [&](const Expr *Index) { return isIntact(Index, W); });
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  bool ReadsMemory =
      E->isLValue() && !(Name && E->getType().isConstQualified());
  if (isa<CallExpr>(E) || (ReadsMemory && isOverwritten(LocalPart(), W)))
    return false;
  return llvm::all_of(E->children(),
                      [&](const Stmt *Child) { return isIntact(Child, W); });
}

} // namespace fpin

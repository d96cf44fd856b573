// The parts of a flow that pass through the variables of one function.
#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/flows/CudaFlows.h"
#include "matchers/cuda/flows/CudaGuards.h"
#include "clang/AST/TypeLoc.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;

namespace fpin {
namespace {

/// The variable that a `for` starts by declaring or assigning, and its value.
struct Start {
  const ForStmt *Loop = nullptr;
  const VarDecl *Counter = nullptr;
  const Expr *First = nullptr;
};

Start startOf(const Stmt *Loop) {
  const auto *For = dyn_cast<ForStmt>(Loop);
  const Stmt *Init = For ? For->getInit() : nullptr;
  Start Found{For};
  if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(Init)) {
    Found.Counter = dyn_cast<VarDecl>(*Declaration->decl_begin());
    Found.First = Found.Counter ? Found.Counter->getInit() : nullptr;
  } else if (const auto *Set = dyn_cast_or_null<BinaryOperator>(Init);
             Set && Set->getOpcode() == BO_Assign) {
    Found.Counter =
        dyn_cast_or_null<VarDecl>(Set->getLHS()->getReferencedDeclOfCallee());
    Found.First = Set->getRHS();
  }
  return Found.Counter && Found.First && !mentions(Found.First, Found.Counter)
             ? Found
             : Start();
}

/// Whether the counter never comes back to its first value: the loop's bound
/// reads it, and nothing changes it but one step at the end of each pass.
bool movesOneWay(const Start &Of, const Locals &Body) {
  Span Passes{Body.extentOf(Of.Loop->getInit()).End,
              Body.extentOf(Of.Loop).End};
  auto Changes =
      llvm::make_filter_range(Body.Writes, [&](const Locals::Write &W) {
        return W.Target.Variable == Of.Counter && Passes.contains(W.Extent);
      });
  if (!llvm::hasSingleElement(Changes) ||
      !mentions(Of.Loop->getCond(), Of.Counter) ||
      !Body.hiddenWrites(Of.Counter, Passes).empty())
    return false;
  const Stmt *Step = Changes.begin()->Statement, *Whole = Step;
  while (const auto *List = dyn_cast<BinaryOperator>(Body.parentOf(Whole))) {
    if (!List->isCommaOp())
      return false;
    Whole = List;
  }
  const auto *Set = dyn_cast<BinaryOperator>(Step);
  if (Set && Set->getOpcode() == BO_Assign)
    Set = dyn_cast<BinaryOperator>(Set->getRHS()->IgnoreParenImpCasts());
  return Whole == Of.Loop->getInc() &&
         (isa<UnaryOperator>(Step) ||
          (Set && Set->getLHS()->getReferencedDeclOfCallee() == Of.Counter &&
           llvm::is_contained({"+", "-", "*", "/", "<<", ">>"},
                              Set->getOpcodeStr().rtrim('='))));
}

/// How to compare a loop's counter with its first value. nvcc can merge an `==`
/// with a `!=` bound into one switch, and then does not unroll the loop. An
/// order says the same of a counter that moves one way and cannot wrap, unless
/// an unsigned first value makes the comparison unsigned.
const char *firstPassRelation(const Start &Of) {
  const auto *Bound = dyn_cast<BinaryOperator>(Of.Loop->getCond());
  const auto *Step = dyn_cast<UnaryOperator>(Of.Loop->getInc());
  QualType Type = Of.Counter->getType();
  if (!Bound || Bound->getOpcode() != BO_NE || !Step ||
      !Type->isSignedIntegerType() ||
      Of.Counter->getASTContext().isPromotableIntegerType(Type) ||
      !Of.First->IgnoreImpCasts()->getType()->isSignedIntegerType())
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

/// Whether a write through one pointer or reference may change what another
/// leads to.
bool mayAlias(const Locals::Write &W, const LocalPart &Read) {
  const VarDecl *Other = W.Place.Variable;
  return !W.Target.Variable && Other != Read.Variable &&
         !Read.Variable->getType().isRestrictQualified() &&
         !(Other && Other->getType().isRestrictQualified());
}

} // namespace

Expected<const Locals::Write *> FlowFinder::writeSeenBy(const LocalPart &Read) {
  const Stmt *At = Read.Mention;
  StringRef Name = Read.Variable->getName();
  unsigned ReadAt = At ? Body.extentOf(At).Begin : UINT_MAX;
  // At the function's end, its caller has seen to it that no two are one.
  bool AreApart =
      !At || (HasParametersApart && isa<ParmVarDecl>(Read.Variable));
  bool MayBeChanged = false, HasAlias = Body.mayHaveAlias(Read);
  for (const Locals::Write &W : llvm::reverse(Body.Writes)) {
    if (W.Extent.End > ReadAt ||
        (At && areInOppositeBranches(W.Statement, At, Body)))
      continue;
    if (!W.Place.overlaps(Read)) {
      MayBeChanged |=
          HasAlias && mayAlias(W, Read) &&
          !(AreApart && isa_and_present<ParmVarDecl>(W.Place.Variable));
      continue;
    }
    if (MayBeChanged || W.Place.IsIndirect != Read.IsIndirect)
      return refuse(Cause::ProductThroughMemory,
                    "the product comes through memory or a reference");
    std::vector<Guard> Guards =
        At ? branchesAround(W.Statement, Body.extentOf(At), Body)
           : std::vector<Guard>();
    if (!Now.Detours || Guards.empty())
      return &W;
    --Now.Detours;
    std::optional<std::string> Test =
        Guards.size() == 1 && Guards[0].Statement
            ? Guard{Guards[0].Statement, !Guards[0].Holds}.spell(Text)
            : std::nullopt;
    if (!Test || !isStable(Guards[0].Statement->getCond()) ||
        !Body.loopsBetween(W.Statement, ReadAt).empty())
      return refuse(
          Cause::ProductThroughConditional,
          Name + " may hold another value, and no test at the sum can tell");
    if (!llvm::is_contained(Now.Traced.Tests, *Test))
      Now.Traced.Tests.push_back(*Test);
  }
  return nullptr;
}

Error FlowFinder::followVariable(const Expr *E, LocalPart Read) {
  std::string Name = Read.Variable->getNameAsString();
  Flow &Traced = Now.Traced;
  if (Text.isInMacroBody(ReaderToken) || Traced.Copies)
    return refuse(Cause::ProductThroughVariable,
                  "the product comes through " + Name);
  bool IsWhole = Now.Pending.empty();
  llvm::append_range(Read.Path, std::exchange(Now.Pending, {}));
  FPIN_TRY(Last, writeSeenBy(Read));
  if (!Last && isa<ParmVarDecl>(Read.Variable) && E) {
    if (IsWhole)
      Now.Holders.push_back(E);
    return followParameter(Read);
  }
  if (!Last)
    return refuse(Cause::ProductThroughVariable,
                  "the product comes through " + Name + " from outside");

  const auto *Changed = dyn_cast<Expr>(Last->Statement);
  std::optional<Operation> Op = Changed ? Operation::of(Changed) : std::nullopt;
  bool Scales = Op && Op->Compound &&
                (Op->Symbol == '*' || Op->Symbol == '/') &&
                scalarOf(Op->Type) == scalarOf(Op->Operands[0]->getType());
  // A call that is given a pointer may fill any element.
  size_t Shared = Last->Place.Path.size() -
                  (!Op && !Last->Value && Last->Place.IsIndirect &&
                   !Last->Place.Variable->getType()->isReferenceType() &&
                   isa<CallExpr>(Last->Statement));
  Now.Pending =
      ArrayRef(Read.Path).drop_front(std::min(Shared, Read.Path.size())).vec();
  if ((Op && !Last->Value && !Scales) || Shared > Read.Path.size() ||
      llvm::is_contained(Now.Pending, "[]"))
    return refuse(Cause::ProductThroughVariable,
                  "fpin does not see which product " + Name + " holds");
  bool IsOutput = !Op && !Last->Value;
  Locals::Write Whole = *Last;
  if (IsOutput)
    Whole.Statement = Body.statementOf(Last->Statement);
  FPIN_TRY(Step, assignmentOf(Whole, Read));
  Step.Compound = Scales;

  // A copy of a factor can stand beside the product only if that statement
  // runs once before the sum, in a scope that the sum can see.
  const Stmt *Block = Body.parentOf(Body.statementOf(Last->Statement));
  bool Dominates = Step.Place != Assignment::Unbraced && Block &&
                   (E ? Body.extentOf(Block).contains(Body.extentOf(Reader))
                      : Block == Body.Function.getBody());
  auto SameSubscript = [&](const Expr *A, const Expr *B) {
    return Text.textOf(A->getSourceRange(), A->getExprLoc()) ==
               Text.textOf(B->getSourceRange(), B->getExprLoc()) &&
           isIntact(A, *Last);
  };
  ArrayRef<std::string> Written = ArrayRef(Last->Place.Path).take_front(Shared);
  if (!Dominates || (llvm::is_contained(Written, "[]")
                         ? !llvm::equal(Last->Place.Subscripts, Read.Subscripts,
                                        SameSubscript)
                         : Written != ArrayRef(Read.Path).take_front(Shared))) {
    if (Read.IsIndirect)
      return refuse(Cause::ProductThroughMemory,
                    "the product comes through memory or a reference");
    FPIN_TRY(Copies, shadowFor(*Last, Read));
    Traced.Copies = Copies;
  }
  bool IsAtSum = Traced.Through.empty();
  if (IsAtSum)
    Traced.FirstPass = firstPassTest(*Last, Read);
  Traced.Through.push_back(Step);
  Now.LatestWrite = Last;
  if (E && IsWhole)
    passThrough(E);
  // These come first, since a test keeps the sum from moving into a callee.
  Reason Untested = E ? reasonOf(addTests(*Last, Read, IsAtSum)) : Reason();

  SourceLocation Anchor =
      Text.Sources.getFileLoc(Last->Statement->getBeginLoc());
  FPIN_CHECK(IsOutput       ? followOutput(*Last)
             : Op && Scales ? followOperation(Changed, *Op, Anchor)
                            : follow(Last->Value, Anchor));
  return Untested ? refuse(Untested.Kind, Untested.Message) : Error::success();
}

bool FlowFinder::isStable(const Expr *Condition) const {
  return isIntact(Condition,
                  {{}, Condition, nullptr, Body.extentOf(Condition)});
}

unsigned FlowFinder::versionOf(const Expr *Factor,
                               const Locals::Write &W) const {
  // The earliest statement of the block from which on it has had this value.
  const auto *Block =
      dyn_cast_or_null<CompoundStmt>(Body.parentOf(W.Statement));
  if (!Block || mayChangeState(Factor, Text))
    return 0;
  FlowFinder UpToHere(Program, Body, W.Statement, ReaderToken);
  constexpr size_t MaxEarlier = 16;
  ArrayRef<const Stmt *> Earlier(Block->body_begin(),
                                 llvm::find(Block->body(), W.Statement));
  unsigned Version = Body.extentOf(W.Statement).Begin;
  for (const Stmt *Each : llvm::reverse(Earlier.take_back(MaxEarlier))) {
    unsigned Begin = Body.extentOf(Each).Begin;
    if (!UpToHere.isIntact(Factor, {{}, Each, nullptr, {Begin, Begin}}))
      break;
    Version = Begin;
  }
  return Version;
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
    if (!Test || !(Each.Statement->isConstexpr() || isStable(Condition)))
      return Refuse();
    if (!llvm::is_contained(Now.Traced.Tests, *Test))
      Now.Traced.Tests.push_back(*Test);
  }
  for (const Stmt *Loop : loopsThatMustRun(W, Read, Body)) {
    std::optional<std::string> Test = entryTest(Loop, W);
    if (!Test)
      return Refuse();
    if (!Test->empty())
      Now.Traced.Tests.push_back(*Test);
  }
  if (!holdsInFirstPassOnly(W, Read, Body))
    return Error::success();
  if (!IsAtSum || Now.Traced.FirstPass.empty())
    return Refuse();
  Now.Traced.Tests.push_back(Now.Traced.FirstPass);
  return Error::success();
}

std::optional<std::string> FlowFinder::entryTest(const Stmt *Loop,
                                                 const Locals::Write &W) const {
  auto [For, Counter, Initial] = startOf(Loop);
  const auto *Bound =
      Counter ? dyn_cast_or_null<BinaryOperator>(For->getCond()) : nullptr;
  const auto *Name =
      Bound ? dyn_cast<DeclRefExpr>(Bound->getLHS()->IgnoreImpCasts())
            : nullptr;
  if (!Name || Name->getDecl() != Counter || !isIntact(Initial, W) ||
      !isIntact(Bound->getRHS(), W))
    return std::nullopt;
  std::optional<Operand> First = Text.operandOf(Initial, For->getForLoc()),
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
      Text.isInMacroBody(ReaderToken) ||
      Text.fileOf(Start) != Text.fileOf(ReaderToken))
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
  StringRef File = Text.fileOf(ReaderToken)->second;
  if (llvm::Regex("^[ \t]*#[ \t]*(el|endif)", llvm::Regex::Newline)
          .match(
              File.slice(Result->Statement.Begin, Text.offsetOf(ReaderToken))))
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
  if (Read.Mention)
    Result->ReadAt = Text.expandedOffsetOf(Read.Mention->getLocation());

  // In a loop that the variable outlives, earlier mentions see the value too.
  unsigned From = W.Extent.End;
  for (const Stmt *Loop :
       Body.loopsBetween(W.Statement, Text.expandedOffsetOf(V->getLocation())))
    From = Body.extentOf(Loop).Begin;
  for (const DeclRefExpr *Mention : Body.mentionsOf(V))
    if (unsigned At = Text.expandedOffsetOf(Mention->getLocation());
        At >= From && (Mention != W.Place.Mention || !W.Value))
      Result->Readers.push_back(At);
  if (!Read.IsIndirect)
    Result->Removals = removalsFor(W, *Result);
  return *Result;
}

bool FlowFinder::hasHiddenMentions(const VarDecl *V) const {
  const DeclStmt *Declaration = Body.declarationOf(V);
  Span Scope = Body.extentOf(Declaration ? Body.parentOf(Declaration)
                                         : Body.Function.getBody());
  Scope.Begin = Text.expandedOffsetOf(V->getLocation());
  return countWord(Scope.in(Text.fileOf(ReaderToken)->second), V->getName(),
                   Text.Context.getLangOpts()) > Body.mentionsOf(V).size() + 1;
}

std::vector<Span> FlowFinder::removalsFor(const Locals::Write &W,
                                          const Assignment &A) const {
  const VarDecl *V = W.Target.Variable;
  StringRef File = Text.fileOf(ReaderToken)->second;
  const DeclStmt *Declaration = Body.declarationOf(V);
  bool Declares = W.Statement == Declaration;
  size_t Mentions = Body.mentionsOf(V).size();
  if (hasHiddenMentions(V) ||
      (V->getType()->isRecordType() && V->getType().isDestructedType()) ||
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
      !Body.isVisible(V, Text.offsetOf(ReaderToken)))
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
  for (const Stmt *Loop : Body.loopsBetween(Reader, W.Extent.Begin)) {
    Start Of = startOf(Loop);
    auto [For, Counter, Initial] = Of;
    if (!For || !movesOneWay(Of, Body))
      return "";
    // A loop over the elements meets each of them for the first time.
    if (llvm::any_of(Read.Subscripts, [&](const Expr *Index) {
          return mentions(Index, Counter);
        }))
      continue;
    std::optional<Operand> First = Text.operandOf(Initial, For->getForLoc());
    unsigned Entry = Body.extentOf(For).Begin;
    if (!First || !isIntact(Initial, {{}, For, nullptr, {Entry - 1, Entry}}))
      return "";
    std::string Value =
        First->Bare.in(Text.fileOf(For->getForLoc())->second).str();
    Tests.push_back(
        Counter->getNameAsString() + firstPassRelation(Of) +
        (First->Binding >= Operand::Infix ? "(" + Value + ")" : Value));
  }
  return llvm::join(llvm::reverse(Tests), " && ");
}

bool FlowFinder::isOverwritten(const LocalPart &P,
                               const Locals::Write &W) const {
  // A loop around only one of the two can run any of its writes in between.
  Span Between{W.Extent.End, Body.extentOf(Reader).Begin};
  for (const Stmt *Loop : Body.loopsBetween(Reader, W.Extent.Begin))
    Between.End = Body.extentOf(Loop).End;
  for (const Stmt *Loop :
       Body.loopsBetween(W.Statement, Body.extentOf(Reader).Begin))
    Between.Begin = Body.extentOf(Loop).Begin;
  // Another branch of an #if may store anything.
  static const llvm::Regex Branch("^[ \t]*#[ \t]*(if|el)",
                                  llvm::Regex::Newline);
  if (P.Variable ? !Body.hiddenWrites(P.Variable, Between).empty()
                 : Branch.match(Between.in(Text.fileOf(ReaderToken)->second)))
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
      Name && !Body.isVisible(Name->getDecl(), Text.offsetOf(ReaderToken)))
    return false;
  if (std::optional<LocalPart> P = LocalPart::of(E))
    return Body.isVisible(P->Variable, Text.offsetOf(ReaderToken)) &&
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

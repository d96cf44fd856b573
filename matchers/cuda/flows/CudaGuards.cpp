#include "matchers/cuda/flows/CudaGuards.h"

using namespace clang;

namespace fpin {

std::optional<std::string> Guard::spell(const Spelling &Text) const {
  return spellTest(Statement->getCond(), Holds, Statement->getIfLoc(), Text);
}

std::optional<std::string> spellTest(const Expr *Condition, bool Holds,
                                     SourceLocation Anchor,
                                     const Spelling &Text) {
  std::optional<Operand> Test =
      Condition ? Text.operandOf(Condition, Anchor) : std::nullopt;
  if (!Test || Test->HasSideEffects || Text.isInMacroBody(Anchor))
    return std::nullopt;
  StringRef Spelled = Test->Bare.in(Text.fileOf(Anchor)->second);
  const auto *Binary =
      dyn_cast<BinaryOperator>(Condition->IgnoreParenImpCasts());
  bool IsTight = Test->Binding < Operand::Infix ||
                 (Holds && Binary && Binary->isComparisonOp());
  return (Holds ? "" : "!") +
         (IsTight ? Spelled.str() : ("(" + Spelled + ")").str());
}

std::vector<Guard> branchesAround(const Stmt *Inner, Span Outer,
                                  const Locals &Body) {
  std::vector<Guard> Found;
  for (const Stmt *Parent = Body.parentOf(Inner);
       Parent && !Body.extentOf(Parent).contains(Outer);
       Inner = std::exchange(Parent, Body.parentOf(Parent)))
    if (const auto *If = dyn_cast<IfStmt>(Parent);
        If ? Inner == If->getThen() || Inner == If->getElse()
           : isa<SwitchStmt>(Parent))
      Found.push_back({If, If && Inner == If->getThen()});
  return Found;
}

bool areInOppositeBranches(const Stmt *A, const Stmt *B, const Locals &Body) {
  for (const Stmt *Parent = Body.parentOf(A); Parent;
       A = std::exchange(Parent, Body.parentOf(Parent)))
    if (const auto *If = dyn_cast<IfStmt>(Parent);
        If && If->getElse() && A == If->getThen() &&
        Body.extentOf(If->getElse()).contains(Body.extentOf(B)))
      return true;
  return false;
}

/// Whether \p Read could get any value at all if \p W did not run.
static bool hasAlternative(const Locals::Write &W, const LocalPart &Read,
                           const Locals &Body) {
  const VarDecl *V = Read.Variable;
  return isa<ParmVarDecl>(V) ||
         !Body.hiddenWrites(V, {0, Body.extentOf(Read.Mention).Begin})
              .empty() ||
         llvm::any_of(Body.Writes, [&](const Locals::Write &Other) {
           return Other.Extent.End <= W.Extent.Begin &&
                  Other.Place.overlaps(Read) &&
                  (Other.Value || Other.Statement != Body.declarationOf(V));
         });
}

llvm::Expected<std::vector<Guard>> guardsBetween(const Locals::Write &W,
                                                 const LocalPart &Read,
                                                 const Locals &Body,
                                                 const Spelling &Text) {
  StringRef Name = Read.Variable->getName();
  Span ReadAt = Body.extentOf(Read.Mention);
  std::vector<Guard> Guards = branchesAround(W.Statement, ReadAt, Body);
  if (!Guards.empty() && !hasAlternative(W, Read, Body))
    Guards.clear();
  if (!llvm::all_of(Guards, std::mem_fn(&Guard::Statement)))
    return refuse(Cause::ProductThroughConditional,
                  Name + " is a product in only some cases of a switch");

  for (unsigned At :
       Body.hiddenWrites(Read.Variable, {W.Extent.End, ReadAt.Begin})) {
    const IfStmt *If = Body.discarderOf(At);
    if (!If)
      return refuse(Cause::ProductUnderOtherCondition,
                    "a macro that may change " + Name +
                        " in another configuration stands before the sum");
    Span Whole = Body.extentOf(If);
    if (!Whole.contains(ReadAt) && !Whole.contains(W.Extent))
      Guards.push_back({If, At >= Body.extentOf(If->getThen()).End});
  }

  // The sum may stand under the same test already.
  for (const Guard &Known : branchesAround(Read.Mention, W.Extent, Body))
    if (std::optional<std::string> Test =
            Known.Statement ? Known.spell(Text) : std::nullopt)
      llvm::erase_if(
          Guards, [&](const Guard &Each) { return Each.spell(Text) == Test; });
  return Guards;
}

std::vector<const Stmt *> loopsThatMustRun(const Locals::Write &W,
                                           const LocalPart &Read,
                                           const Locals &Body) {
  if (!Read.Subscripts.empty() || !hasAlternative(W, Read, Body))
    return {};
  std::vector<const Stmt *> Loops =
      Body.loopsBetween(W.Statement, Body.extentOf(Read.Mention).Begin);
  llvm::erase_if(Loops, llvm::IsaPred<DoStmt>);
  return Loops;
}

bool holdsInFirstPassOnly(const Locals::Write &W, const LocalPart &Read,
                          const Locals &Body) {
  // A loop over the elements meets each of them for the first time.
  std::vector<const Stmt *> Loops =
      Body.loopsBetween(Read.Mention, W.Extent.Begin);
  return Read.Subscripts.empty() && !Loops.empty() &&
         llvm::any_of(Body.Writes, [&](const Locals::Write &Other) {
           return Other.Place.overlaps(Read) &&
                  Body.extentOf(Loops.back()).contains(Other.Extent);
         });
}

} // namespace fpin

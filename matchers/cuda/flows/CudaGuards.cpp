#include "matchers/cuda/flows/CudaGuards.h"

using namespace clang;

namespace fpin {

std::optional<std::string> Guard::spell(const Spelling &Text) const {
  std::optional<Operand> Test =
      Statement->getCond()
          ? Text.operandOf(Statement->getCond(), Statement->getIfLoc())
          : std::nullopt;
  if (!Test || Test->HasSideEffects ||
      Text.isInMacroBody(Statement->getIfLoc()))
    return std::nullopt;
  StringRef Spelled = Test->Bare.in(Text.fileOf(Statement->getIfLoc())->second);
  const auto *Binary =
      dyn_cast<BinaryOperator>(Statement->getCond()->IgnoreParenImpCasts());
  bool IsTight = Test->Binding < Operand::Infix ||
                 (Holds && Binary && Binary->isComparisonOp());
  return (Holds ? "" : "!") +
         (IsTight ? Spelled.str() : ("(" + Spelled + ")").str());
}

/// The `if`s around \p Inner that are not around \p Outer. A `switch` is one
/// without a statement.
static std::vector<Guard> branchesAround(const Stmt *Inner, Span Outer,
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

/// Whether \p Read could get any value at all if \p W did not run.
static bool hasAlternative(const Locals::Write &W, const LocalPart &Read,
                           const Locals &Body) {
  const VarDecl *V = Read.Variable;
  return isa<ParmVarDecl>(V) ||
         !Body.hiddenWrites(V, {0, Body.extentOf(Read.Mention).Begin})
              .empty() ||
         llvm::any_of(Body.Writes, [&](const Locals::Write &Other) {
           return Other.Extent.End <= W.Extent.Begin &&
                  Other.Target.overlaps(Read) &&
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
           return Other.Target.overlaps(Read) &&
                  Body.extentOf(Loops.back()).contains(Other.Extent);
         });
}

} // namespace fpin

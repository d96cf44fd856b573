#include "matchers/cuda/flows/CudaAggregates.h"
#include "matchers/cuda/ast/CudaVariation.h"

using namespace clang;

namespace fpin {

static const FieldDecl *fieldFor(StringRef Step, QualType Whole) {
  const RecordDecl *Record = Whole->getAsRecordDecl();
  if (!Record || Record->isUnion())
    return nullptr;
  for (const FieldDecl *Field : Record->fields())
    if (Field->getName() == Step.drop_front())
      return Field;
  return nullptr;
}

static const Expr *elementOf(const InitListExpr &List, Steps &Path) {
  unsigned Index = 0;
  const auto *Class = List.getType()->getAsCXXRecordDecl();
  if (const FieldDecl *Field = fieldFor(Path[0], List.getType()))
    Index = Field->getFieldIndex() + (Class ? Class->getNumBases() : 0);
  else if (StringRef(Path[0]).trim("[]").getAsInteger(10, Index))
    return nullptr;
  Path.erase(Path.begin());
  return Index < List.getNumInits() ? List.getInit(Index) : nullptr;
}

/// What \p Constructor stores in the part, if all that it does is to store.
static const Expr *storedBy(const CXXConstructorDecl &Constructor,
                            Steps &Path) {
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Constructor.getBody());
  if (!Block)
    return nullptr;
  const Expr *Value = nullptr;
  size_t Taken = 1;
  for (const CXXCtorInitializer *Each : Constructor.inits())
    if (Each->isAnyMemberInitializer() &&
        Each->getAnyMember()->getName() == StringRef(Path[0]).drop_front())
      Value = Each->getInit();
  for (const Stmt *Each : Block->body()) {
    const auto *E = dyn_cast<Expr>(Each);
    std::optional<Operation> Op =
        E ? Operation::of(E->IgnoreImplicit()) : std::nullopt;
    std::optional<Steps> Target =
        Op && Op->Symbol == '=' ? stepsFromThis(Op->Operands[0]) : std::nullopt;
    if (!Op || !Target || llvm::is_contained(*Target, "[]") ||
        hasSideEffects(Op->Operands[1]))
      return nullptr;
    if (ArrayRef(Path).take_front(Target->size()) == ArrayRef(*Target)) {
      Value = Op->Operands[1];
      Taken = Target->size();
    }
  }
  Path.erase(Path.begin(), Path.begin() + static_cast<ptrdiff_t>(Taken));
  while (Value && !Path.empty() && isa<InitListExpr>(Value))
    Value = elementOf(*cast<InitListExpr>(Value), Path);
  return Value;
}

static const Expr *argumentOf(const CXXConstructExpr &Made, Steps &Path,
                              const Spelling &Text) {
  const FunctionDecl *Defined = nullptr;
  const FieldDecl *Field = fieldFor(Path[0], Made.getType());
  SourceLocation Anchor = Made.getBeginLoc();
  if (!Made.getConstructor()->hasBody(Defined) ||
      hasOtherBodies(*Defined, Anchor, Text))
    return nullptr;
  const Expr *Value = storedBy(*cast<CXXConstructorDecl>(Defined), Path);
  std::optional<LocalPart> Source =
      Value ? LocalPart::reachedBy(withoutWrappers(Value)) : std::nullopt;
  const auto *Parameter =
      Source ? dyn_cast<ParmVarDecl>(Source->Variable) : nullptr;
  // A parameter of a fixed type would convert what a varying member does not.
  if (!Source || !Parameter ||
      withoutWrappers(Value) != withoutWrappers(Value)->IgnoreParenImpCasts() ||
      Parameter->getType()->isPointerType() ||
      (Field &&
       mayVary(Field, Anchor, Text) != mayVary(Parameter, Anchor, Text)))
    return nullptr;
  Path.insert(Path.begin(), Source->Path.begin(), Source->Path.end());
  return Made.getArg(Parameter->getFunctionScopeIndex());
}

const Expr *operandThatFills(const Expr *E, Steps &Path, const Spelling &Text) {
  assert(!Path.empty() && "a part is asked for");
  Steps Rest = Path;
  const Expr *Found = nullptr;
  if (const auto *List = dyn_cast<InitListExpr>(E)) {
    Found = elementOf(*List, Rest);
  } else if (const auto *Made = dyn_cast<CXXConstructExpr>(E)) {
    Found = argumentOf(*Made, Rest, Text);
  } else if (const auto *Call = dyn_cast<CallExpr>(E)) {
    // The toolkit's make_float2 and its kin, which take the lanes in order.
    const FunctionDecl *Callee = Call->getDirectCallee();
    const FieldDecl *Field = fieldFor(Rest[0], E->getType());
    if (!Callee || !Field || !Callee->getIdentifier() ||
        !Callee->getName().starts_with("make_") ||
        !Text.Sources.isInSystemHeader(Callee->getLocation()) ||
        Call->getNumArgs() != Field->getParent()->getNumFields())
      return nullptr;
    Found = Call->getArg(Field->getFieldIndex());
    Rest.erase(Rest.begin());
  }
  if (Found)
    Path = std::move(Rest);
  return Found;
}

} // namespace fpin

#include "matchers/cuda/ast/CudaLocals.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "support/Tokens.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace fpin {

std::optional<LocalPart> LocalPart::of(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
    const auto *V = dyn_cast<VarDecl>(Name->getDecl());
    if (!V || !V->hasLocalStorage() || V->getType()->isReferenceType() ||
        V->hasAttr<CUDASharedAttr>())
      return std::nullopt;
    return LocalPart{Name, V, "", {}};
  }
  const Expr *Base = nullptr, *Index = nullptr;
  std::string Step = "[]";
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E)) {
    if (Element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType())
      Base = Element->getBase();
    Index = Element->getIdx();
  } else if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(E)) {
    if (Call->getOperator() == OO_Subscript && Call->getNumArgs() == 2) {
      Base = Call->getArg(0);
      Index = Call->getArg(1);
    }
  } else if (const auto *Member = dyn_cast<MemberExpr>(E);
             Member && !Member->isArrow()) {
    Base = Member->getBase();
    Step = "." + Member->getMemberNameInfo().getAsString();
  }
  std::optional<LocalPart> Whole = Base ? of(Base) : std::nullopt;
  if (!Whole)
    return std::nullopt;
  Whole->Path += Step;
  if (Index)
    Whole->Subscripts.push_back(Index);
  return Whole;
}

bool LocalPart::overlaps(const LocalPart &Other) const {
  if (Variable != Other.Variable || !(StringRef(Path).starts_with(Other.Path) ||
                                      StringRef(Other.Path).starts_with(Path)))
    return false;
  return llvm::none_of(llvm::zip(Subscripts, Other.Subscripts), [](auto Pair) {
    const auto *A =
        dyn_cast<IntegerLiteral>(std::get<0>(Pair)->IgnoreParenImpCasts());
    const auto *B =
        dyn_cast<IntegerLiteral>(std::get<1>(Pair)->IgnoreParenImpCasts());
    return A && B && !llvm::APInt::isSameValue(A->getValue(), B->getValue());
  });
}

Locals::Locals(const FunctionDecl &Function, const Spelling &Text)
    : Function(Function), Text(Text), Parents(Function.getBody()) {
  index(Function.getBody());
  indexHiddenWrites();
}

/// Judges the name at \p At by its neighbours, of which it has two on each
/// side.
static bool mayBeWritten(const StringRef *At) {
  auto IsOperator = [](StringRef Token) {
    return StringRef("+-*/%<>?!").contains(Token[0]) || Token == "==";
  };
  if (At[-1] == "." || At[-1] == "->" || At[-2] == "decltype")
    return false;
  if (At[1] == "=" || (IsOperator(At[1]) && (At[2] == "=" || At[2] == At[1])) ||
      (IsOperator(At[-1]) && At[-2] == At[-1]))
    return true;
  return !IsOperator(At[-1]) && !IsOperator(At[1]) && At[-1] != "=" &&
         At[-1] != "[" && At[-1] != "return";
}

void Locals::indexHiddenWrites() {
  const Stmt *Block = Function.getBody();
  const FileTexts::value_type *File =
      Text.fileOf(Text.Sources.getFileLoc(Block->getBeginLoc()));
  if (!File)
    return;
  std::vector<StringRef> Tokens = tokensOf(extentOf(Block).in(File->second));
  for (size_t I = 2; I + 2 < Tokens.size(); ++I)
    if (unsigned Offset = Tokens[I].data() - File->second.data();
        isNameCharacter(Tokens[I][0]) && !Named.contains(Offset) &&
        mayBeWritten(&Tokens[I]))
      Hidden[Tokens[I]].push_back(Offset);
}

std::vector<unsigned> Locals::hiddenWrites(const VarDecl *V,
                                           Span Within) const {
  std::vector<unsigned> Found = Hidden.lookup(V->getName());
  llvm::erase_if(Found,
                 [&](unsigned At) { return !Within.contains({At, At + 1}); });
  return Found;
}

const IfStmt *Locals::discarderOf(unsigned Offset) const {
  for (auto [Branch, If] : Discarded)
    if (Branch.contains({Offset, Offset + 1}))
      return If;
  return nullptr;
}

Span Locals::extentOf(const Stmt *S) const {
  return {Text.expandedOffsetOf(S->getBeginLoc()),
          Text.expandedOffsetOf(S->getEndLoc()) + 1};
}

void Locals::index(const Stmt *S) {
  if (!S)
    return;
  for (const Stmt *Child : S->children())
    index(Child);
  auto Record = [&](const Expr *Target, const Expr *Value) {
    Writes.push_back(
        {LocalPart::of(Target).value_or(LocalPart()), S, Value, extentOf(S)});
  };
  const auto *E = dyn_cast<Expr>(S);
  std::optional<Operation> Op = E ? Operation::of(E) : std::nullopt;
  if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declaration->decls()) {
      const auto *V = dyn_cast<VarDecl>(D);
      if (!V)
        continue;
      Declarations[V] = Declaration;
      Named.insert(Text.expandedOffsetOf(V->getLocation()));
      if (V->getInit() && V->getType()->isReferenceType() &&
          !V->getType().getNonReferenceType().isConstQualified())
        Record(V->getInit(), nullptr);
      Writes.push_back({{nullptr, V, "", {}},
                        S,
                        V->getInit(),
                        {Text.expandedOffsetOf(V->getLocation()),
                         Text.expandedOffsetOf(V->getEndLoc()) + 1}});
    }
    llvm::stable_sort(Writes, [](const Write &A, const Write &B) {
      return A.Extent.End < B.Extent.End;
    });
  } else if (const auto *If = dyn_cast<IfStmt>(S)) {
    if (std::optional<const Stmt *> Taken =
            If->getNondiscardedCase(Text.Context))
      if (const Stmt *Left =
              *Taken == If->getThen() ? If->getElse() : If->getThen())
        Discarded.emplace_back(extentOf(Left), If);
  } else if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    Named.insert(Text.expandedOffsetOf(Name->getLocation()));
    if (const auto *V = dyn_cast<VarDecl>(Name->getDecl()))
      Mentions[V].push_back(Name);
  } else if (Op && (Op->Compound || Op->Symbol == '=')) {
    Record(Op->Operands[0], Op->Compound ? nullptr : Op->Operands[1]);
  } else if (const auto *Binary = dyn_cast<BinaryOperator>(S)) {
    if (Binary->isAssignmentOp())
      Record(Binary->getLHS(), nullptr);
  } else if (const auto *Unary = dyn_cast<UnaryOperator>(S)) {
    if (Unary->isIncrementDecrementOp() || Unary->getOpcode() == UO_AddrOf)
      Record(Unary->getSubExpr(), nullptr);
  } else if (const auto *Call = dyn_cast<CallExpr>(S); Call && !Op) {
    if (Call->getType()->isVoidType() || hasSideEffects(Call))
      Record(Call, nullptr);
    for (const Expr *Argument : Call->arguments())
      if (!Call->isLValue() && !Argument->getType().isConstQualified() &&
          (Argument->isLValue() ||
           Argument->IgnoreImpCasts()->getType()->isArrayType()))
        Record(Argument, nullptr);
      else if (const Expr *Written = asWritten(Argument);
               Written->isLValue() && !Written->getType().isConstQualified() &&
               !Written->getType()->isIntegralOrEnumerationType() &&
               mayCallAnother(*Call, Text))
        Record(Written, nullptr);
  }
}

const Stmt *Locals::statementOf(const Stmt *S) const {
  for (const Stmt *Parent = parentOf(S);
       isa_and_present<Expr, DeclStmt, ReturnStmt>(Parent);
       Parent = parentOf(S))
    S = Parent;
  return S;
}

std::vector<const Stmt *> Locals::loopsBetween(const Stmt *Inner,
                                               unsigned Outer) const {
  std::vector<const Stmt *> Loops;
  for (const Stmt *S = Inner; S && !extentOf(S).contains({Outer, Outer + 1});
       S = parentOf(S))
    if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S))
      Loops.push_back(S);
  return Loops;
}

bool Locals::isVisible(const ValueDecl *D, unsigned Offset) const {
  auto InScope = [&](const VarDecl *V) {
    const Stmt *Scope = parentOf(Declarations.lookup(V));
    return Scope && Text.expandedOffsetOf(V->getLocation()) < Offset &&
           Offset < extentOf(Scope).End;
  };
  const auto *Own = dyn_cast<VarDecl>(D);
  bool IsLocal = Declarations.contains(Own);
  unsigned Declared = IsLocal ? Text.expandedOffsetOf(D->getLocation()) : 0;
  return (!IsLocal || InScope(Own)) &&
         llvm::none_of(Declarations.keys(), [&](const VarDecl *Other) {
           return Other != D && Other->getDeclName() == D->getDeclName() &&
                  Text.expandedOffsetOf(Other->getLocation()) > Declared &&
                  InScope(Other);
         });
}

ArrayRef<const DeclRefExpr *> Locals::mentionsOf(const VarDecl *V) const {
  auto It = Mentions.find(V);
  return It == Mentions.end() ? ArrayRef<const DeclRefExpr *>()
                              : ArrayRef(It->second);
}

} // namespace fpin

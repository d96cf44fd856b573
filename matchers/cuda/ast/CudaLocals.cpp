#include "matchers/cuda/ast/CudaLocals.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "support/Tokens.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace fpin {

static std::string stepFor(const Expr *Index) {
  const auto *Number = dyn_cast<IntegerLiteral>(Index->IgnoreParenImpCasts());
  return Number ? "[" + llvm::utostr(Number->getValue().getLimitedValue()) + "]"
                : "[]";
}

/// An anonymous union or struct is no step.
static void addStep(const MemberExpr &Member, Steps &Path) {
  if (const IdentifierInfo *Name = Member.getMemberDecl()->getIdentifier())
    Path.push_back(("." + Name->getName()).str());
}

std::optional<Steps> stepsFromThis(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (isa<CXXThisExpr>(E))
    return Steps();
  std::optional<Steps> Path;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E)) {
    if (Element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType())
      Path = stepsFromThis(Element->getBase());
    if (Path)
      Path->push_back(stepFor(Element->getIdx()));
  } else if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    Path = stepsFromThis(Member->getBase());
    if (!Path || (Member->isArrow() && !Path->empty()))
      return std::nullopt;
    addStep(*Member, *Path);
  }
  return Path;
}

/// The part that a method such as `x()` or `operator[]` returns.
static std::optional<Steps> partReturnedBy(const FunctionDecl *Method) {
  const Expr *Returned = Method ? onlyReturnOf(*Method) : nullptr;
  return Returned && ASTContext::hasSameUnqualifiedType(
                         Returned->IgnoreParenImpCasts()->getType(),
                         Method->getReturnType().getNonReferenceType())
             ? stepsFromThis(asWritten(Returned))
             : std::nullopt;
}

/// What the pointer or array \p Base leads to.
static std::optional<LocalPart> pointeeOf(const Expr *Base, std::string Step) {
  std::optional<LocalPart> Whole = LocalPart::reachedBy(Base);
  if (Whole && !Base->IgnoreParenImpCasts()->getType()->isArrayType()) {
    if (Whole->IsIndirect || !Whole->Path.empty())
      return std::nullopt;
    Whole->IsIndirect = true;
  }
  if (Whole)
    Whole->Path.push_back(std::move(Step));
  return Whole;
}

std::optional<LocalPart> LocalPart::reachedBy(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  std::optional<LocalPart> Whole;
  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
    const auto *V = dyn_cast<VarDecl>(Name->getDecl());
    if (!V || !V->hasLocalStorage() || V->hasAttr<CUDASharedAttr>())
      return std::nullopt;
    // A reference that keeps a temporary alive is its only name.
    bool OwnsValue = !isa<ParmVarDecl>(V) && V->getInit() &&
                     asWritten(V->getInit())->isPRValue();
    return LocalPart{
        Name, V, {}, {}, V->getType()->isReferenceType() && !OwnsValue};
  }
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E)) {
    Whole = pointeeOf(Element->getBase(), stepFor(Element->getIdx()));
    if (Whole)
      Whole->Subscripts.push_back(Element->getIdx());
  } else if (const auto *Unary = dyn_cast<UnaryOperator>(E)) {
    if (Unary->getOpcode() == UO_Deref)
      return pointeeOf(Unary->getSubExpr(), "[0]");
  } else if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    Whole = Member->isArrow() ? pointeeOf(Member->getBase(), "[0]")
                              : reachedBy(Member->getBase());
    if (Whole)
      addStep(*Member, Whole->Path);
  } else if (const auto *Index = dyn_cast<CXXOperatorCallExpr>(E)) {
    if (Index->getOperator() == OO_Subscript && Index->getNumArgs() == 2)
      Whole = reachedBy(Index->getArg(0));
    if (!Whole)
      return std::nullopt;
    if (std::optional<Steps> Part = partReturnedBy(Index->getDirectCallee());
        Part && !Part->empty() && Part->back() == "[]")
      llvm::append_range(Whole->Path, llvm::drop_end(*Part));
    Whole->Path.push_back(stepFor(Index->getArg(1)));
    Whole->Subscripts.push_back(Index->getArg(1));
  } else if (const auto *Getter = dyn_cast<CXXMemberCallExpr>(E)) {
    std::optional<Steps> Part = partReturnedBy(Getter->getMethodDecl());
    const Expr *Object = Getter->getImplicitObjectArgument();
    if (Part && !Getter->getNumArgs() && !llvm::is_contained(*Part, "[]") &&
        !Object->getType()->isPointerType())
      Whole = reachedBy(Object);
    if (Whole)
      llvm::append_range(Whole->Path, *Part);
  }
  return Whole;
}

std::optional<LocalPart> LocalPart::of(const Expr *E) {
  std::optional<LocalPart> Found = reachedBy(E);
  return Found && Found->IsIndirect ? std::nullopt : Found;
}

bool LocalPart::overlaps(const LocalPart &Other) const {
  return Variable == Other.Variable &&
         llvm::all_of(llvm::zip(Path, Other.Path), [](auto Pair) {
           auto [A, B] = Pair;
           return A == B || A == "[]" || B == "[]";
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
  for (size_t I = 2; I + 2 < Tokens.size(); ++I) {
    unsigned Offset = Tokens[I].data() - File->second.data();
    if (!isNameCharacter(Tokens[I][0]) || Named.contains(Offset))
      continue;
    if (mayBeWritten(&Tokens[I]))
      Hidden[Tokens[I]].push_back(Offset);
    if (llvm::is_contained({"&", "=", "{", "?", ":"}, Tokens[I - 1]))
      HandedOut.insert(Tokens[I]);
  }
}

/// Whether \p Name is a place that a macro with several definitions chose.
static bool isChosenByMacro(const DeclRefExpr &Name, const Locals &Body,
                            const Spelling &Text) {
  const auto *Read = dyn_cast_or_null<ImplicitCastExpr>(Body.parentOf(&Name));
  if (!LocalPart::reachedBy(&Name) ||
      (Read && Read->getCastKind() == CK_LValueToRValue))
    return false;
  for (SourceLocation At = Name.getLocation(); At.isMacroID();
       At = Text.Sources.getImmediateMacroCallerLoc(At))
    if (Text.Sources.isMacroBodyExpansion(At) &&
        Text.definitionsOf(Lexer::getImmediateMacroName(
                               At, Text.Sources, Text.Context.getLangOpts()))
                .Count != 1)
      return true;
  return false;
}

/// Whether a variable comes to point or refer to the place that \p E names.
static bool isKept(const Expr *E, const Locals &Body) {
  QualType Place =
      E->isGLValue() ? E->getType() : E->getType()->getPointeeType();
  if (Place.isNull() || Place.isConstQualified())
    return false;
  const Stmt *Parent = Body.parentOf(E);
  if (const auto *Binary = dyn_cast_or_null<BinaryOperator>(Parent);
      Binary && Binary->isAssignmentOp())
    return Binary->getRHS() == E;
  if (const auto *Read = dyn_cast_or_null<ImplicitCastExpr>(Parent);
      Read && Read->getCastKind() == CK_LValueToRValue)
    return false;
  return isa_and_present<DeclStmt, InitListExpr>(Parent) ||
         (isa_and_present<Expr>(Parent) &&
          !isa<CallExpr, CXXConstructExpr, LambdaExpr>(Parent) &&
          isKept(cast<Expr>(Parent), Body));
}

bool Locals::mayHaveAlias(const LocalPart &Part) const {
  return Part.IsIndirect || mayEscapeUnseen(Part.Variable) ||
         llvm::any_of(mentionsOf(Part.Variable), [&](const Expr *Mention) {
           return isKept(Mention, *this);
         });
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
    Writes.push_back({LocalPart::of(Target).value_or(LocalPart()), S, Value,
                      extentOf(S),
                      LocalPart::reachedBy(Target).value_or(LocalPart())});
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
      Writes.push_back({{nullptr, V},
                        S,
                        V->getInit(),
                        {Text.expandedOffsetOf(V->getLocation()),
                         Text.expandedOffsetOf(V->getEndLoc()) + 1},
                        {nullptr, V}});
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
    HasPlaceInMacro |= isChosenByMacro(*Name, *this, Text);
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
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(Call);
        Member && Member->getMethodDecl() &&
        !Member->getMethodDecl()->isConst() &&
        !partReturnedBy(Member->getMethodDecl()))
      Record(Member->getImplicitObjectArgument(), nullptr);
    for (const Expr *Argument : Call->arguments())
      if (!Call->isLValue() && !Argument->getType().isConstQualified() &&
          (Argument->isLValue() ||
           Argument->IgnoreImpCasts()->getType()->isArrayType()))
        Record(Argument, nullptr);
      else if (std::optional<LocalPart> Reached =
                   Argument->getType()->isPointerType() &&
                           !Argument->getType()
                                ->getPointeeType()
                                .isConstQualified()
                       ? pointeeOf(Argument, "[]")
                       : std::nullopt)
        Writes.push_back({{}, S, nullptr, extentOf(S), *Reached});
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

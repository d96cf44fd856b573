#include "matchers/cuda/HostCode.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace fpin {
namespace {

template <typename T>
ArrayRef<T> entriesAt(const llvm::DenseMap<const Decl *, std::vector<T>> &Map,
                      const Decl &Key) {
  auto It = Map.find(Key.getCanonicalDecl());
  return It == Map.end() ? ArrayRef<T>() : ArrayRef<T>(It->second);
}

/// cudaLaunchKernel, cudaGraphAddKernelNode and their kin.
bool launchesThroughRuntime(const FunctionDecl &Callee) {
  StringRef Name = Callee.getIdentifier() ? Callee.getName() : "";
  return Name.starts_with("cu") && Name.contains("Kernel") &&
         (Name.contains("Launch") ||
          (Name.contains("KernelNode") && !Name.contains("Get")));
}

bool isHostLoop(const Stmt *S) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S);
}

/// Whether the value of \p E can serve to change what it came from.
bool givesAccess(const Expr &E) {
  QualType Type = E.getType();
  return Type->isPointerType() && !E.isLValue()
             ? !Type->getPointeeType().isConstQualified()
             : E.isGLValue() && !Type.isConstQualified();
}

/// A library's method whose result is used, such as a vector's `size`, changes
/// nothing of its \p Object by itself.
bool isAccessor(const CallExpr &Call, const Expr *Object, const Stmt *User) {
  return !Call.getType()->isVoidType() &&
         isa_and_present<Expr, DeclStmt>(User) && !isa<FullExpr>(User) &&
         isa_and_present<CXXMethodDecl>(Call.getDirectCallee()) &&
         (isa<CXXOperatorCallExpr>(Call)
              ? Call.getArg(0) == Object
              : !llvm::is_contained(Call.arguments(), Object));
}

bool leavesItsBlock(const Stmt *S) {
  if (const auto *Case = dyn_cast<SwitchCase>(S))
    return leavesItsBlock(Case->getSubStmt());
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return !Block->body_empty() && leavesItsBlock(Block->body_back());
  return isa<BreakStmt, ContinueStmt, ReturnStmt>(S);
}

/// A program that has met an error of the runtime has no result to keep.
bool checksAStatus(const Stmt *S) {
  const auto *Value = dyn_cast_or_null<Expr>(S);
  const EnumDecl *Enum = Value ? Value->getType()->getAsEnumDecl() : nullptr;
  return Enum ? Enum->getName().starts_with("cudaError")
              : Value && llvm::any_of(Value->children(), checksAStatus);
}

/// The labels from which control gets to \p Part.
void addCases(const CompoundStmt &Body, const Stmt *Part,
              std::vector<HostCode::Guard> &Into) {
  size_t Start = Into.size();
  for (const Stmt *Each : Body.body()) {
    for (const auto *Label = dyn_cast<SwitchCase>(Each); Label;
         Label = dyn_cast<SwitchCase>(Label->getSubStmt()))
      if (const auto *Case = dyn_cast<CaseStmt>(Label))
        Into.push_back({HostCode::Guard::Case, Case->getLHS()});
    if (Each == Part)
      return;
    if (leavesItsBlock(Each))
      Into.resize(Start);
  }
}

} // namespace

bool isDim3(QualType Type) {
  const CXXRecordDecl *Record = Type->getAsCXXRecordDecl();
  return Record && Record->getName() == "dim3" &&
         Record->getDeclContext()->getRedeclContext()->isTranslationUnit();
}

const Expr *essenceOf(const Expr *E) {
  auto IsWide = [](QualType Type) {
    const auto *Plain = Type->getAs<BuiltinType>();
    return Plain &&
           llvm::is_contained({BuiltinType::Int, BuiltinType::UInt,
                               BuiltinType::Long, BuiltinType::ULong,
                               BuiltinType::LongLong, BuiltinType::ULongLong},
                              Plain->getKind());
  };
  for (const Expr *Last = nullptr; E != Last;) {
    Last = E;
    E = E->IgnoreParens();
    if (const auto *Cast = dyn_cast<CastExpr>(E)) {
      if (!Cast->getType()->isArithmeticType() || IsWide(Cast->getType())
              ? Cast->getCastKind() != CK_FloatingToIntegral
              : llvm::is_contained({CK_LValueToRValue, CK_NoOp},
                                   Cast->getCastKind()))
        E = Cast->getSubExpr();
    } else if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E)) {
      E = Default->getExpr();
    } else if (const auto *Initial = dyn_cast<CXXDefaultInitExpr>(E)) {
      E = Initial->getExpr();
    } else if (const auto *Made = dyn_cast<CXXConstructExpr>(E)) {
      if (Made->getConstructor()->isCopyOrMoveConstructor())
        E = Made->getArg(0);
    } else if (const auto *List = dyn_cast<InitListExpr>(E)) {
      if (List->getNumInits() == 1 && List->getType()->isScalarType())
        E = List->getInit(0);
    } else if (isa<FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr,
                   SubstNonTypeTemplateParmExpr>(E)) {
      E = cast<Expr>(*E->child_begin());
    }
  }
  return E;
}

HostCode::HostCode(const Spelling &Text) : Text(Text) {
  addDeclaration(*Text.Context.getTranslationUnitDecl());
  for (auto [Use, Variable] : Uses) {
    addUse(*Use, *Variable);
    if (!isPlainUse(*Use, *Variable))
      Lost.insert(Variable->getCanonicalDecl());
  }
}

void HostCode::addDeclaration(const Decl &D) {
  if (!isa<TranslationUnitDecl>(D) &&
      !Text.fileOf(Text.Sources.getExpansionLoc(D.getLocation())))
    return;
  if (const FunctionDecl *Kernel = D.getAsFunction();
      Kernel && Kernel->hasAttr<CUDAGlobalAttr>())
    KernelNames.insert(Kernel->getNameAsString());
  if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
    addFunction(*Function, nullptr);
  } else if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
    Globals.push_back(Variable);
  } else if (const auto *Template = dyn_cast<FunctionTemplateDecl>(&D)) {
    for (const FunctionDecl *Each : Template->specializations())
      addFunction(*Each, nullptr);
  } else if (const auto *Class = dyn_cast<ClassTemplateDecl>(&D)) {
    for (const Decl *Each : Class->specializations())
      addDeclaration(*Each);
  } else if (const auto *Friend = dyn_cast<FriendDecl>(&D)) {
    if (Friend->getFriendDecl() && Friend->getFriendDecl()->getAsFunction())
      addDeclaration(*Friend->getFriendDecl());
  } else if (const auto *Scope = dyn_cast<DeclContext>(&D)) {
    for (const Decl *Each : Scope->noload_decls())
      addDeclaration(*Each);
  }
}

void HostCode::addFunction(const FunctionDecl &Declared, const Stmt *Parent) {
  const FunctionDecl *F = nullptr;
  if (!Declared.getBody(F) || F->isDependentContext() ||
      !mayRunOnHost(*F, Text) ||
      !Returns.try_emplace(F->getCanonicalDecl()).second)
    return;
  Functions.push_back(F);
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F))
    for (const CXXCtorInitializer *Each : Constructor->inits()) {
      addStatement(Each->getInit(), Parent, *F);
      if (const FieldDecl *Member = Each->getAnyMember())
        Initialisers[Member->getCanonicalDecl()].push_back(Each->getInit());
    }
  addStatement(F->getBody(), Parent, *F);
}

void HostCode::addStatement(const Stmt *S, const Stmt *Parent,
                            const FunctionDecl &F) {
  if (!S)
    return;
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
    for (const LambdaCapture &Each : Lambda->captures())
      if (Lambda->isInitCapture(&Each))
        addStatement(cast<VarDecl>(Each.getCapturedVar())->getInit(), S, F);
    if (const FunctionTemplateDecl *Generic =
            Lambda->getDependentCallOperator())
      for (const FunctionDecl *Each : Generic->specializations())
        addFunction(*Each, S);
    else
      addFunction(*Lambda->getCallOperator(), S);
  } else {
    for (const Stmt *Child : S->children())
      addStatement(Child, S, F);
  }
  Places[S] = {Parent, &F, ++Count};
  if (isa<ReturnStmt, BreakStmt, ContinueStmt>(S))
    Jumps[F.getCanonicalDecl()].push_back(S);
  else if (isa<LabelStmt, CXXTryStmt>(S))
    Unstructured.insert(&F);

  if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    if (isa<VarDecl, BindingDecl>(Name->getDecl()))
      Uses.emplace_back(Name, Name->getDecl());
  } else if (const auto *Member = dyn_cast<MemberExpr>(S)) {
    if (isa<FieldDecl, VarDecl>(Member->getMemberDecl()))
      Uses.emplace_back(Member, Member->getMemberDecl());
  } else if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    for (const Decl *Each : Declaration->decls()) {
      Declarations[Each] = S;
      if (isa<CXXRecordDecl>(Each))
        addDeclaration(*Each);
    }
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    Returns[F.getCanonicalDecl()].push_back(Return);
  } else if (const auto *Made = dyn_cast<CXXConstructExpr>(S)) {
    Calls[Made->getConstructor()->getCanonicalDecl()].push_back(
        {Made, &F, {Made->getArgs(), Made->getNumArgs()}});
  } else if (const auto *Made = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Made->getDirectCallee();
    Call Found{Made, &F, {Made->getArgs(), Made->getNumArgs()}};
    if (isa<CXXOperatorCallExpr>(Made) &&
        isa_and_present<CXXMethodDecl>(Callee))
      Found.Arguments = Found.Arguments.drop_front();
    if (isa<CUDAKernelCallExpr>(Made) ||
        (Callee && launchesThroughRuntime(*Callee) &&
         Text.Sources.isInSystemHeader(Callee->getLocation())))
      Launches.push_back(Found);
    else if (Callee)
      Calls[Callee->getCanonicalDecl()].push_back(Found);
  }
}

/// Climbs from the mention for as long as it could still lead to a write.
void HostCode::addUse(const Expr &Use, const ValueDecl &Variable) {
  const ValueDecl *Member = nullptr;
  auto Add = [&](const Expr *At, const Expr *Value = nullptr) {
    Writes[Variable.getCanonicalDecl()].push_back({At, Value, Member});
  };
  // What a pointer leads to is data, unless the host itself stores there.
  bool IsPointee = false;
  for (const Expr *Part = &Use;
       givesAccess(*Part) || isa<InitListExpr>(Part);) {
    const Stmt *Parent = parentOf(Part);
    if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(Parent))
      for (const Decl *Each : Declaration->decls())
        if (const auto *Alias = dyn_cast<VarDecl>(Each);
            Alias && Alias->getInit() == Part && !IsPointee)
          Aliases[Variable.getCanonicalDecl()].push_back(Alias);
    const auto *Whole = dyn_cast_or_null<Expr>(Parent);
    if (!Whole || isa<CUDAKernelCallExpr, UnaryExprOrTypeTraitExpr>(Whole))
      return;
    if (const auto *Op = dyn_cast<BinaryOperator>(Whole);
        Op && Op->isAssignmentOp()) {
      bool IsPlain = Op->getOpcode() == BO_Assign && Part == &Use;
      if (Op->getLHS() == Part)
        Add(Op, IsPlain ? Op->getRHS() : nullptr);
      return;
    }
    if (const auto *Op = dyn_cast<UnaryOperator>(Whole);
        Op && Op->isIncrementDecrementOp())
      return Add(Op);
    if (const auto *Cast = dyn_cast<CastExpr>(Whole))
      IsPointee |= Cast->getCastKind() == CK_LValueToRValue;
    if (const auto *Access = dyn_cast<MemberExpr>(Whole)) {
      if (isa<CXXMethodDecl>(Access->getMemberDecl()))
        Whole = dyn_cast_or_null<Expr>(parentOf(Access));
      else if (Part == &Use)
        Member = Access->getMemberDecl();
    }
    if (const auto *Op = dyn_cast_or_null<CXXOperatorCallExpr>(Whole);
        Op && Op->getOperator() == OO_Equal && Op->getArg(0) == &Use)
      return Add(Op, Op->getArg(1));
    if (const auto *Made = dyn_cast_or_null<CallExpr>(Whole)) {
      const FunctionDecl *Callee = Made->getDirectCallee();
      bool IsOwn = Callee && definitionOf(*Callee);
      if (Callee && !IsOwn && launchesThroughRuntime(*Callee))
        return;
      if (IsOwn || !isAccessor(*Made, Part, parentOf(Made))) {
        if (!IsPointee || (IsOwn && Part->getType()->getPointeeCXXRecordDecl()))
          Add(Made);
        return;
      }
      IsPointee |= !Made->isLValue();
    }
    if (!Whole || isa<CXXConstructExpr>(Whole))
      return;
    Part = Whole;
  }
}

/// The step of a loop's own counter does not count.
bool HostCode::isRepeated(const Stmt *Write, const Decl &Variable) const {
  const Stmt *Declaration = Declarations.lookup(&Variable);
  for (const Stmt *S = Write; S; S = parentOf(S))
    if (const auto *For = dyn_cast<ForStmt>(S);
        For && Declaration && For->getInit() == Declaration)
      return !encloses(For->getInc(), Write);
    else if (isHostLoop(S))
      return !encloses(S, Declaration) || parentOf(Declaration) == S;
  return false;
}

/// A read, an assignment or an allocation.
bool HostCode::isPlainUse(const Expr &Use, const Decl &Variable) const {
  const Expr *Part = &Use;
  const Stmt *Parent = parentOf(Part);
  auto Climb = [&] {
    Part = cast<Expr>(Parent);
    Parent = parentOf(Part);
  };
  while (isa_and_present<ParenExpr, ImplicitCastExpr, MemberExpr>(Parent) &&
         Part->isGLValue())
    Climb();
  if (!Part->isGLValue() || Part->getType().isConstQualified())
    return !Part->hasPlaceholderType();
  const auto *Name = dyn_cast<DeclRefExpr>(&Use);
  if (!Name || Name->refersToEnclosingVariableOrCapture() ||
      isRepeated(Part, Variable))
    return isa_and_present<UnaryExprOrTypeTraitExpr>(Parent);
  if (const auto *Op = dyn_cast_or_null<BinaryOperator>(Parent))
    return Op->isAssignmentOp() && Op->getLHS() == Part;
  if (const auto *Op = dyn_cast_or_null<CXXOperatorCallExpr>(Parent))
    return Op->getOperator() == OO_Equal && Op->getArg(0) == &Use;
  const auto *Op = dyn_cast_or_null<UnaryOperator>(Parent);
  if (!Op || Op->isIncrementDecrementOp())
    return Op || isa_and_present<UnaryExprOrTypeTraitExpr>(Parent);
  Climb();
  while (isa_and_present<ParenExpr, CastExpr>(Parent))
    Climb();
  const auto *Made = dyn_cast_or_null<CallExpr>(Parent);
  const FunctionDecl *Callee = Made ? Made->getDirectCallee() : nullptr;
  return Callee && Use.getType()->isPointerType() &&
         Callee->getNameAsString().starts_with("cudaMalloc");
}

bool HostCode::isFollowed(const ValueDecl &Variable) const {
  const auto *Plain = dyn_cast<VarDecl>(&Variable);
  QualType Type = Variable.getType();
  return Plain && (Type->isScalarType() || isDim3(Type)) &&
         (Plain->hasLocalStorage() ||
          (Type.isConstQualified() && !Plain->isStaticLocal())) &&
         !Lost.contains(Variable.getCanonicalDecl());
}

bool HostCode::encloses(const Stmt *Outer, const Stmt *Inner) const {
  while (Inner && Inner != Outer)
    Inner = parentOf(Inner);
  return Inner;
}

bool HostCode::alwaysPrecedes(const Stmt *First, const Stmt *Then) const {
  const Stmt *Block = parentOf(First);
  if (isa_and_present<FullExpr>(Block))
    Block = parentOf(Block);
  return isa_and_present<CompoundStmt>(Block) &&
         !isa_and_present<SwitchStmt>(parentOf(Block)) && encloses(Block, Then);
}

bool HostCode::shareALoop(const Stmt *A, const Stmt *B,
                          const Decl &Variable) const {
  const Stmt *Declaration = Declarations.lookup(&Variable);
  for (; A; A = parentOf(A))
    if (isHostLoop(A) && encloses(A, B) &&
        (!encloses(A, Declaration) || parentOf(Declaration) == A))
      return true;
  return false;
}

HostCode::Reaching HostCode::reaching(const Expr *Read,
                                      const ValueDecl &Variable,
                                      const ValueDecl *Member) const {
  const auto *Local = dyn_cast<VarDecl>(&Variable);
  Place Here = Places.lookup(Read);
  bool IsOrdered = Local && Local->hasLocalStorage() && Here.Function &&
                   Local->getParentFunctionOrMethod() == Here.Function;
  std::vector<Write> All = entriesAt(Writes, Variable).vec();
  for (const Decl *Alias : entriesAt(Aliases, Variable))
    for (const Write &Each : entriesAt(Writes, *Alias))
      All.push_back({Each.At});
  llvm::stable_sort(All, [&](const Write &A, const Write &B) {
    return Places.lookup(A.At).Order < Places.lookup(B.At).Order;
  });

  Reaching Found;
  for (const Write &Each : All) {
    Place There = Places.lookup(Each.At);
    if (Member && Each.Member && Each.Member != Member)
      continue;
    if (IsOrdered && There.Function == Here.Function) {
      if (There.Order > Here.Order && !shareALoop(Each.At, Read, Variable))
        continue;
      if (There.Order < Here.Order && Each.Value &&
          alwaysPrecedes(Each.At, Read)) {
        Found.FromStart = false;
        // A lambda's writes happen when it is called.
        llvm::erase_if(Found.Writes, [&](const Write &Earlier) {
          return Places.lookup(Earlier.At).Function == Here.Function;
        });
      }
    }
    Found.Writes.push_back(Each);
  }
  return Found;
}

const Expr *HostCode::soleValueOf(const Expr *E) const {
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  if (!Variable)
    return nullptr;
  Reaching Found = reaching(E, *Variable);
  if (!Found.FromStart)
    return Found.Writes.size() == 1 ? Found.Writes[0].Value : nullptr;
  return Found.Writes.empty() && !isa<ParmVarDecl>(Variable)
             ? Variable->getAnyInitializer()
             : nullptr;
}

const Expr *HostCode::componentOf(const Expr *E, unsigned Index) const {
  constexpr unsigned MaxCopies = 16;
  for (unsigned Copies = 0; E && Copies < MaxCopies; ++Copies) {
    E = essenceOf(E);
    if (const auto *Made = dyn_cast<CXXConstructExpr>(E))
      return Made->getNumArgs() == 3 && Index < 3 ? Made->getArg(Index)
                                                  : nullptr;
    E = soleValueOf(E);
  }
  return nullptr;
}

std::vector<HostCode::Guard> HostCode::guardsOf(const Stmt *S) const {
  std::vector<Guard> Found;
  auto Add = [&](Guard::KindType Kind, const Expr *Test) {
    if (Test && Test != S)
      Found.push_back({Kind, Test});
  };
  for (const Stmt *Parent = parentOf(S); Parent;
       S = Parent, Parent = parentOf(S)) {
    if (const auto *If = dyn_cast<IfStmt>(Parent)) {
      if (S == If->getThen() || S == If->getElse())
        Add(S == If->getThen() ? Guard::Holds : Guard::Fails, If->getCond());
    } else if (const auto *Choice = dyn_cast<ConditionalOperator>(Parent)) {
      Add(S == Choice->getTrueExpr() ? Guard::Holds : Guard::Fails,
          Choice->getCond());
    } else if (const auto *Op = dyn_cast<BinaryOperator>(Parent)) {
      if (Op->isLogicalOp())
        Add(Op->getOpcode() == BO_LAnd ? Guard::Holds : Guard::Fails,
            Op->getLHS());
    } else if (const auto *Switch = dyn_cast<SwitchStmt>(Parent)) {
      Add(Guard::Selects, Switch->getCond());
    } else if (const auto *Block = dyn_cast<CompoundStmt>(Parent)) {
      if (isa_and_present<SwitchStmt>(parentOf(Block)))
        addCases(*Block, S, Found);
    } else if (isHostLoop(Parent)) {
      for (const Stmt *Part : Parent->children())
        if (const auto *Test = dyn_cast_or_null<Expr>(Part);
            Test && Test->getType()->isBooleanType() &&
            !isa<IntegerLiteral>(Test->IgnoreImpCasts()))
          Add(Guard::Repeats, Test);
    }
  }
  return Found;
}

bool HostCode::leadsPast(const Stmt *Jump, const Stmt *S) const {
  bool IsInLoop = false;
  for (const Stmt *Left = parentOf(Jump); Left; Left = parentOf(Left)) {
    IsInLoop |= isHostLoop(Left) && encloses(Left, S);
    if (isa<ReturnStmt>(Jump) ||
        !(isHostLoop(Left) || (isa<SwitchStmt>(Left) && isa<BreakStmt>(Jump))))
      continue;
    if (!encloses(Left, S))
      return false;
    break;
  }
  return !encloses(Jump, S) &&
         (IsInLoop || Places.lookup(Jump).Order < Places.lookup(S).Order);
}

std::vector<HostCode::Guard> HostCode::conditionOf(const Stmt *S) const {
  const std::vector<Guard> Around = guardsOf(S);
  std::vector<Guard> Found = Around;
  const FunctionDecl *F = Places.lookup(S).Function;
  for (const Stmt *Jump : F ? entriesAt(Jumps, *F) : ArrayRef<const Stmt *>()) {
    if (!leadsPast(Jump, S))
      continue;
    std::vector<Guard> Own = guardsOf(Jump);
    llvm::erase_if(Own, [&](const Guard &Each) {
      return llvm::any_of(Around, [&](const Guard &Shared) {
        return Shared.Test == Each.Test && Shared.Kind == Each.Kind;
      });
    });
    // One that ends another case of the same switch leads past nothing.
    if (!Own.empty() && (Own.back().Kind == Guard::Case ||
                         llvm::any_of(Own, [](const Guard &Each) {
                           return checksAStatus(Each.Test);
                         })))
      continue;
    if (Own.size() == 1 && Own[0].Kind <= Guard::Fails &&
        isa<ReturnStmt>(Jump)) {
      Found.push_back(
          {Own[0].Kind == Guard::Holds ? Guard::Fails : Guard::Holds,
           Own[0].Test});
      continue;
    }
    for (const Guard &Each : Own)
      Found.push_back({Each.Kind, Each.Test, /*IsOfJump=*/true});
    Found.push_back({isa<ContinueStmt>(Jump) ? Guard::Repeats : Guard::Fails,
                     nullptr, /*IsOfJump=*/true});
  }
  return Found;
}

const FunctionDecl *HostCode::definitionOf(const FunctionDecl &F) const {
  return Returns.contains(F.getCanonicalDecl()) ? F.getDefinition() : nullptr;
}

ArrayRef<HostCode::Call> HostCode::callsOf(const FunctionDecl &F) const {
  return entriesAt(Calls, F);
}

ArrayRef<const ReturnStmt *> HostCode::returnsOf(const FunctionDecl &F) const {
  return entriesAt(Returns, F);
}

ArrayRef<const Expr *> HostCode::initialisersOf(const ValueDecl &Member) const {
  return entriesAt(Initialisers, Member);
}

} // namespace fpin

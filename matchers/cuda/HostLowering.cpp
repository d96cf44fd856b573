#include "matchers/cuda/HostLowering.h"
#include "matchers/cuda/HostMeaning.h"
#include "matchers/cuda/HostNumbers.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace fpin {
namespace {

class HostLowerer {
public:
  HostLowerer(const HostCode &Code, const FunctionDecl &F)
      : Code(Code), Context(Code.Text.Context), F(F) {}

  HostFunction run(bool IsDamaged, bool IsWholeProgram) {
    Out.Name = fullNameOf(F);
    Out.Where = placeOf(F.getBeginLoc());
    Out.LastLine = placeOf(F.getEndLoc()).Line;
    Out.Parameters = F.getNumParams();
    for (const ParmVarDecl *Each : F.parameters()) {
      declare(*Each);
      // Another file may call it with anything.
      if (IsWholeProgram || !F.isExternallyVisible())
        Out.Variables.back().Passed = valuesOf(*Each);
    }
    IsDamaged ? add({.Kind = HostNode::Unreadable,
                     .Name = "code that Clang cannot read",
                     .Where = Out.Where})
              : of(F.getBody());
    return std::move(Out);
  }

private:
  using Parts = std::vector<unsigned>;

  Position placeOf(SourceLocation Where) const {
    return Code.Text.positionOf(Code.Text.Sources.getExpansionLoc(Where));
  }

  std::vector<double> valuesOf(const ParmVarDecl &Parameter) const {
    std::vector<double> Values;
    for (const HostCode::Call &Each : Code.callsOf(F)) {
      HostNumbers Numbers(Code);
      Numbers.FollowsCallers = true;
      unsigned At = Parameter.getFunctionScopeIndex();
      std::optional<double> Value = At < Each.Arguments.size()
                                        ? Numbers.of(Each.Arguments[At])
                                        : std::nullopt;
      if (!Value)
        return {};
      Values.push_back(*Value);
    }
    return Values;
  }

  HostType typeOf(QualType Type) const {
    if (Type.isNull() || Type->isIncompleteType() || Type->containsErrors())
      return {};
    if (isDim3(Type))
      return {HostType::Dim3};
    if (Type->isIntegralOrEnumerationType() && Context.getIntWidth(Type) <= 64)
      return {HostType::Integer, Context.getIntWidth(Type),
              Type->isSignedIntegerOrEnumerationType()};
    if (Type->isSpecificBuiltinType(BuiltinType::Float) ||
        Type->isSpecificBuiltinType(BuiltinType::Double))
      return {HostType::Float,
              static_cast<unsigned>(Context.getTypeSize(Type))};
    if (Type->isNullPtrType())
      return {HostType::Pointer, 64};
    if (!Type->isPointerType() || Type->isFunctionPointerType())
      return {};
    QualType Pointee = Type->getPointeeType();
    const RecordDecl *Record = Pointee->getAsRecordDecl();
    if (Pointee->isIncompleteType() || (Record && Record->isInvalidDecl()))
      return {HostType::Pointer, 64, false, 1, "f32"};
    return {HostType::Pointer, 64, false,
            static_cast<uint64_t>(
                Context.getTypeSizeInChars(Pointee).getQuantity()),
            elementOf(Pointee, Context)};
  }

  unsigned declare(const VarDecl &Variable) {
    QualType Type = Variable.getType();
    // A constant reference is taken for a copy.
    if (Type->isReferenceType() && isa<ParmVarDecl>(Variable) &&
        Type.getNonReferenceType().isConstQualified())
      Type = Type.getNonReferenceType();
    Out.Variables.push_back(
        {Variable.getNameAsString(), typeOf(Type), Variable.isStaticLocal()});
    return Slots[&Variable] = Out.Variables.size() - 1;
  }

  unsigned add(HostNode Node) {
    Out.Nodes.push_back(std::move(Node));
    return Out.Nodes.size() - 1;
  }
  unsigned add(HostNode::KindType Kind, const Stmt &For, Parts Own = {},
               StringRef Name = "", uint64_t Bits = 0) {
    const auto *E = dyn_cast<Expr>(&For);
    return add({Kind, E ? typeOf(E->getType()) : HostType(), Name.str(), Bits,
                0, std::move(Own), placeOf(For.getBeginLoc())});
  }
  unsigned number(uint64_t Bits) {
    return add({HostNode::Number, {HostType::Integer, 32, true}, "", Bits});
  }
  unsigned converted(unsigned Part, QualType To) {
    return add(
        {.Kind = HostNode::Operator, .Type = typeOf(To), .Parts = {Part}});
  }

  /// A variable of this function, or a component of one.
  std::optional<unsigned> variableAt(const Expr *E) {
    E = E->IgnoreParens();
    const auto *Member = dyn_cast<MemberExpr>(E);
    const auto *Field =
        Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
    bool IsComponent = Field && isDim3(Member->getBase()->getType());
    const auto *Name = dyn_cast<DeclRefExpr>(
        IsComponent ? Member->getBase()->IgnoreParens() : E);
    auto Slot = Slots.find(Name ? Name->getDecl() : nullptr);
    if (Slot == Slots.end())
      return std::nullopt;
    unsigned Node = add(HostNode::Variable, *E, {}, "",
                        IsComponent ? Field->getFieldIndex() + 1 : 0);
    Out.Nodes[Node].Index = Slot->second;
    return Node;
  }

  void escape(const Stmt *S) {
    const auto *E = dyn_cast_or_null<Expr>(S);
    if (!E || !E->isGLValue() || E->getType().isConstQualified())
      return;
    if (const auto *Name = dyn_cast<DeclRefExpr>(E);
        Name && Slots.contains(Name->getDecl()))
      Out.Variables[Slots[Name->getDecl()]].Escapes = true;
    for (const Stmt *Child : E->children())
      escape(Child);
  }

  /// Whoever gets these may write to those that are not constant.
  template <typename Range> Parts handedOver(const Range &All) {
    Parts Own;
    for (const Stmt *Each : All) {
      escape(Each);
      Own.push_back(of(Each));
    }
    return Own;
  }

  unsigned ofDeclarations(const DeclStmt &S) {
    Parts Own;
    for (const Decl *Each : S.decls()) {
      const auto *Variable = dyn_cast<VarDecl>(Each);
      if (!Variable)
        continue;
      if (Variable->getType()->isReferenceType())
        escape(Variable->getInit());
      unsigned Value = Variable->hasInit() ? of(Variable->getInit()) : add({});
      unsigned Slot = declare(*Variable);
      unsigned Place = add({.Kind = HostNode::Variable,
                            .Type = Out.Variables[Slot].Type,
                            .Index = Slot});
      Own.push_back(add(HostNode::Assign, S, {Place, Value}));
    }
    return add(HostNode::Sequence, S, Own);
  }

  unsigned ofSwitch(const SwitchStmt &S) {
    Parts Own{of(S.getCond())};
    size_t Labels = 0;
    for (const SwitchCase *Each = S.getSwitchCaseList(); Each;
         Each = Each->getNextSwitchCase())
      ++Labels;
    const auto *Body = dyn_cast<CompoundStmt>(S.getBody());
    if (!Body || S.getInit() || S.getConditionVariable())
      return add(HostNode::Unreadable, S, {}, "this switch");
    for (const Stmt *Each : Body->body()) {
      for (; isa<SwitchCase>(Each);
           Each = cast<SwitchCase>(Each)->getSubStmt(), --Labels) {
        const auto *Case = dyn_cast<CaseStmt>(Each);
        Labels += Case && Case->caseStmtIsGNURange();
        Own.push_back(add(HostNode::Label, *Each,
                          Case ? Parts{of(Case->getLHS())} : Parts()));
      }
      Own.push_back(of(Each));
    }
    return Labels ? add(HostNode::Unreadable, S, {}, "this switch")
                  : add(HostNode::Switch, S, Own);
  }

  unsigned of(const Stmt *S) {
    if (!S)
      return add({HostNode::Sequence});
    if (const auto *E = dyn_cast<Expr>(S))
      return ofExpression(*E->IgnoreParens());
    if (const auto *Declarations = dyn_cast<DeclStmt>(S))
      return ofDeclarations(*Declarations);
    if (const auto *If = dyn_cast<IfStmt>(S))
      return add(
          HostNode::Sequence, *S,
          {of(If->getInit()), of(If->getConditionVariableDeclStmt()),
           add(HostNode::Choice, *S,
               {of(If->getCond()), of(If->getThen()), of(If->getElse())})});
    if (const auto *For = dyn_cast<ForStmt>(S);
        For && !For->getConditionVariable())
      return add(HostNode::Sequence, *S,
                 {of(For->getInit()),
                  add(HostNode::Loop, *S,
                      {For->getCond() ? of(For->getCond()) : number(1),
                       of(For->getBody()), of(For->getInc())})});
    if (const auto *While = dyn_cast<WhileStmt>(S);
        While && !While->getConditionVariable())
      return add(HostNode::Loop, *S,
                 {of(While->getCond()), of(While->getBody()), number(0)});
    if (const auto *Do = dyn_cast<DoStmt>(S))
      return add(HostNode::Loop, *S,
                 {of(Do->getCond()), of(Do->getBody()), number(0)}, "", 1);
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
      return add(HostNode::Loop, *S,
                 {add(HostNode::Unknown, *S, {of(Range->getRangeStmt())}),
                  of(Range->getBody()), number(0)});
    if (const auto *Switch = dyn_cast<SwitchStmt>(S))
      return ofSwitch(*Switch);
    if (const auto *Return = dyn_cast<ReturnStmt>(S))
      return add(HostNode::Return, *S, {of(Return->getRetValue())});
    if (isa<BreakStmt, ContinueStmt>(S))
      return add(isa<BreakStmt>(S) ? HostNode::Break : HostNode::Continue, *S);
    if (!isa<CompoundStmt, NullStmt, AttributedStmt>(S))
      return add(HostNode::Unreadable, *S, {}, "this statement");
    Parts Own;
    for (const Stmt *Each : S->children())
      Own.push_back(of(Each));
    return add(HostNode::Sequence, *S, Own);
  }

  /// \p Value gives the new one, of the node that reads the old.
  unsigned assignment(const Expr &Whole, const Expr *To,
                      llvm::function_ref<unsigned(unsigned)> Value,
                      bool GivesEarlier = false) {
    std::optional<unsigned> Place = variableAt(To);
    return Place ? add(HostNode::Assign, Whole, {*Place, Value(*Place)}, "",
                       GivesEarlier)
                 : add(HostNode::Unknown, Whole, handedOver(Whole.children()));
  }

  unsigned ofOperator(const BinaryOperator &Op) {
    const Expr *Left = Op.getLHS(), *Right = Op.getRHS();
    if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&Op))
      return assignment(Op, Left, [&](unsigned Old) {
        QualType Wide = Compound->getComputationResultType();
        return converted(add({.Kind = HostNode::Operator,
                              .Type = typeOf(Wide),
                              .Name = Op.getOpcodeStr().drop_back().str(),
                              .Parts = {converted(Old, Wide), of(Right)},
                              .Where = placeOf(Op.getBeginLoc())}),
                         Left->getType());
      });
    if (Op.isAssignmentOp())
      return assignment(Op, Left, [&](unsigned) { return of(Right); });
    if (Op.isLogicalOp())
      return add(HostNode::Choice, Op,
                 Op.getOpcode() == BO_LAnd
                     ? Parts{of(Left), of(Right), number(0)}
                     : Parts{of(Left), number(1), of(Right)});
    return add(Op.isCommaOp() ? HostNode::Sequence : HostNode::Operator, Op,
               {of(Left), of(Right)}, Op.getOpcodeStr());
  }

  unsigned ofCall(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    std::string Name = Callee ? Callee->getNameAsString() : "";
    if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(&Call)) {
      const CallExpr *Config = Launch->getConfig();
      if (!Callee || !Config || Config->getNumArgs() < 4)
        return add(HostNode::Unreadable, Call, {},
                   "a launch through a pointer");
      Parts Own{of(Config->getArg(0)), of(Config->getArg(1)),
                of(Config->getArg(2)), of(Config->getArg(3))};
      llvm::append_range(Own, handedOver(Call.arguments()));
      return add(HostNode::Launch, Call, Own, symbolOf(*Callee));
    }
    if (llvm::any_of(Code.Launches, [&](const HostCode::Call &Each) {
          return Each.At == &Call;
        }))
      return add(HostNode::Unreadable, Call, {}, Name);
    if (Name == "operator=" && isa<CXXOperatorCallExpr>(Call) &&
        isDim3(Call.getArg(0)->getType()))
      return assignment(Call, Call.getArg(0),
                        [&](unsigned) { return of(Call.getArg(1)); });
    if (const auto *Address =
            Call.getNumArgs() >= 2
                ? dyn_cast<UnaryOperator>(Call.getArg(0)->IgnoreParenCasts())
                : nullptr;
        Address && Address->getOpcode() == UO_AddrOf)
      if (std::optional<unsigned> Place = variableAt(Address->getSubExpr())) {
        const auto *Attribute =
            dyn_cast<DeclRefExpr>(Call.getArg(1)->IgnoreParenCasts());
        const auto *Asked = llvm::find_if(DeviceSizes, [&](const auto &Each) {
          return Attribute &&
                 Attribute->getDecl()->getNameAsString() == Each.second;
        });
        bool Counts = Asked != std::end(DeviceSizes);
        if (Counts ||
            llvm::is_contained(
                {"cudaMalloc", "cudaMallocManaged", "cudaMallocAsync"}, Name)) {
          unsigned Value =
              add(Counts ? HostNode::Outside : HostNode::Allocate,
                  *Address->getSubExpr(), {of(Call.getArg(1))},
                  Counts ? Asked->first
                         : Out.Variables[Out.Nodes[*Place].Index].Name);
          return add(HostNode::Sequence, Call,
                     {add(HostNode::Assign, Call, {*Place, Value}), number(0)});
        }
      }
    const FunctionDecl *Own = Callee ? Code.definitionOf(*Callee) : nullptr;
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    if (!Callee || (Method && Method->isVirtual() && Own))
      return add(HostNode::Unreadable, Call, {}, "an indirect call");
    ArrayRef<const Expr *> Arguments(Call.getArgs(), Call.getNumArgs());
    bool TakesObject =
        Method && isa<CXXOperatorCallExpr>(Call) && !Arguments.empty();
    Parts Given = handedOver(Arguments.drop_front(TakesObject));
    // The object comes last, where no parameter takes it.
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call);
        Member || TakesObject)
      llvm::append_range(Given, handedOver(std::array{
                                    Member ? Member->getImplicitObjectArgument()
                                           : Arguments[0]}));
    unsigned Node = add(Own ? HostNode::Call : HostNode::Library, Call, Given,
                        Name, Callee->isNoReturn());
    if (Own)
      Out.Nodes[Node].Index =
          llvm::find(Code.Functions, Own) - Code.Functions.begin();
    return Node;
  }

  unsigned ofName(const DeclRefExpr &Name) {
    const auto *Global = dyn_cast<VarDecl>(Name.getDecl());
    if (!Global || !Global->hasGlobalStorage() ||
        typeOf(Name.getType()).Kind == HostType::Other)
      return add(HostNode::Unknown, Name);
    const Expr *Start = Global->getAnyInitializer();
    if (Start && Global->hasConstantInitialization() &&
        Code.reaching(nullptr, *Global).Writes.empty() &&
        (Code.isFollowed(*Global) || Global->getType().isConstQualified() ||
         !Global->isExternallyVisible()))
      return of(Start);
    bool IsGiven =
        Name.getType()->isIntegerType() || Name.getType()->isPointerType();
    return add(IsGiven ? HostNode::Outside : HostNode::Unknown, Name, {},
               Global->getNameAsString(), !Name.getType().isConstQualified());
  }

  unsigned ofExpression(const Expr &E) {
    if (E.containsErrors() || E.isValueDependent())
      return add(HostNode::Unreadable, E, {}, "code that Clang cannot read");
    HostType Type = typeOf(E.getType());
    if (Expr::EvalResult Known;
        (Type.Kind == HostType::Integer || Type.Kind == HostType::Float) &&
        E.EvaluateAsRValue(Known, Context) && !Known.HasSideEffects &&
        (Known.Val.isInt() || Known.Val.isFloat()))
      return add(HostNode::Number, E, {}, "",
                 Known.Val.isInt()
                     ? Known.Val.getInt().extend(64).getZExtValue()
                     : llvm::bit_cast<uint64_t>(
                           Known.Val.getFloat().convertToDouble()));
    if (isa<CXXNullPtrLiteralExpr, GNUNullExpr>(E))
      return add(HostNode::Number, E);
    if (std::optional<unsigned> Place = variableAt(&E))
      return *Place;
    if (const auto *Name = dyn_cast<DeclRefExpr>(&E))
      return ofName(*Name);
    if (const auto *Member = dyn_cast<MemberExpr>(&E);
        Member && isDeviceSize(Member->getMemberDecl()->getNameAsString()))
      return add(HostNode::Outside, E, {}, Member->getMemberDecl()->getName());
    // A tag, such as `std::true_type`, is a byte that nobody reads.
    if (const CXXRecordDecl *Tag = E.getType()->getAsCXXRecordDecl();
        Tag && Tag->hasDefinition() && Tag->isEmpty() && !Tag->isLambda() &&
        !E.HasSideEffects(Context))
      return add({HostNode::Number, {HostType::Integer, 8}});
    if (const auto *Cast = dyn_cast<CastExpr>(&E);
        Cast && Cast->getCastKind() != CK_LValueBitCast) {
      unsigned Part = of(Cast->getSubExpr());
      if (Out.Nodes[Part].Kind == HostNode::Outside &&
          (E.isPRValue() || E.getType().isConstQualified()))
        Out.Nodes[Part].Bits = 0;
      return converted(Part, E.getType());
    }
    if (const auto *Op = dyn_cast<BinaryOperator>(&E))
      return ofOperator(*Op);
    if (const auto *Op = dyn_cast<UnaryOperator>(&E)) {
      if (Op->isIncrementDecrementOp())
        return assignment(
            E, Op->getSubExpr(),
            [&](unsigned Old) {
              return add(HostNode::Operator, E, {Old, number(1)},
                         Op->isIncrementOp() ? "+" : "-");
            },
            Op->isPostfix());
      if (Op->isArithmeticOp() || Op->getOpcode() == UO_Extension)
        return add(HostNode::Operator, E, {of(Op->getSubExpr())},
                   Op->isArithmeticOp()
                       ? UnaryOperator::getOpcodeStr(Op->getOpcode())
                       : "");
      if (const auto *Element =
              dyn_cast<ArraySubscriptExpr>(Op->getSubExpr()->IgnoreParens());
          Element && Op->getOpcode() == UO_AddrOf)
        return add(HostNode::Operator, E,
                   {of(Element->getBase()), of(Element->getIdx())}, "+");
    }
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&E))
      return add(HostNode::Choice, E,
                 {of(Choice->getCond()), of(Choice->getTrueExpr()),
                  of(Choice->getFalseExpr())});
    if (const auto *Call = dyn_cast<CallExpr>(&E))
      return ofCall(*Call);
    if (const auto *Made = dyn_cast<CXXConstructExpr>(&E);
        Made && Type.Kind == HostType::Dim3)
      return Made->getNumArgs() == 1
                 ? of(Made->getArg(0))
                 : add(HostNode::MakeDim3, E, handedOver(Made->arguments()));
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&E))
      return of(Default->getExpr());
    if (const auto *Block = dyn_cast<StmtExpr>(&E))
      return of(Block->getSubStmt());
    if (const auto *Lambda = dyn_cast<LambdaExpr>(&E))
      return add(HostNode::Unknown, E, handedOver(Lambda->capture_inits()));
    if (isa<CXXThrowExpr>(E))
      return add(HostNode::Library, E, {}, "throw", 1);
    const auto *List = dyn_cast<InitListExpr>(&E);
    if (isa<FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(E) ||
        (List && List->getNumInits() == 1 && E.getType()->isScalarType()))
      return of(*E.child_begin());
    return add(HostNode::Unknown, E,
               isa<UnaryExprOrTypeTraitExpr>(E) ? Parts()
                                                : handedOver(E.children()));
  }

  const HostCode &Code;
  const ASTContext &Context;
  const FunctionDecl &F;
  HostFunction Out;
  llvm::DenseMap<const Decl *, unsigned> Slots;
};

} // namespace

HostProgram
lowerHostCode(const HostCode &Code,
              llvm::function_ref<bool(const FunctionDecl &)> IsDamaged) {
  bool HasMain = llvm::any_of(
      Code.Functions, [](const FunctionDecl *F) { return F->isMain(); });
  HostProgram Program;
  for (const FunctionDecl *F : Code.Functions)
    Program.push_back(HostLowerer(Code, *F).run(IsDamaged(*F), HasMain));
  return Program;
}

} // namespace fpin

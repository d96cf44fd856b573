#include "matchers/cuda/flows/CudaLanes.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/TypeLoc.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace fpin {
namespace {

struct Lane {
  std::string Path;
  const FieldDecl *Field;
  QualType Type;
};

/// Of an anonymous union, the first member stands for the others.
bool addLanes(const RecordDecl &Record, std::vector<Lane> &Into) {
  for (const FieldDecl *Field : Record.fields()) {
    std::string Path = ("." + Field->getName()).str();
    const ConstantArrayType *Array =
        Record.getASTContext().getAsConstantArrayType(Field->getType());
    constexpr uint64_t MaxLanes = 4;
    if (Field->isAnonymousStructOrUnion()) {
      if (!addLanes(*Field->getType()->getAsRecordDecl(), Into))
        return false;
    } else if (Array) {
      for (uint64_t At = 0; At < std::min(Array->getZExtSize(), MaxLanes + 1);
           ++At)
        Into.push_back({Path + "[" + llvm::utostr(At) + "]", Field,
                        Array->getElementType()});
    } else {
      Into.push_back({Path, Field, Field->getType()});
    }
    if (Into.size() > MaxLanes)
      return false;
    if (Record.isUnion())
      break;
  }
  return true;
}

std::vector<Lane> lanesIn(QualType Type) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  std::vector<Lane> Lanes;
  if (!Class || !Class->hasDefinition() || Class->getNumBases() ||
      Class->isPolymorphic() || !addLanes(*Class->getDefinition(), Lanes) ||
      Lanes.size() < 2 ||
      !llvm::is_contained({Scalar::Float, Scalar::Double},
                          scalarOf(Lanes[0].Type)) ||
      llvm::any_of(Lanes, [&](const Lane &Each) {
        return !ASTContext::hasSameType(Each.Type, Lanes[0].Type);
      }))
    return {};
  return Lanes;
}

/// Runs straight-line code, and counted loops, on the names of its inputs. An
/// address is the name of an object and the way into it, and a value is a
/// formula. What it does not know makes it fail.
class LaneInterpreter {
public:
  LaneInterpreter(const Spelling &Text, SourceLocation Anchor)
      : Text(Text), Anchor(Anchor) {}

  /// Returns the address of the result.
  std::string call(const FunctionDecl &Callee, ArrayRef<std::string> Arguments,
                   const std::string &This) {
    constexpr size_t MaxCalls = 64;
    const FunctionDecl *F = nullptr;
    if (Callee.isTrivial() && Arguments.size() <= 1) {
      if (!Arguments.empty())
        copy(Arguments[0], This, Callee.getParamDecl(0)->getType());
      return This;
    }
    if (!Callee.hasBody(F) || ++Calls > MaxCalls ||
        F->getNumParams() != Arguments.size() ||
        hasOtherBodies(*F, Anchor, Text))
      return fail();
    Frame Inner{This};
    for (auto [Parameter, Address] : llvm::zip(F->parameters(), Arguments))
      Inner.Variables[Parameter] = Address;
    std::swap(Now, Inner);
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(F))
      for (const CXXCtorInitializer *Each : Constructor->inits())
        if (Each->isWritten())
          initialise(Each->isAnyMemberInitializer()
                         ? This + "." + Each->getAnyMember()->getNameAsString()
                         : This,
                     Each->getInit());
    run(F->getBody());
    std::swap(Now, Inner);
    return Inner.Result;
  }

  std::string valueAt(const std::string &Address) const {
    auto It = Cells.find(Address);
    return It == Cells.end() ? Address : It->second;
  }

  static std::string formula(char Symbol, std::string A, std::string B) {
    if ((Symbol == '+' || Symbol == '*') && B < A)
      std::swap(A, B);
    return "(" + A + Symbol + B + ")";
  }

  bool HasFailed = false;
  /// It met a subscript or a loop's bound that no template's argument decides.
  bool NamesALane = false;

private:
  struct Frame {
    std::string This, Result = {};
    std::map<const Decl *, std::string> Variables = {};
  };

  std::string fail() {
    HasFailed = true;
    return "";
  }

  std::string holding(std::string Value) {
    std::string Address = "#" + llvm::utostr(++Objects);
    if (!Value.empty())
      Cells[Address] = std::move(Value);
    return Address;
  }

  void copy(const std::string &From, const std::string &To, QualType Type) {
    if (Type.getNonReferenceType()->isScalarType())
      Cells[To] = valueAt(From);
    for (const Lane &Each : lanesIn(Type))
      Cells[To + Each.Path] = valueAt(From + Each.Path);
  }

  void initialise(const std::string &Address, const Expr *E) {
    const auto *List = dyn_cast<InitListExpr>(E);
    if (!List || List->isTransparent() || List->getType()->isScalarType())
      return copy(addressOf(E), Address, E->getType());
    const RecordDecl *Record = List->getType()->getAsRecordDecl();
    if (!Record)
      for (auto [At, Each] : llvm::enumerate(List->inits()))
        initialise(Address + "[" + llvm::utostr(At) + "]", Each);
    else
      for (auto [Field, Each] : llvm::zip(Record->fields(), List->inits()))
        initialise(Address + "." + Field->getNameAsString(), Each);
  }

  void run(const Stmt *S) {
    if (HasFailed || !Now.Result.empty() || !S || isa<NullStmt>(S))
      return;
    if (const auto *E = dyn_cast<Expr>(S))
      addressOf(E);
    else if (const auto *Return = dyn_cast<ReturnStmt>(S))
      Now.Result =
          Return->getRetValue() ? addressOf(Return->getRetValue()) : "#";
    else if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      declare(*Declaration);
    else if (const auto *Loop = dyn_cast<ForStmt>(S); Loop && Loop->getCond())
      for (run(Loop->getInit());
           !HasFailed && Now.Result.empty() && valueOf(Loop->getCond()) == "1";
           run(Loop->getInc()))
        run(Loop->getBody());
    else if (isa<CompoundStmt, AttributedStmt>(S))
      for (const Stmt *Child : S->children())
        run(Child);
    else
      fail();
  }

  void declare(const DeclStmt &Declaration) {
    for (const Decl *D : Declaration.decls())
      if (const auto *V = dyn_cast<VarDecl>(D)) {
        Now.Variables[V] = V->getType()->isReferenceType()
                               ? addressOf(V->getInit())
                               : holding("");
        if (V->getInit() && !V->getType()->isReferenceType())
          initialise(Now.Variables[V], V->getInit());
      }
  }

  std::string valueOf(const Expr *E) { return valueAt(addressOf(E)); }

  /// A value that has no place gets one.
  std::string addressOf(const Expr *E) {
    constexpr size_t MaxObjects = 4096;
    E = E->IgnoreParens();
    if (HasFailed || Objects > MaxObjects)
      return fail();
    if (Expr::EvalResult Known; E->getType()->isIntegerType() &&
                                E->isPRValue() &&
                                E->EvaluateAsInt(Known, Text.Context))
      return holding(llvm::toString(Known.Val.getInt(), 10));
    if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
      auto It = Now.Variables.find(Name->getDecl());
      return It == Now.Variables.end() ? fail() : It->second;
    }
    if (isa<CXXThisExpr>(E))
      return Now.This;
    if (const auto *Member = dyn_cast<MemberExpr>(E)) {
      std::string Name = Member->getMemberDecl()->getNameAsString();
      return addressOf(Member->getBase()) + (Name.empty() ? "" : ".") + Name;
    }
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E)) {
      NamesALane |= Element->getIdx()->isEvaluatable(Text.Context);
      return addressOf(Element->getBase()) + "[" + valueOf(Element->getIdx()) +
             "]";
    }
    if (const auto *Cast = dyn_cast<CastExpr>(E))
      return converted(*Cast);
    if (const auto *Unary = dyn_cast<UnaryOperator>(E))
      return operate(*Unary);
    if (const auto *Binary = dyn_cast<BinaryOperator>(E))
      return operate(*Binary);
    if (isa<CallExpr, CXXConstructExpr>(E))
      return invoke(E);
    if (const auto *List = dyn_cast<InitListExpr>(E)) {
      if (List->getNumInits() == 1 &&
          (List->isTransparent() || E->getType()->isScalarType()))
        return addressOf(List->getInit(0));
      std::string Address = holding("");
      initialise(Address, E);
      return Address;
    }
    return isa<FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(E)
               ? addressOf(cast<Expr>(*E->child_begin()))
               : fail();
  }

  std::string converted(const CastExpr &Cast) {
    if (Cast.getCastKind() == CK_LValueToRValue)
      return holding(valueOf(Cast.getSubExpr()));
    return llvm::is_contained({CK_NoOp, CK_ArrayToPointerDecay, CK_IntegralCast,
                               CK_ConstructorConversion},
                              Cast.getCastKind())
               ? addressOf(Cast.getSubExpr())
               : fail();
  }

  std::string operate(const UnaryOperator &Unary) {
    std::string Address = addressOf(Unary.getSubExpr());
    int64_t Count = 0;
    if (Unary.getOpcode() == UO_Deref && isa<CXXThisExpr>(Unary.getSubExpr()))
      return Address;
    if (Unary.getOpcode() == UO_Minus)
      return holding("-" + valueAt(Address));
    if (!Unary.isIncrementOp() || !llvm::to_integer(valueAt(Address), Count))
      return fail();
    std::string Before = holding(valueAt(Address));
    Cells[Address] = llvm::itostr(Count + 1);
    return Unary.isPostfix() ? Before : Address;
  }

  std::string operate(const BinaryOperator &Binary) {
    std::string Right = valueOf(Binary.getRHS()),
                Left = addressOf(Binary.getLHS());
    if (int64_t A = 0, B = 0; Binary.getOpcode() == BO_LT &&
                              llvm::to_integer(valueAt(Left), A) &&
                              llvm::to_integer(Right, B)) {
      NamesALane |=
          !isa<SubstNonTypeTemplateParmExpr>(Binary.getRHS()->IgnoreImpCasts());
      return holding(A < B ? "1" : "0");
    }
    std::optional<Operation> Op = Operation::of(&Binary);
    if (!Op || !ASTContext::hasSameUnqualifiedType(Op->Type, Binary.getType()))
      return fail();
    if (Op->Symbol != '=')
      Right = formula(Op->Symbol, valueAt(Left), Right);
    if (!Binary.isAssignmentOp())
      return holding(Right);
    Cells[Left] = Right;
    return Left;
  }

  std::string invoke(const Expr *E) {
    std::vector<std::string> Arguments;
    auto Pass = [&](auto Given) {
      for (const Expr *Each : Given)
        Arguments.push_back(addressOf(Each));
    };
    if (const auto *Made = dyn_cast<CXXConstructExpr>(E)) {
      Pass(Made->arguments());
      std::string Address = holding("");
      call(*Made->getConstructor(), Arguments, Address);
      return Address;
    }
    const auto *Call = cast<CallExpr>(E);
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (!Callee)
      return fail();
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(Call))
      Arguments.push_back(addressOf(Member->getImplicitObjectArgument()));
    Pass(Call->arguments());
    // The toolkit's bodies are not parsed.
    if (std::vector<Lane> Lanes = lanesIn(E->getType());
        Text.Sources.isInSystemHeader(Callee->getLocation()) &&
        Callee->getNameAsString().starts_with("make_") &&
        Lanes.size() == Arguments.size()) {
      std::string Address = holding("");
      for (auto [Each, From] : llvm::zip(Lanes, Arguments))
        Cells[Address + Each.Path] = valueAt(From);
      return Address;
    }
    return Callee->isCXXInstanceMember() && !Arguments.empty()
               ? call(*Callee, ArrayRef(Arguments).drop_front(), Arguments[0])
               : call(*Callee, Arguments, "");
  }

  const Spelling &Text;
  SourceLocation Anchor;
  Frame Now;
  std::map<std::string, std::string> Cells;
  size_t Objects = 0, Calls = 0;
};

/// The extent of the one array that holds all lanes, if a template gives it.
std::string varyingExtentOf(ArrayRef<Lane> Lanes,
                            const CXXRecordDecl &Written) {
  for (const FieldDecl *Field : Written.fields())
    if (Field->getType()->isDependentSizedArrayType() &&
        Lanes.front().Field == Lanes.back().Field)
      return llvm::formatv("sizeof(result.{0}) / sizeof(result.{0}[0])",
                           Field->getName());
  return "";
}

/// Whether another build may give \p Operand another class, or its class other
/// members.
bool mayHaveOtherLanes(const Expr *Operand, SourceLocation Anchor,
                       const Spelling &Text) {
  Operand = asWritten(Operand)->IgnoreParens();
  const CXXRecordDecl *Class = Operand->getType()->getAsCXXRecordDecl();
  if (!Class)
    return false;
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Operand);
      Call && (Operation::of(Call) || negatedIn(Call)))
    return llvm::any_of(Call->arguments(), [&](const Expr *Each) {
      return mayHaveOtherLanes(Each, Anchor, Text);
    });
  const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Class);
  SmallVector<ClassTemplatePartialSpecializationDecl *> Partial;
  if (Instance)
    Instance->getSpecializedTemplate()->getPartialSpecializations(Partial);
  return mayVary(Operand, Anchor, Text) || !Partial.empty() ||
         Text.Branches.branchesIn(Class->getDefinition()->getSourceRange()) ||
         (Instance &&
          llvm::any_of(
              Instance->getSpecializedTemplate()->specializations(),
              std::mem_fn(
                  &ClassTemplateSpecializationDecl::isExplicitSpecialization)));
}

bool hasVaryingExtent(QualType Type) {
  const CXXRecordDecl *Pattern =
      Type->getAsCXXRecordDecl()->getTemplateInstantiationPattern();
  return Pattern && !varyingExtentOf(lanesIn(Type), *Pattern).empty();
}

} // namespace

std::vector<std::string> lanesOf(QualType Type) {
  std::vector<std::string> Paths;
  for (const Lane &Each : lanesIn(Type))
    Paths.push_back(Each.Path);
  return Paths;
}

bool worksByLane(const Expr *E, const Spelling &Text) {
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  std::optional<Operation> Op = Operation::of(E);
  if (!Callee || (!Op && !negatedIn(E)))
    return false;
  QualType Class = Op ? Op->Type : E->getType();
  std::vector<Lane> Lanes = lanesIn(Class);
  // With a type of its own, a number might be converted in another build.
  const FunctionTemplateDecl *Template = Callee->getPrimaryTemplate();
  if (Lanes.empty() || mayHaveOtherLanes(E, E->getExprLoc(), Text) ||
      (Template && llvm::count_if(*Template->getTemplateParameters(),
                                  llvm::IsaPred<TemplateTypeParmDecl>) > 1))
    return false;
  std::vector<std::string> Inputs{"a", "b"};
  Inputs.resize(Call->getNumArgs());
  std::array<bool, 2> IsNumber{};
  for (auto [At, Argument] : llvm::enumerate(Call->arguments())) {
    IsNumber[At] =
        ASTContext::hasSameUnqualifiedType(Argument->getType(), Lanes[0].Type);
    // A number of another type might choose another overload.
    if (IsNumber[At]
            ? mayVary(Argument, E->getExprLoc(), Text) &&
                  !mayVary(Lanes[0].Field, E->getExprLoc(), Text)
            : !ASTContext::hasSameUnqualifiedType(Argument->getType(), Class))
      return false;
  }
  for (const ParmVarDecl *Each : Callee->parameters())
    if (Each->getType().getNonReferenceType()->isFloatingType() &&
        mayVary(Each, E->getExprLoc(), Text) !=
            mayVary(Lanes[0].Field, E->getExprLoc(), Text))
      return false;

  LaneInterpreter Machine(Text, E->getExprLoc());
  std::string Result =
      Callee->isCXXInstanceMember()
          ? Machine.call(*Callee, ArrayRef(Inputs).drop_front(), "a")
          : Machine.call(*Callee, Inputs, "");
  if (Machine.HasFailed || (Machine.NamesALane && hasVaryingExtent(Class)))
    return false;
  return llvm::all_of(Lanes, [&](const Lane &Each) {
    auto Input = [&](unsigned At) {
      return Inputs[At] + (IsNumber[At] ? "" : Each.Path);
    };
    return Machine.valueAt((Op && Op->Compound ? "a" : Result) + Each.Path) ==
           (Op ? LaneInterpreter::formula(Op->Symbol, Input(0), Input(1))
               : "-" + Input(0));
  });
}

LaneClass laneClassOf(const CXXOperatorCallExpr &Sum,
                      const FunctionDecl &Holder, const Spelling &Text) {
  QualType Type =
      Sum.getArg(0)->getType().getCanonicalType().getUnqualifiedType();
  std::vector<Lane> Lanes = lanesIn(Type);
  const FunctionDecl *Operator = Sum.getDirectCallee()->getDefinition();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl()->getDefinition(),
                      *Pattern = Class->getTemplateInstantiationPattern(),
                      *Written = Pattern ? Pattern : Class;
  SourceLocation Anchor = Sum.getOperatorLoc();
  LaneClass Result{.Identity = Pattern ? Pattern->getQualifiedNameAsString()
                                       : Type.getAsString(),
                   .Lanes = lanesOf(Type),
                   .Extent = varyingExtentOf(Lanes, *Written),
                   .Type = scalarOf(Lanes[0].Type),
                   .RunsOnHost = mayRunOnHost(*Operator, Text)};
  Result.NeedsHelpers =
      Result.RunsOnHost || mayVary(Lanes[0].Field, Anchor, Text);
  if (!Result.Extent.empty())
    Result.Lanes = {("." + Lanes[0].Field->getName()).str()};

  std::string LaneName =
      typeNameOf(*Lanes[0].Field, Lanes[0].Type, Anchor, Text);
  auto Offer = [&](LaneClass::Home::KindType Kind, SourceLocation At,
                   unsigned Past, std::string ClassName, std::string Name) {
    if (At.isFileID() && Text.fileOf(At) && !Name.empty() &&
        !Text.Branches.mayChange(At, Anchor))
      Result.Homes.push_back({Kind, Text.fileOf(At)->first,
                              Text.offsetOf(At) + Past, std::move(ClassName),
                              std::move(Name)});
  };
  bool ArePublic = llvm::all_of(Lanes, [](const Lane &Each) {
    return Each.Field->getAccess() == AS_public;
  });
  const PrintingPolicy &Policy = Text.Context.getPrintingPolicy();
  if (ArePublic && !Pattern &&
      Operator->getLexicalDeclContext()->isFileContext() &&
      !Operator->isTemplateInstantiation() &&
      Text.Sources.isBeforeInTranslationUnit(Operator->getEndLoc(), Anchor))
    Offer(LaneClass::Home::BesideOperator, Operator->getEndLoc(), 1,
          Type.getAsString(Policy), LaneName);
  if (Written->getIdentifier() && !Written->isLocalClass())
    Offer(LaneClass::Home::InClass, Written->getBraceRange().getEnd(), 0,
          Written->getNameAsString(), LaneName);
  // This names one instantiation, so the sum must not serve others.
  if (ArePublic && !Holder.isTemplateInstantiation() &&
      Holder.getLexicalDeclContext()->isFileContext() && !Holder.isExternC() &&
      (Pattern || !mayVary(Lanes[0].Field, Anchor, Text)))
    Offer(LaneClass::Home::BesideSum,
          Text.Sources.getFileLoc(Holder.getBeginLoc()), 0,
          Type.getAsString(Policy),
          Lanes[0].Type.getCanonicalType().getAsString(Policy));
  return Result;
}

} // namespace fpin

#include "matchers/cuda/HostMeaning.h"
#include "matchers/cuda/HostNumbers.h"
#include "support/Cache.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace fpin {
namespace {

std::string combined(ArrayRef<std::string> Parts) {
  return digest({llvm::join(Parts, "\n")});
}

/// Whether its value follows from its parts alone. Whatever is not listed here
/// is in doubt.
bool followsFromParts(const Expr &E, const HostCode &Code) {
  if (const auto *Op = dyn_cast<UnaryOperator>(&E))
    return Op->getOpcode() != UO_Deref;
  if (const auto *Op = dyn_cast<BinaryOperator>(&E))
    return !Op->isPtrMemOp();
  if (const auto *Access = dyn_cast<MemberExpr>(&E))
    return isDim3(Access->getBase()->getType());
  if (E.getStmtClass() == Stmt::CallExprClass) {
    const auto &Call = cast<CallExpr>(E);
    const FunctionDecl *Callee = Call.getDirectCallee();
    // A library's function of numbers, such as `min`, keeps no state.
    return Callee &&
           (Code.definitionOf(*Callee) ||
            (Call.getNumArgs() &&
             Code.Text.Sources.isInSystemHeader(Callee->getLocation()) &&
             llvm::all_of(Call.arguments(), [](const Expr *Each) {
               return Each->getType()->isArithmeticType();
             })));
  }
  return (isa<CXXConstructExpr>(E) && isDim3(E.getType())) ||
         isa<DeclRefExpr, CastExpr, ConditionalOperator, IntegerLiteral,
             FloatingLiteral, CXXBoolLiteralExpr, CXXNullPtrLiteralExpr,
             GNUNullExpr>(E);
}

bool isIntegerSum(const Expr &E) {
  const auto *Op = dyn_cast<BinaryOperator>(&E);
  return Op && Op->isAdditiveOp() && Op->getType()->isIntegerType() &&
         Op->getLHS()->getType()->isIntegerType();
}

} // namespace

bool tellsOfLayout(const Expr &E, const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  auto IsMadeUp = [&](SourceLocation Where) {
    return Where.isMacroID() &&
           Sources.isWrittenInScratchSpace(Sources.getSpellingLoc(Where));
  };
  if (const auto *Text = dyn_cast<StringLiteral>(&E))
    return std::any_of(Text->tokloc_begin(), Text->tokloc_end(), IsMadeUp);
  return isa<SourceLocExpr, PredefinedExpr>(E) ||
         (isa<IntegerLiteral>(E) && IsMadeUp(E.getExprLoc()) &&
          Lexer::getImmediateMacroName(E.getExprLoc(), Sources,
                                       Context.getLangOpts()) == "__LINE__");
}

std::string labelOf(const Expr &E, const ASTContext &Context) {
  if (const auto *Op = dyn_cast<BinaryOperator>(&E))
    return Op->getOpcodeStr().str() +
           (E.getType()->isIntegerType()
                ? std::to_string(Context.getIntWidth(E.getType()))
                : "");
  if (const auto *Op = dyn_cast<UnaryOperator>(&E))
    return "unary " + std::to_string(Op->getOpcode());
  if (isa<CastExpr>(E))
    return fullNameOf(E.getType(), Context);
  if (const auto *Text = dyn_cast<StringLiteral>(&E))
    return '"' + Text->getBytes().str();
  if (const auto *Unresolved = dyn_cast<OverloadExpr>(&E))
    return Unresolved->getName().getAsString();
  if (const auto *Unresolved = dyn_cast<CXXDependentScopeMemberExpr>(&E))
    return Unresolved->getMember().getAsString();
  // Those that are too large for HostNumbers.
  if (Expr::EvalResult Value;
      !E.isValueDependent() && E.EvaluateAsInt(Value, Context))
    return toString(Value.Val.getInt(), 10);
  if (const auto *Number = dyn_cast<FloatingLiteral>(&E))
    return toString(Number->getValue().bitcastToAPInt(), 16, false);
  return isa<CXXConstructExpr>(E) ? "construct" : E.getStmtClassName();
}

std::string fullNameOf(QualType Type, const ASTContext &Context) {
  PrintingPolicy Policy = Context.getPrintingPolicy();
  Policy.AnonymousTagLocations = false;
  return Type.getCanonicalType().getAsString(Policy);
}

std::string fullNameOf(const NamedDecl &D) {
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  PrintingPolicy Policy = D.getASTContext().getPrintingPolicy();
  Policy.AnonymousTagLocations = false;
  D.getNameForDiagnostic(Out, Policy, /*Qualified=*/true);
  return Name;
}

HostStep HostMeaning::stepAt(SourceLocation Where, std::string Meaning) const {
  const FileTexts::value_type *File =
      Where.isValid() ? Code.Text.fileOf(Where) : nullptr;
  if (!File)
    return {std::move(Meaning), {}, ""};
  StringRef Text = File->second;
  return {std::move(Meaning), Code.Text.positionOf(Where),
          lineOf(Text.substr(lineStart(Text, Code.Text.offsetOf(Where))), 1)
              .trim()
              .str()};
}

std::string HostMeaning::noted(SourceLocation Where, std::string Meaning) {
  constexpr size_t MaxSteps = 64;
  if (Steps.size() < MaxSteps)
    if (HostStep Step = stepAt(Where, Meaning); Step.Where)
      Steps.push_back(std::move(Step));
  return Meaning;
}

std::string HostMeaning::once(const void *Key,
                              llvm::function_ref<std::string()> Compute) {
  if (auto [It, IsNew] = Known.try_emplace(Key, "again"); !IsNew)
    return It->second;
  std::string Meaning = Compute();
  return Known[Key] = Meaning;
}

void HostMeaning::doubtUnless(bool IsFollowed, SourceLocation Where) {
  if (!IsFollowed && Doubt.isInvalid())
    Doubt = Where;
}

std::string HostMeaning::of(const Stmt *S) {
  if (!S)
    return "";
  const auto *Whole = dyn_cast<Expr>(S);
  if (!Whole) {
    std::vector<std::string> Parts{S->getStmtClassName()};
    for (const Stmt *Child : S->children())
      Parts.push_back(of(Child));
    return combined(Parts);
  }
  const Expr *E = essenceOf(Whole);
  if (tellsOfLayout(*E, Code.Text.Context))
    return "layout";
  std::optional<double> Number = HostNumbers(Code).of(Whole);
  std::string Meaning;
  // The parts are read even for a constant, for the lines that they lie on.
  if (Number && !IsInConstant && Whole->isEvaluatable(Code.Text.Context)) {
    HostMeaning Inner(Code);
    Inner.IsInConstant = true;
    Inner.Steps = std::move(Steps);
    Inner.ofParts(*E);
    Steps = std::move(Inner.Steps);
  } else {
    Meaning = ofParts(*E);
  }
  if (Number)
    Meaning = llvm::formatv("{0:x}", llvm::bit_cast<uint64_t>(*Number));
  return E->getExprLoc().isMacroID() ? noted(E->getExprLoc(), Meaning)
                                     : Meaning;
}

/// Its constants are added up, so `n + 256 - 1` is `n + 255`.
std::string HostMeaning::ofSum(const Expr &E) {
  unsigned Width = Code.Text.Context.getIntWidth(E.getType());
  std::vector<std::string> Terms;
  int64_t Constant = 0;
  for (llvm::SmallVector<std::pair<const Expr *, int>> Left{{&E, 1}};
       !Left.empty();) {
    auto [Term, Sign] = Left.pop_back_val();
    const auto *Op = dyn_cast<BinaryOperator>(essenceOf(Term));
    if (Op && isIntegerSum(*Op) &&
        Code.Text.Context.getIntWidth(Op->getType()) == Width) {
      Left.emplace_back(Op->getRHS(), Op->getOpcode() == BO_Sub ? -Sign : Sign);
      Left.emplace_back(Op->getLHS(), Sign);
      continue;
    }
    std::string Meaning = of(Term);
    if (std::optional<double> Number = HostNumbers(Code).of(Term))
      Constant += Sign * static_cast<int64_t>(*Number);
    else
      Terms.push_back(std::to_string(Sign) + Meaning);
  }
  llvm::sort(Terms);
  Terms.push_back(llvm::formatv("plus {0} in {1} bits", Constant, Width));
  return combined(Terms);
}

std::string HostMeaning::ofParts(const Expr &E) {
  doubtUnless(followsFromParts(E, Code), E.getExprLoc());
  if (isIntegerSum(E))
    return ofSum(E);
  if (const auto *Name = dyn_cast<DeclRefExpr>(&E))
    return ofName(E, *Name->getDecl());
  if (const auto *Lambda = dyn_cast<LambdaExpr>(&E))
    return ofFunction(*Lambda->getCallOperator());
  if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(&E))
    return of(Opaque->getSourceExpr());
  if (const auto *Access = dyn_cast<MemberExpr>(&E)) {
    const ValueDecl &Member = *Access->getMemberDecl();
    const Expr *Base = essenceOf(Access->getBase());
    const auto *Field = dyn_cast<FieldDecl>(&Member);
    if (!Field || isa<CXXThisExpr>(Base))
      return combined({of(Base), ofName(E, Member)});
    if (const Expr *Part = isDim3(Base->getType())
                               ? Code.componentOf(Base, Field->getFieldIndex())
                               : nullptr) {
      // The variables on the way may be in doubt.
      of(Base);
      return of(Part);
    }
    const auto *Name = dyn_cast<DeclRefExpr>(Base);
    return combined({Name ? ofName(*Name, *Name->getDecl(), &Member) : of(Base),
                     Member.getNameAsString(), ofStart(Member)});
  }
  std::vector<std::string> Parts;
  for (const Stmt *Child : E.children())
    Parts.push_back(of(Child));
  if (const auto *Op = dyn_cast<BinaryOperator>(&E);
      Op && (Op->getOpcode() == BO_Add || Op->getOpcode() == BO_Mul))
    llvm::sort(Parts);
  if (const auto *Made = dyn_cast<CXXConstructExpr>(&E))
    Parts.push_back(ofFunction(*Made->getConstructor()));
  Parts.push_back(labelOf(E, Code.Text.Context));
  return combined(Parts);
}

std::string HostMeaning::ofName(const Expr &Read, const ValueDecl &Named,
                                const ValueDecl *Member) {
  if (const auto *F = dyn_cast<FunctionDecl>(&Named))
    return ofFunction(*F);
  if (const auto *Constant = dyn_cast<EnumConstantDecl>(&Named))
    return noted(Named.getLocation(), toString(Constant->getInitVal(), 10));
  doubtUnless(Code.isFollowed(Named), Read.getExprLoc());
  HostCode::Reaching Found = Code.reaching(&Read, Named, Member);
  if (!Found.FromStart && Found.Writes.size() == 1)
    return ofWrite(Found.Writes[0]);
  std::vector<std::string> Parts;
  if (Found.FromStart)
    Parts.push_back(ofStart(Named));
  for (const HostCode::Write &Each : Found.Writes)
    Parts.push_back(combined({ofWrite(Each), ofGuards(Each.At)}));
  return Parts.size() == 1 ? Parts[0] : combined(Parts);
}

std::string HostMeaning::ofStart(const ValueDecl &Variable) {
  const auto *Parameter = dyn_cast<ParmVarDecl>(&Variable);
  if (Parameter && !llvm::is_contained(Callees, Parameter->getDeclContext()))
    Parameters.insert(Parameter);
  return once(&Variable, [&] {
    std::vector<std::string> Parts;
    if (Parameter) {
      unsigned Nesting = 0;
      for (const DeclContext *Up = Parameter->getDeclContext(); Up;
           Up = Up->getParent())
        Nesting += Up->isFunctionOrMethod();
      Parts = {llvm::formatv("parameter {0} of {1}",
                             Parameter->getFunctionScopeIndex(), Nesting),
               of(Parameter->getInit())};
    } else if (const auto *Binding = dyn_cast<BindingDecl>(&Variable)) {
      Parts = {of(Binding->getBinding())};
    } else if (const auto *Plain = dyn_cast<VarDecl>(&Variable)) {
      const Expr *Initial = Plain->getAnyInitializer();
      Parts = {Initial                   ? of(Initial)
               : Plain->isLocalVarDecl() ? "unset"
                                         : fullNameOf(Variable)};
    } else if (const auto *Field = dyn_cast<FieldDecl>(&Variable)) {
      std::set<std::string> Initial{of(Field->getInClassInitializer())};
      for (const Expr *Each : Code.initialisersOf(*Field))
        Initial.insert(noted(Each->getExprLoc(), of(Each)));
      Parts = {Field->getNameAsString(), llvm::join(Initial, " ")};
    }
    return noted(Code.Text.Sources.getFileLoc(Variable.getLocation()),
                 Parts.size() == 1 ? Parts[0] : combined(Parts));
  });
}

std::string HostMeaning::ofWrite(const HostCode::Write &Write) {
  return once(Write.At, [&] {
    return noted(Code.Text.Sources.getFileLoc(Write.At->getExprLoc()),
                 of(Write.Value ? Write.Value : Write.At));
  });
}

std::string HostMeaning::ofFunction(const FunctionDecl &Named) {
  if (Named.hasAttr<CUDAGlobalAttr>()) {
    Kernels.insert(&Named);
    return fullNameOf(Named);
  }
  const FunctionDecl *F = Code.definitionOf(Named);
  if (!F)
    return fullNameOf(Named);
  doubtUnless(Code.isStructured(*F), F->getLocation());
  return once(F, [&] {
    Callees.push_back(F);
    std::vector<std::string> Parts;
    for (const ReturnStmt *Each : Code.returnsOf(*F))
      if (Each->getRetValue())
        Parts.push_back(
            noted(Code.Text.Sources.getFileLoc(Each->getBeginLoc()),
                  combined({of(Each->getRetValue()), ofGuards(Each)})));
    // It may give its result through a parameter, or leave it in its object.
    std::vector<const ValueDecl *> Results;
    for (const ParmVarDecl *Each : F->parameters())
      if (Each->getType()->isPointerOrReferenceType())
        Results.push_back(Each);
    if (const auto *Method = dyn_cast<CXXMethodDecl>(F);
        Method && !Method->isConst())
      llvm::append_range(Results, Method->getParent()->fields());
    for (const ValueDecl *Each : Results) {
      if (isa<CXXConstructorDecl>(F))
        Parts.push_back(ofStart(*Each));
      for (const HostCode::Write &Made : Code.reaching(nullptr, *Each).Writes)
        if (Code.encloses(F->getBody(), Made.At))
          Parts.push_back(
              combined({ofStart(*Each), ofWrite(Made), ofGuards(Made.At)}));
    }
    Callees.pop_back();
    return combined(Parts);
  });
}

std::string HostMeaning::ofGuards(ArrayRef<HostCode::Guard> Guards) {
  std::vector<std::string> Parts;
  for (const HostCode::Guard &Each : Guards)
    Parts.push_back(llvm::formatv(
        "{0} {1} {2}", static_cast<int>(Each.Kind), Each.IsOfJump,
        !Each.Test ? "" : once(Each.Test, [&] {
          return noted(Code.Text.Sources.getFileLoc(Each.Test->getExprLoc()),
                       of(Each.Test));
        })));
  return Parts.empty() ? "" : combined(Parts);
}

std::string HostMeaning::ofPointer(const Expr *E, unsigned Depth) {
  constexpr unsigned MaxDepth = 16;
  E = essenceOf(E);
  doubtUnless(Depth <= MaxDepth, E->getExprLoc());
  if (Depth > MaxDepth)
    return "";
  if (const auto *Op = dyn_cast<BinaryOperator>(E); Op && Op->isAdditiveOp()) {
    bool IsLeft = Op->getLHS()->getType()->isPointerType();
    return combined({ofPointer(IsLeft ? Op->getLHS() : Op->getRHS(), Depth + 1),
                     Op->getOpcodeStr().str(),
                     of(IsLeft ? Op->getRHS() : Op->getLHS())});
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return combined({of(Choice->getCond()),
                     ofPointer(Choice->getTrueExpr(), Depth + 1),
                     ofPointer(Choice->getFalseExpr(), Depth + 1)});
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, IntegerLiteral>(E))
    return "null";
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  bool IsFollowed = Name && Code.isFollowed(*Name->getDecl());
  if (IsFollowed) {
    if (const Expr *Value = Code.soleValueOf(E))
      return ofPointer(Value, Depth + 1);
    HostCode::Reaching Found = Code.reaching(E, *Name->getDecl());
    if (Found.Writes.empty())
      return ofStart(*Name->getDecl());
    // The only calls that a followed variable can be given to allocate.
    IsFollowed = llvm::all_of(Found.Writes, [](const HostCode::Write &Each) {
      return isa<CallExpr>(Each.At);
    });
  }
  doubtUnless(IsFollowed, E->getExprLoc());
  return "a buffer";
}

} // namespace fpin

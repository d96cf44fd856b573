#include "matchers/cuda/HostMeaning.h"
#include "matchers/cuda/HostNumbers.h"
#include "support/Cache.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace fpin {
namespace {

std::string combined(ArrayRef<std::string> Parts) {
  return digest({llvm::join(Parts, "\n")});
}

/// What tells an expression from another of its class with the same parts.
std::string labelOf(const Expr &E, const ASTContext &Context) {
  if (const auto *Op = dyn_cast<BinaryOperator>(&E))
    return Op->getOpcodeStr().str();
  if (const auto *Op = dyn_cast<UnaryOperator>(&E))
    return "unary " + std::to_string(Op->getOpcode());
  if (isa<CastExpr>(E))
    return E.getType().getCanonicalType().getAsString();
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

} // namespace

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
  // The parts are read even for a constant, for the lines that they lie on.
  std::string Meaning = ofParts(*E);
  if (std::optional<double> Number = HostNumbers(Code).of(Whole))
    Meaning = llvm::formatv("{0:x}", llvm::bit_cast<uint64_t>(*Number));
  return E->getExprLoc().isMacroID() ? noted(E->getExprLoc(), Meaning)
                                     : Meaning;
}

std::string HostMeaning::ofParts(const Expr &E) {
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
                               : nullptr)
      return of(Part);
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
    Parts.push_back(std::to_string(Each.Kind) + once(Each.Test, [&] {
                      return noted(
                          Code.Text.Sources.getFileLoc(Each.Test->getExprLoc()),
                          of(Each.Test));
                    }));
  return Parts.empty() ? "" : combined(Parts);
}

std::string HostMeaning::ofPointer(const Expr *E, unsigned Depth) {
  constexpr unsigned MaxDepth = 16;
  E = essenceOf(E);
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
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E))
    return ofPointer(Call->getImplicitObjectArgument(), Depth + 1);
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return combined({ofPointer(Member->getBase(), Depth + 1),
                     Member->getMemberDecl()->getNameAsString()});
  if (const Expr *Value = Code.soleValueOf(E))
    return ofPointer(Value, Depth + 1);
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  if (Name && isa<ParmVarDecl>(Name->getDecl()))
    return ofStart(*Name->getDecl());
  return isa<CallExpr, CXXConstructExpr>(E) ||
                 (Name && isa<VarDecl>(Name->getDecl()))
             ? "a buffer"
             : of(E);
}

} // namespace fpin

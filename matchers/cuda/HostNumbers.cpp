#include "matchers/cuda/HostNumbers.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cmath>

using namespace clang;

namespace fpin {
namespace {

/// Nothing if it would wrap round, or if a double cannot hold it exactly.
std::optional<double> asValueOf(QualType Type, double Value,
                                const ASTContext &Context) {
  constexpr int ExactBits = 53;
  if (!std::isfinite(Value))
    return std::nullopt;
  if (Type->isBooleanType())
    return Value != 0;
  if (Type->isSpecificBuiltinType(BuiltinType::Float))
    return static_cast<float>(Value);
  if (Type->isSpecificBuiltinType(BuiltinType::Double))
    return Value;
  if (!Type->isIntegralOrEnumerationType())
    return std::nullopt;
  bool IsSigned = Type->isSignedIntegerOrEnumerationType();
  double Limit = std::ldexp(
      1, std::min<int>(Context.getIntWidth(Type) - IsSigned, ExactBits));
  // Adding zero takes the sign from a zero.
  Value = std::trunc(Value) + 0.0;
  return Value < Limit && Value > (IsSigned ? -Limit : -1)
             ? std::optional(Value)
             : std::nullopt;
}

std::optional<double> applied(BinaryOperatorKind Op, double A, double B) {
  constexpr double MaxShift = 63;
  switch (Op) {
  case BO_Add:
    return A + B;
  case BO_Sub:
    return A - B;
  case BO_Mul:
    return A * B;
  case BO_Div:
    return A / B;
  case BO_Rem:
    return std::fmod(A, B);
  case BO_Shl:
  case BO_Shr:
    if (B < 0 || B > MaxShift)
      return std::nullopt;
    return std::floor(std::ldexp(A, static_cast<int>(Op == BO_Shl ? B : -B)));
  case BO_And:
    return static_cast<int64_t>(A) & static_cast<int64_t>(B);
  case BO_LT:
    return A < B;
  case BO_GT:
    return A > B;
  case BO_LE:
    return A <= B;
  case BO_GE:
    return A >= B;
  case BO_EQ:
    return A == B;
  case BO_NE:
    return A != B;
  case BO_LAnd:
    return A != 0 && B != 0;
  case BO_LOr:
    return A != 0 || B != 0;
  default:
    return std::nullopt;
  }
}

} // namespace

std::optional<double> HostNumbers::of(const Expr *E) {
  constexpr unsigned MaxDepth = 100, MaxSteps = 4000;
  Steps = Depth ? Steps + 1 : 0;
  if (!E || Depth > MaxDepth || Steps > MaxSteps || E->isValueDependent() ||
      E->containsErrors() || !E->getType()->isScalarType())
    return std::nullopt;
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  std::optional<double> Value = compute(E->IgnoreParens());
  return Value ? asValueOf(E->getType(), *Value, Code.Text.Context) : Value;
}

std::optional<double> HostNumbers::compute(const Expr *E) {
  if (Expr::EvalResult Known;
      E->EvaluateAsRValue(Known, Code.Text.Context) && !Known.HasSideEffects) {
    if (Known.Val.isInt())
      return Known.Val.getInt().roundToDouble(Known.Val.getInt().isSigned());
    if (Known.Val.isFloat() &&
        !E->getType()->isSpecificBuiltinType(BuiltinType::LongDouble))
      return Known.Val.getFloat().convertToDouble();
  }
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return of(Cast->getSubExpr());
  if (const Expr *Inner = essenceOf(E); Inner != E)
    return of(Inner);
  if (const Expr *Value = Code.soleValueOf(E))
    return of(Value);
  if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
    const auto *Parameter = dyn_cast<ParmVarDecl>(Name->getDecl());
    return Parameter && Code.reaching(E, *Parameter).Writes.empty()
               ? ofParameter(*Parameter)
               : std::nullopt;
  }
  if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    return Field && isDim3(Member->getBase()->getType())
               ? of(Code.componentOf(Member->getBase(), Field->getFieldIndex()))
               : std::nullopt;
  }
  if (const auto *Op = dyn_cast<BinaryOperator>(E)) {
    std::optional<double> A = of(Op->getLHS()),
                          B = A ? of(Op->getRHS()) : std::nullopt;
    return B ? applied(Op->getOpcode(), *A, *B) : B;
  }
  if (const auto *Op = dyn_cast<UnaryOperator>(E)) {
    std::optional<double> A = of(Op->getSubExpr());
    if (A && Op->getOpcode() == UO_Minus)
      return -*A;
    return A && Op->getOpcode() == UO_LNot ? std::optional<double>(*A == 0)
                                           : std::nullopt;
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    std::optional<double> Test = of(Choice->getCond());
    return Test
               ? of(*Test != 0 ? Choice->getTrueExpr() : Choice->getFalseExpr())
               : Test;
  }
  const auto *Call = dyn_cast<CallExpr>(E);
  return Call && Call->getDirectCallee() ? ofCall(*Call) : std::nullopt;
}

std::optional<double> HostNumbers::ofParameter(const ParmVarDecl &Parameter) {
  if (auto It = Given.find(&Parameter); It != Given.end())
    return It->second;
  const auto *Owner = dyn_cast<FunctionDecl>(Parameter.getDeclContext());
  if (!FollowsCallers || !Owner)
    return std::nullopt;
  unsigned Index = Parameter.getFunctionScopeIndex();
  // A function with several callers may well be given several values.
  std::set<std::optional<double>> Values;
  for (const HostCode::Call &Each : Code.callsOf(*Owner))
    Values.insert(Index < Each.Arguments.size() ? of(Each.Arguments[Index])
                                                : std::nullopt);
  return Values.size() == 1 ? *Values.begin() : std::nullopt;
}

std::optional<double> HostNumbers::ofCall(const CallExpr &Call) {
  const FunctionDecl *Callee = Code.definitionOf(*Call.getDirectCallee());
  std::vector<std::optional<double>> Values;
  for (const Expr *Argument : Call.arguments())
    Values.push_back(of(Argument));
  if (!Callee) {
    std::string Name = Call.getDirectCallee()->getNameAsString();
    if (Values.size() == 1 && Values[0] && (Name == "ceil" || Name == "ceilf"))
      return std::ceil(*Values[0]);
    if (Values.size() == 2 && Values[0] && Values[1] &&
        (Name == "min" || Name == "max"))
      return Values[(*Values[0] < *Values[1]) == (Name == "max")];
    return std::nullopt;
  }
  const auto *Body = dyn_cast<CompoundStmt>(Callee->getBody());
  ArrayRef<const ReturnStmt *> Returns = Code.returnsOf(*Callee);
  if (!Body || Returns.size() != 1 || Body->body_back() != Returns[0] ||
      isa<CXXMethodDecl>(Callee))
    return std::nullopt;
  llvm::SaveAndRestore Outer(Given);
  for (auto [Parameter, Value] : llvm::zip(Callee->parameters(), Values))
    Given[Parameter] = Value;
  return of(Returns[0]->getRetValue());
}

} // namespace fpin

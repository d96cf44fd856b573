// Reads a <<<...>>> launch as formulas of the sizes that the host is given.
// They only suggest launches, so reassignments and narrow types are ignored.
#include "matchers/cuda/CudaParts.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace fpin {
namespace {

/// Each is a number, a name, or in parentheses. Empty means unknown.
class Formulas {
public:
  explicit Formulas(const ASTContext &Context) : Context(Context) {}

  std::string of(const Expr *E, unsigned Depth = 0) {
    constexpr unsigned MaxDepth = 24, MaxSteps = 4000, MaxLength = 400;
    if (!E || Depth > MaxDepth || ++Steps > MaxSteps || E->isValueDependent() ||
        E->containsErrors())
      return "";
    if (Expr::EvalResult Value; E->EvaluateAsInt(Value, Context))
      return toString(Value.Val.getInt(), 10);
    std::string Formula = ofBare(bare(E), Depth + 1);
    return Formula.size() > MaxLength ? "" : Formula;
  }

  /// One of the three numbers of a dim3.
  std::string component(const Expr *E, unsigned Index, unsigned Depth = 0) {
    constexpr unsigned MaxDepth = 24;
    E = bare(E);
    if (Depth > MaxDepth)
      return "";
    if (const auto *Made = dyn_cast<CXXConstructExpr>(E))
      return Made->getNumArgs() == 3 ? of(Made->getArg(Index), Depth + 1)
             : Made->getNumArgs() == 1
                 ? component(Made->getArg(0), Index, Depth + 1)
                 : "";
    const VarDecl *Variable = variableIn(E);
    return Variable && !isa<ParmVarDecl>(Variable) && Variable->hasInit()
               ? component(Variable->getInit(), Index, Depth + 1)
               : "";
  }

private:
  static const Expr *bare(const Expr *E) {
    for (const Expr *Last = nullptr; E != Last;) {
      Last = E;
      E = E->IgnoreImplicit()->IgnoreParenCasts();
      if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
        E = Default->getExpr();
    }
    return E;
  }

  static const VarDecl *variableIn(const Expr *E) {
    const auto *Name = dyn_cast<DeclRefExpr>(E);
    return Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  }

  std::string joined(StringRef Start, ArrayRef<const Expr *> Parts,
                     ArrayRef<StringRef> Between, unsigned Depth) {
    std::string Formula = Start.str() + "(";
    for (auto [Index, Part] : llvm::enumerate(Parts)) {
      std::string Own = of(Part, Depth);
      if (Own.empty())
        return "";
      Formula += Own + (Index < Between.size() ? Between[Index].str() : ")");
    }
    return Formula;
  }

  std::string ofBare(const Expr *E, unsigned Depth) {
    if (Expr::EvalResult Value; E->EvaluateAsInt(Value, Context))
      return toString(Value.Val.getInt(), 10);
    if (const VarDecl *Variable = variableIn(E)) {
      if (auto It = Arguments.find(Variable); It != Arguments.end())
        return It->second;
      std::string Start =
          isa<ParmVarDecl>(Variable) ? "" : of(Variable->getInit(), Depth);
      // A variable that starts at zero is set later.
      return Start.empty() || Start == "0" ? Variable->getNameAsString()
                                           : Start;
    }
    if (const auto *Member = dyn_cast<MemberExpr>(E)) {
      std::string Name = Member->getMemberDecl()->getNameAsString();
      const CXXRecordDecl *Owner =
          Member->getBase()->getType()->getAsCXXRecordDecl();
      return Owner && Owner->getName() == "dim3" && Name.size() == 1
                 ? component(Member->getBase(), Name[0] - 'x', Depth)
                 : Name;
    }
    if (const auto *Op = dyn_cast<BinaryOperator>(E);
        Op && (Op->isAdditiveOp() || Op->isMultiplicativeOp() ||
               Op->isShiftOp() || Op->isComparisonOp()))
      return joined("", {Op->getLHS(), Op->getRHS()},
                    {(" " + Op->getOpcodeStr() + " ").str()}, Depth);
    if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
      return joined(
          "",
          {Choice->getCond(), Choice->getTrueExpr(), Choice->getFalseExpr()},
          {" ? ", " : "}, Depth);
    const auto *Call = dyn_cast<CallExpr>(E);
    return Call && Call->getDirectCallee() ? ofCall(*Call, Depth) : "";
  }

  /// A function such as ceil_div, which only returns, is read in place.
  std::string ofCall(const CallExpr &Call, unsigned Depth) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    std::string Name = Callee->getNameAsString();
    if ((Name == "min" || Name == "max") && Call.getNumArgs() == 2)
      return joined(Name, {Call.getArg(0), Call.getArg(1)}, {", "}, Depth);
    if ((Name == "ceil" || Name == "ceilf") && Call.getNumArgs() == 1) {
      const auto *Op = dyn_cast<BinaryOperator>(bare(Call.getArg(0)));
      return Op && Op->getOpcode() == BO_Div
                 ? joined(
                       "",
                       {Op->getLHS(), Op->getRHS(), Op->getLHS(), Op->getRHS()},
                       {" / ", " + (0 < ", " % ", "))"}, Depth)
                 : "";
    }
    const auto *Body = dyn_cast_or_null<CompoundStmt>(Callee->getBody(Callee));
    const auto *Return = Body && Body->size() == 1
                             ? dyn_cast<ReturnStmt>(Body->body_front())
                             : nullptr;
    if (!Return || isa<CXXMethodDecl>(Callee))
      return "";
    std::map<const VarDecl *, std::string> Inner;
    for (auto [Parameter, Given] :
         llvm::zip(Callee->parameters(), Call.arguments()))
      Inner[Parameter] = of(Given, Depth);
    std::swap(Inner, Arguments);
    std::string Formula = of(Return->getRetValue(), Depth);
    Arguments = std::move(Inner);
    return Formula;
  }

  const ASTContext &Context;
  std::map<const VarDecl *, std::string> Arguments;
  unsigned Steps = 0;
};

std::string withoutParentheses(StringRef Formula) {
  return (Formula.starts_with("(") ? Formula.drop_front().drop_back() : Formula)
      .str();
}

} // namespace

LaunchSite launchSiteOf(const CUDAKernelCallExpr &Call, const Spelling &Text) {
  LaunchSite Site{Text.positionOf(Text.Sources.getFileLoc(Call.getBeginLoc()))};
  Formulas Reader(Text.Context);
  const CallExpr *Config = Call.getConfig();
  if (Config && Config->getNumArgs() >= 3) {
    for (unsigned Index : {0, 1, 2}) {
      Site.Grid[Index] =
          withoutParentheses(Reader.component(Config->getArg(0), Index));
      Site.Block[Index] =
          withoutParentheses(Reader.component(Config->getArg(1), Index));
    }
    Site.SharedBytes = withoutParentheses(Reader.of(Config->getArg(2)));
  }
  for (const Expr *Argument : Call.arguments()) {
    llvm::APFloat Number(0.0);
    SmallString<32> Digits;
    if (Argument->getType()->isIntegralOrEnumerationType())
      Digits = withoutParentheses(Reader.of(Argument));
    else if (!Argument->isValueDependent() &&
             Argument->EvaluateAsFloat(Number, Text.Context) &&
             Number.isFinite())
      Number.toString(Digits);
    Site.Arguments.push_back(Digits.str().str());
  }
  return Site;
}

} // namespace fpin

#include "matchers/cuda/CudaStandIns.h"
#include "matchers/cuda/ast/CudaVariation.h"

using namespace clang;

namespace fpin {

static std::optional<StandIn> standInFor(const FunctionDecl &F) {
  struct Complex {
    StringRef Function, Helper;
    unsigned Sums;
  };
  static constexpr std::array<Complex, 4> Table{{{"cuCmul", "complex_mul", 2},
                                                 {"cuCfma", "complex_fma", 4},
                                                 {"cuCdiv", "complex_div", 3},
                                                 {"cuCabs", "complex_abs", 1}}};
  StringRef Name = F.getName();
  if (Name == "curand_normal") {
    // The other generators make their normal numbers in other ways.
    std::string State = F.getParamDecl(0)->getType().getAsString();
    if (StringRef(State).contains("XORWOW") ||
        StringRef(State).contains("Philox"))
      return StandIn{"box_muller", "NORMAL", 1, /*IsForDeviceAlone=*/true};
  }
  StringRef Type =
      Name.consume_back("f") ? "cuFloatComplex" : "cuDoubleComplex";
  for (const Complex &Each : Table)
    if (Name == Each.Function)
      return StandIn{(Each.Helper + "<" + Type + ">").str(), "COMPLEX",
                     Each.Sums};
  return std::nullopt;
}

std::optional<Site> standInSiteOf(const CallExpr &Call,
                                  const FunctionDecl &Holder,
                                  const Spelling &Text) {
  const FunctionDecl &Callee = *Call.getDirectCallee();
  const auto *Named = dyn_cast<DeclRefExpr>(Call.getCallee()->IgnoreImpCasts());
  if (!Named || !Callee.getIdentifier() || !Call.getNumArgs() ||
      !Callee.getDeclContext()->getRedeclContext()->isTranslationUnit() ||
      !Text.Sources.isInSystemHeader(Callee.getLocation()))
    return std::nullopt;
  SourceLocation At = Named->getLocation();
  std::optional<StandIn> Helper = standInFor(Callee);
  if (!Helper || !Text.fileOf(At) || Text.isInMacroBody(At) ||
      llvm::any_of(Call.arguments(), [&](const Expr *Each) {
        return mayVary(asWritten(Each), At, Text);
      }))
    return std::nullopt;
  std::optional<Span> Whole = Text.spanOf(Call.getSourceRange(), At),
                      Name = Text.spanOf(Named->getSourceRange(), At);
  StringRef File = Text.fileOf(At)->second;
  if (!Whole || !Name || !File.substr(Name->End).ltrim().starts_with("("))
    return std::nullopt;
  Helper->Head = {Name->Begin,
                  static_cast<unsigned>(File.find('(', Name->End) + 1)};
  Site New{.Kind = Site::LibraryCall,
           .Where = Text.positionOf(At),
           .Offset = Text.offsetOf(At),
           .Text = *Whole,
           .Parenthesised = *Whole,
           .Types = {Scalar::Float},
           .Library = std::move(Helper)};
  addReaders(Holder, At, Text, New.Function);
  return New;
}

} // namespace fpin

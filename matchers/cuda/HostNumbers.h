// Works out the numbers of host code, through variables and small functions.
#ifndef FPIN_MATCHERS_CUDA_HOSTNUMBERS_H
#define FPIN_MATCHERS_CUDA_HOSTNUMBERS_H

#include "matchers/cuda/HostCode.h"

namespace fpin {

class HostNumbers {
public:
  explicit HostNumbers(const HostCode &Code) : Code(Code) {}

  std::optional<double> of(const clang::Expr *E);

  /// A parameter is what all its function's callers pass.
  bool FollowsCallers = false;

private:
  std::optional<double> compute(const clang::Expr *E);
  std::optional<double> ofParameter(const clang::ParmVarDecl &Parameter);
  std::optional<double> ofCall(const clang::CallExpr &Call);

  const HostCode &Code;
  std::map<const clang::Decl *, std::optional<double>> Given;
  unsigned Depth = 0, Steps = 0;
};

} // namespace fpin

#endif

// Divisions and library calls whose last step is a multiplication, which the
// compiler may fuse into the caller's sum.
#ifndef FPIN_REWRITERS_CUDA_TAILS_H
#define FPIN_REWRITERS_CUDA_TAILS_H

#include "rewriters/Choice.h"
#include "rewriters/Expression.h"
#include "support/Error.h"

namespace fpin {

struct Tail {
  /// The two factors; or, if there is a helper, its arguments.
  std::vector<Expression> Operands;
  /// The NAME of fpin::add_NAME and fpin::sub_NAME.
  std::string Helper;
};

/// \p Portable asks for a spelling that means the original on the host and for
/// other types.
llvm::Expected<Tail> spellTail(const Product &P,
                               std::vector<Expression> Arguments, Scalar Type,
                               MathMode Math, bool Portable,
                               bool OpaqueReciprocal);

} // namespace fpin

#endif

// Spells a value that depends on constexpr tests, as an expression or as an
// `if` statement.
#ifndef FPIN_REWRITERS_TRITON_TRITONBRANCHES_H
#define FPIN_REWRITERS_TRITON_TRITONBRANCHES_H

#include "rewriters/Edits.h"

namespace fpin {

struct Branch {
  Snippet Test, Value;
};

/// The first whose test holds gives the value. The last one's is not asked.
using Branches = std::vector<Branch>;

Snippet expressionOf(const Branches &All);

/// A statement, without the value that goes between these.
struct StatementFrame {
  std::string Head, Tail;
};

/// The statement with a conditional expression, if that is all that it assigns
/// and reads at a glance within \p Limit columns. Otherwise an `if` with the
/// statement in each arm. The first line comes without its \p Indentation.
std::string statementOf(const Branches &All, const StatementFrame &Around,
                        const EditSet &Edits, llvm::StringRef Indentation,
                        unsigned Limit);

} // namespace fpin

#endif

// `--rule as-written --at`: unfuses the chosen sites, and moves no other.
#ifndef FPIN_TOOLS_PIPELINE_UNFUSING_H
#define FPIN_TOOLS_PIPELINE_UNFUSING_H

#include "tools/pipeline/Judge.h"

namespace fpin {

/// The reference becomes the original with just those sums split. A sum that
/// would move with them is pinned as it was. The sites go together or not at
/// all.
llvm::Expected<SearchResult> unfuseChosenSites(const Project &P,
                                               llvm::ArrayRef<Target> Targets,
                                               Judge &Verifier);

} // namespace fpin

#endif

// Finds as many edits as can be shown to keep every bit. Where a kernel fails,
// the guilty sites get their next choice or are dropped, and the rest stay.
#ifndef FPIN_TOOLS_PIPELINE_SEARCH_H
#define FPIN_TOOLS_PIPELINE_SEARCH_H

#include "tools/pipeline/Judge.h"

namespace fpin {

/// What an edit may be, short of kept.
enum class Tolerance : uint8_t { None, Unproven, AnyChange };

struct SearchResult {
  /// Every kernel that these touch is kept.
  Selection Edits;
  /// Why each dropped target's edit was refused.
  std::map<unsigned, std::string> Refusals;
};

llvm::Expected<SearchResult> searchEdits(const Project &P, Judge &Verifier,
                                         Tolerance Accepts);

} // namespace fpin

#endif

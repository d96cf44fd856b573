// Scenarios from the launches that each version's own file makes, when it is
// imported and run as a script with no GPU.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_REHEARSAL_H
#define FPIN_TOOLS_LANGUAGES_TRITON_REHEARSAL_H

#include "tools/languages/triton/TritonUnit.h"

namespace fpin {

/// The specialisations that the file launches, each with its `Outlines`.
llvm::Expected<std::vector<Specialisation>> rehearse(Python &Triton,
                                                     const std::string &File);

} // namespace fpin

#endif

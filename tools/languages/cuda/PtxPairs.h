// For `verify`, the builds of two files of PTX.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_PTXPAIRS_H
#define FPIN_TOOLS_LANGUAGES_CUDA_PTXPAIRS_H

#include "tools/languages/Frontend.h"

namespace fpin {

/// One for each of \p Architectures, or else for the files' own.
llvm::Expected<std::vector<UnitPair>>
pairPtxBuilds(const Versions &Both, std::vector<std::string> Architectures,
              unsigned TimeLimit, RunContext &Run);

} // namespace fpin

#endif

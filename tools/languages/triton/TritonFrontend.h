// Triton, as the user's own Python builds it.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_TRITONFRONTEND_H
#define FPIN_TOOLS_LANGUAGES_TRITON_TRITONFRONTEND_H

#include "tools/languages/Frontend.h"
#include "tools/languages/triton/Specialisations.h"
#include "tools/project/Architectures.h"

namespace fpin {

/// It starts no Python until it has a file.
std::unique_ptr<Frontend> tritonFrontend(TritonOptions Opts,
                                         const BuildOptions &Limits,
                                         const Workspace &Tree,
                                         ArchitectureChoice &Targets,
                                         ProgramRun &Program, RunContext &Run);

} // namespace fpin

#endif

// Reads the sites that matchers/triton finds in a Triton kernel.
#ifndef FPIN_MATCHERS_TRITON_TRITONMATCHER_H
#define FPIN_MATCHERS_TRITON_TRITONMATCHER_H

#include "matchers/Site.h"
#include "llvm/Support/JSON.h"

namespace fpin {

Site readTritonSite(const llvm::json::Object &Described);

} // namespace fpin

#endif

// Reads the sites and the launches that matchers/triton finds.
#ifndef FPIN_MATCHERS_TRITON_TRITONMATCHER_H
#define FPIN_MATCHERS_TRITON_TRITONMATCHER_H

#include "matchers/HostLaunch.h"
#include "matchers/Site.h"
#include "llvm/Support/JSON.h"

namespace fpin {

Site readTritonSite(const llvm::json::Object &Described);
HostLaunch readTritonLaunch(const llvm::json::Object &Described);

} // namespace fpin

#endif

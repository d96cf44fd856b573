// What any stage may work with. It holds no options and no results.
#ifndef FPIN_TOOLS_PROJECT_RUNCONTEXT_H
#define FPIN_TOOLS_PROJECT_RUNCONTEXT_H

#include "support/Cache.h"
#include "support/Parallel.h"
#include "support/Problems.h"

namespace fpin {

struct RunContext {
  Cache Store;
  Workers Pool;
  ProblemLog Log = {};
};

} // namespace fpin

#endif

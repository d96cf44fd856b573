#include "tools/languages/Frontend.h"
#include "support/Process.h"

using namespace llvm;

namespace fpin {

bool readsAny(const Build &B, const std::set<std::string> &Files) {
  return any_of(B.dependencies(),
                [&](const Dependency &D) { return Files.contains(D.Real); });
}

void logFailure(const std::string &Source, StringRef Excuse, Error Failure,
                RunContext &Run) {
  Run.Store.markUnrepeatable();
  if (Excuse.empty())
    Run.Log.error(Source, std::move(Failure));
  else
    Run.Log.notCovered(Source,
                       Excuse + firstError(toString(std::move(Failure))));
}

} // namespace fpin

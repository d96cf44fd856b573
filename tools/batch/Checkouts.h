// Reads the list of checkouts.
#ifndef FPIN_TOOLS_BATCH_CHECKOUTS_H
#define FPIN_TOOLS_BATCH_CHECKOUTS_H

#include "tools/cli/Options.h"

namespace fpin::batch {

struct Checkout {
  /// The name is that of its files in the output, and no other has it.
  std::string Name, Path;
  /// What follows `fpin fix --diff` there.
  std::vector<std::string> Words;

  /// Changes with its sources, its settings and the tools.
  std::string fingerprint() const;
};

/// Each of the paths is a checkout, or a file that lists some.
llvm::Expected<std::vector<Checkout>> readCheckouts(const Options &Opts);

} // namespace fpin::batch

#endif

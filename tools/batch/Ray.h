// Hands checkouts to a Ray cluster.
#ifndef FPIN_TOOLS_BATCH_RAY_H
#define FPIN_TOOLS_BATCH_RAY_H

#include "tools/batch/Checkouts.h"
#include "llvm/Support/JSON.h"

namespace fpin::batch {

/// What one checkout gave.
struct Harvest {
  llvm::json::Object Report;
  std::string Patch;
  /// The Ray node that did it, if one did.
  std::string Node = {};
};

/// Calls \p Done for each, by its index, as it ends.
llvm::Error
runOnRay(const Options &Opts, llvm::ArrayRef<const Checkout *> Work,
         llvm::function_ref<void(size_t, llvm::Expected<Harvest>)> Done);

} // namespace fpin::batch

#endif

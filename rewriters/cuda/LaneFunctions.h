// Writes the functions that do a sum on a small vector class, lane by lane.
#ifndef FPIN_REWRITERS_CUDA_LANEFUNCTIONS_H
#define FPIN_REWRITERS_CUDA_LANEFUNCTIONS_H

#include "rewriters/Draft.h"

namespace fpin {

struct LaneFunction {
  const LaneClass *Class;
  /// Such as "fma_each". It is the helper of that name on each lane, or else
  /// "pick_each", which takes some lanes from one value and the rest from
  /// another.
  std::string Name;
  /// Whether each factor is of the class, and no single number.
  std::array<bool, 2> HasLanes = {true, true};
};

inline bool takesAddendFirst(llvm::StringRef Name) {
  return Name.contains("_product");
}

/// Adds those that the source does not have yet, each once.
void defineLaneFunctions(llvm::ArrayRef<LaneFunction> Wanted, Draft &All);

} // namespace fpin

#endif

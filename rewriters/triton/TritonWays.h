// Lists the ways through the forks between a Triton operand and its products.
#ifndef FPIN_REWRITERS_TRITON_TRITONWAYS_H
#define FPIN_REWRITERS_TRITON_TRITONWAYS_H

#include "matchers/Origin.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

struct Way {
  /// The arms that it takes, and the argument in which it ends, if any.
  std::vector<const Origin *> Turns;
  bool HasProduct = true;

  bool takes(const Origin &Turn) const;
  /// What must hold for it, once the ways before it are ruled out.
  std::string test() const;
  /// Whether one of \p Instances takes it; with none given, whether any does.
  bool isTakenIn(const std::set<unsigned> *Instances = nullptr) const;
};

/// In the order in which their tests are to be made.
std::vector<Way> waysOf(const Origin &From);

/// Has a bit for each of \p Ways.
using WaySet = uint64_t;
constexpr size_t MaxWays = 64;

/// Those with a product that \p Instances take, and their twins in the other
/// arm of an `if`.
WaySet waysTakenIn(llvm::ArrayRef<Way> Ways,
                   const std::set<unsigned> *Instances = nullptr);

} // namespace fpin

#endif

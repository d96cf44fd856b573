// Looks for inputs on which two kernels store different bits, with no GPU.
#ifndef FPIN_VERIFY_PROVER_WITNESS_H
#define FPIN_VERIFY_PROVER_WITNESS_H

#include "verify/WitnessLaunch.h"
#include "verify/prover/Prover.h"

namespace fpin {

struct Witness {
  /// The inputs, the place and the two results, in words.
  std::string Description;
  /// The new kernel's store.
  unsigned Instruction;
};

/// Runs the first thread of each launch on seeded numbers, in exact arithmetic.
/// Whatever the hardware only approximates stays symbolic, and so yields no
/// witness.
std::optional<Witness>
findWitness(const Subject &Old, const Subject &New,
            llvm::ArrayRef<WitnessLaunch> Launches = WitnessLaunch());

} // namespace fpin

#endif

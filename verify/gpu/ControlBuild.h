// Builds the control of a GPU run: a copy of a build that can nudge chosen
// values by one ulp. Inputs that do not notice that are blind there.
#ifndef FPIN_VERIFY_GPU_CONTROLBUILD_H
#define FPIN_VERIFY_GPU_CONTROLBUILD_H

#include "verify/Observation.h"
#include "verify/compile/Compiled.h"

namespace fpin {

/// Instructions that are nudged together.
struct Watch {
  std::string Description;
  std::set<InstructionRef> Instructions;
};

/// For a change of unknown place: the last floating result, or else the last
/// stored value, of each basic block.
std::vector<Watch> watchEveryBlock(const ptx::Module &M,
                                   const ptx::Function &Kernel);

/// The operations of \p New at which it starts to compute something else than
/// \p Kernel of \p Old does. A block's last value may be noticed while a change
/// before it is rounded away.
llvm::Expected<std::vector<Watch>>
watchChanges(Compiled &Old, const ptx::Function &Kernel, Compiled &New);

/// The PTX of \p M, in which `fpin_control == N + 1` flips the lowest bit of
/// what each instruction of `Watches[N]` computes or stores, and in which
/// \p Kernel can stagger its start.
std::string controlPtx(const ptx::Module &M, const ptx::Function &Kernel,
                       llvm::ArrayRef<Watch> Watches);

} // namespace fpin

#endif

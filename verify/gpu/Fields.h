// Guesses a kernel's parameters from its PTX, which keeps only their sizes.
#ifndef FPIN_VERIFY_GPU_FIELDS_H
#define FPIN_VERIFY_GPU_FIELDS_H

#include "verify/bundle/Bundle.h"
#include "verify/isa/Ptx.h"

namespace fpin {

/// They are called parameter0 and so on. A struct of over 8 bytes has none.
std::vector<bundle::Field> guessFields(const ptx::Function &Kernel);

} // namespace fpin

#endif

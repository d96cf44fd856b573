// Spells roundings in CUDA.
#ifndef FPIN_REWRITERS_CUDA_CUDASPELLER_H
#define FPIN_REWRITERS_CUDA_CUDASPELLER_H

#include "rewriters/Speller.h"

namespace fpin {

const Speller &cudaSpeller();

} // namespace fpin

#endif

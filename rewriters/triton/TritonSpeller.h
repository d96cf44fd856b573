// Spells roundings in Triton.
#ifndef FPIN_REWRITERS_TRITON_TRITONSPELLER_H
#define FPIN_REWRITERS_TRITON_TRITONSPELLER_H

#include "rewriters/Speller.h"

namespace fpin {

const Speller &tritonSpeller();

} // namespace fpin

#endif

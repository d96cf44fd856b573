// Divides the uses of a sum by the calls that they come through, where the
// calls round in different ways or bring the product along.
#ifndef FPIN_REWRITERS_RULES_PORTIONS_H
#define FPIN_REWRITERS_RULES_PORTIONS_H

#include "rewriters/rules/Rule.h"

namespace fpin {

/// The first portion is for the function as it stands. Nothing if that serves
/// all uses.
std::vector<Portion> divideByCalls(const Candidate &Place);

} // namespace fpin

#endif

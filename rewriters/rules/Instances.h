// Tells instantiations, or specialisations, apart by a test in the source.
#ifndef FPIN_REWRITERS_RULES_INSTANCES_H
#define FPIN_REWRITERS_RULES_INSTANCES_H

#include "matchers/Site.h"

namespace fpin {

/// A short test on the parameters of the function around \p S that holds in all
/// of \p Others and in none of \p Usual. Both hold keys of its instances.
std::optional<std::string> testOnParameters(const Site &S,
                                            const std::set<unsigned> &Usual,
                                            const std::set<unsigned> &Others);

} // namespace fpin

#endif

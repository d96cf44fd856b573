// Makes the probe: a copy of the source in which one operand of each sum
// carries a tag that survives into the PTX. Line information alone locates
// statements, not operators. Every line keeps its number.
#ifndef FPIN_REWRITERS_CUDA_PROBE_H
#define FPIN_REWRITERS_CUDA_PROBE_H

#include "matchers/Site.h"
#include "support/Files.h"

namespace fpin {

/// What must precede the probe's source.
std::string probePrelude(llvm::ArrayRef<Site> Sites);

/// The files that hold sums, tagged: side S of `Sites[N]` gets tag 2N + S.
/// Sites for which \p Skip holds stay as they are.
FileTexts makeProbe(llvm::ArrayRef<Site> Sites, const FileTexts &Texts,
                    llvm::function_ref<bool(const Site &)> Skip);

} // namespace fpin

#endif

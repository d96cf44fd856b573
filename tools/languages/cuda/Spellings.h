// Asks the toolkit which spelling of a match gives the reference's bits in a
// rule's other build.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_SPELLINGS_H
#define FPIN_TOOLS_LANGUAGES_CUDA_SPELLINGS_H

#include "rewriters/rules/Rule.h"
#include "verify/compile/NvccBuild.h"

namespace fpin {

llvm::Error observeSpellings(SpellingsOf Spellings, Variant OtherBuild,
                             const NvccBuild &B, const FileTexts &Texts,
                             llvm::MutableArrayRef<Site> Sites);

} // namespace fpin

#endif

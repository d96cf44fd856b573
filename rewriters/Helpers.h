// The helper file's text, in sections, so that a tree gets only what it uses.
#ifndef FPIN_REWRITERS_HELPERS_H
#define FPIN_REWRITERS_HELPERS_H

#include "support/Source.h"
#include "llvm/ADT/StringRef.h"
#include <set>
#include <string>

namespace fpin {

/// Names of sections of runtime/helpers.cuh: "FMA" is guarded by FPIN_FMA_V1.
using HelperSet = std::set<std::string>;

constexpr llvm::StringLiteral DefaultHelperFile = "fpin_helpers.h";

/// It stands beside one that C cannot read.
constexpr llvm::StringLiteral SecondHelperFile = "fpin_helpers_c.h";
constexpr llvm::StringLiteral InlineHelpersEnd = "// End of fpin's helpers.";

constexpr llvm::StringLiteral DefaultHelperModule = "fpin_helpers.py";

/// The sections of \p Wanted, and those they need, that \p Existing lacks.
std::string missingHelpers(HelperSet Wanted, llvm::StringRef Existing);

/// The part of a CUDA file that is helpers; empty if it has none.
Span helpersIn(llvm::StringRef Text);

/// Whether a helper file has sections of the first release, which break C and
/// `extern "C"`.
bool isForCxxAlone(llvm::StringRef Existing);

/// \p Existing with the missing sections appended; a whole file if it is empty.
std::string helperFileWith(const HelperSet &Wanted, llvm::StringRef Existing);

/// The same for runtime/helpers.py. \p Prefix goes before each helper's name.
std::string missingTritonHelpers(HelperSet Wanted, llvm::StringRef Existing,
                                 llvm::StringRef Prefix = "");
std::string helperModuleWith(const HelperSet &Wanted, llvm::StringRef Existing);

} // namespace fpin

#endif

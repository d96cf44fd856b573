// Finds the kernels of a folder that no build will reach, so that a report can
// say what its answer does not cover.
#ifndef FPIN_TOOLS_PROJECT_UNCHECKED_H
#define FPIN_TOOLS_PROJECT_UNCHECKED_H

#include "support/Files.h"

namespace fpin {

/// By file or folder: what it holds, or why it is passed over.
using Unchecked = std::map<std::string, std::string>;

/// The kernels in \p Text that fpin has no way to build, in words; empty if it
/// shows none. It goes by the file's name and by telltale words.
std::string otherKernelsIn(llvm::StringRef Path, llvm::StringRef Text);

/// Such kernels, and the sources that git hides or that are a third party's.
Unchecked findUnchecked(const std::string &Directory);

} // namespace fpin

#endif

// Writes changes in the form that clang-apply-replacements reads.
#ifndef FPIN_TOOLS_REPORT_EXPORTEDFIXES_H
#define FPIN_TOOLS_REPORT_EXPORTEDFIXES_H

#include "support/Files.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

llvm::Expected<std::string> exportFixes(llvm::ArrayRef<FileChange> Changes);

} // namespace fpin

#endif

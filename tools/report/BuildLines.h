// The lines that turn fusion off in a project's build, ready to paste.
#ifndef FPIN_TOOLS_REPORT_BUILDLINES_H
#define FPIN_TOOLS_REPORT_BUILDLINES_H

#include "tools/report/Report.h"

namespace fpin {

struct BuildLines {
  /// As JSON names it, and where the lines go.
  llvm::StringRef Name, Place;
  std::string Text;
};

/// For CMake, Make and PyTorch; nothing if no CUDA source takes the flag.
std::vector<BuildLines> buildLinesFor(const Report &R);

} // namespace fpin

#endif

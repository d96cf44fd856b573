// A rewrite changes a loop's size, and so how far the compiler unrolls it. This
// finds such loops, and the `#pragma unroll` that gives each its old shape.
#ifndef FPIN_TOOLS_PIPELINE_LOOPHOLDS_H
#define FPIN_TOOLS_PIPELINE_LOOPHOLDS_H

#include "tools/pipeline/Search.h"
#include "tools/pipeline/Targets.h"
#include "verify/observe/LoopSizes.h"

namespace fpin {

struct ResizedLoop {
  SourceLoop Loop;
  KernelId In;
  /// See LoopSize. 0 if it is unrolled whole.
  unsigned OldSize = 0, NewSize = 0;
};

class LoopHolds {
public:
  LoopHolds(const Project &Reference, llvm::ArrayRef<Target> Targets)
      : Reference(Reference), Targets(Targets) {}

  /// Those of the kernels in which \p Edits change something.
  std::vector<HeldLoop> neededBy(const Selection &Edits) const;
  /// A kernel gets only a few tries. Each call counts as one.
  bool mayHelp(KernelId Id);

  /// Builds \p Overlay with line information, and compares the loops of these
  /// \p Kernels with the reference's. One thread may call it for each unit.
  llvm::Expected<std::vector<ResizedLoop>>
  findResized(unsigned UnitIndex, llvm::ArrayRef<unsigned> Kernels,
              const FileTexts &Overlay, Variant Setting) const;
  /// Gives each loop its next factor, or gives it up. Returns whether any hold
  /// changed.
  bool adjust(llvm::ArrayRef<std::vector<ResizedLoop>> ByUnit,
              const Selection &Edits);
  void setReleased(const SourceLoop &Loop, bool IsReleased) {
    ByLine.at(Loop.Where).IsReleased = IsReleased;
  }

private:
  struct Hold {
    HeldLoop Held;
    std::set<KernelId> Kernels = {};
    bool IsReleased = false;
  };

  const Project &Reference;
  llvm::ArrayRef<Target> Targets;
  std::map<Position, Hold> ByLine;
  std::map<KernelId, unsigned> Tries;
};

} // namespace fpin

#endif

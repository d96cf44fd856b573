// A bystander includes an edited header, but no kernel of it reaches an edited
// line. It is not built: the edits must only leave all that it does reach as it
// was, and compile there.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_BYSTANDERS_H
#define FPIN_TOOLS_LANGUAGES_CUDA_BYSTANDERS_H

#include "tools/languages/Frontend.h"
#include "verify/compile/NvccBuild.h"

namespace fpin {

/// The files of those \p Edited sites that a kernel of \p B may reach. It goes
/// by names, and so may list one in vain.
std::set<std::string> filesReachedBy(const NvccBuild &B,
                                     llvm::ArrayRef<const Site *> Edited);

class Bystanders {
public:
  explicit Bystanders(RunContext &Run) : Run(Run) {}

  void add(NvccBuild Reader) { All.push_back({std::move(Reader)}); }
  size_t size() const { return All.size(); }

  std::vector<Breakage> breakagesBy(const FileTexts &Edited,
                                    const HelperPlacement &Helpers);

private:
  struct Bystander {
    NvccBuild Build;
    /// By overlay; empty if it does no harm.
    std::map<FileTexts, std::string> Harms = {};
  };

  RunContext &Run;
  std::vector<Bystander> All;
};

} // namespace fpin

#endif

// Turns the paths of a command into the files that it is about.
#ifndef FPIN_TOOLS_PROJECT_SOURCESET_H
#define FPIN_TOOLS_PROJECT_SOURCESET_H

#include "tools/languages/cuda/Builds.h"

namespace fpin {

struct Revision;

/// All are real paths.
struct SourceSet {
  /// \p Paths that do not exist, or that fpin cannot read, are an error.
  static llvm::Expected<SourceSet> select(Invocation &Run,
                                          const BuildPlanner &Planner,
                                          std::vector<std::string> Paths);

  /// Keeps the files that changed, or may read one that did.
  void narrowTo(const Revision &Past);
  bool empty() const {
    return Sources.empty() && Headers.empty() && Modules.empty();
  }

  /// What was given, or else stands for it.
  std::vector<std::string> Paths;
  std::set<std::string> Sources;
  /// Those that were named, and those found in a folder.
  std::set<std::string> Headers, HeadersInFolders;
  /// Python files that may have Triton code, and those of them that were named.
  std::set<std::string> Modules, NamedModules;
  /// Every file that was named, or found in a named folder.
  std::set<std::string> Named;
  /// The checkouts that hold them.
  std::set<std::string> Roots;
};

} // namespace fpin

#endif

// Turns the paths of a command into the files that it is about.
#ifndef FPIN_TOOLS_PROJECT_SOURCESET_H
#define FPIN_TOOLS_PROJECT_SOURCESET_H

#include "matchers/Language.h"
#include "support/Problems.h"
#include "tools/project/Revision.h"
#include "tools/project/Unchecked.h"
#include "tools/project/Workspace.h"

namespace fpin {

/// Those of \p Files that are in one language.
std::set<std::string> filesIn(Language Kind,
                              const std::set<std::string> &Files);

/// All are real paths.
struct SourceSet {
  /// \p Known are the sources of the build database. \p Paths that do not exist
  /// are an error, and so, unless it is for a hook, are those of no kernel.
  static llvm::Expected<SourceSet> select(const Workspace &Tree,
                                          std::vector<std::string> Paths,
                                          const std::set<std::string> &Known,
                                          bool IsForHook, ProblemLog &Log);

  /// Keeps the files that changed, or may read one that did.
  void narrowTo(const Revision &Past);
  void narrowTo(const std::set<Language> &Languages);

  bool empty() const { return Sources.empty() && Headers.empty(); }

  /// What was given, or else stands for it.
  std::vector<std::string> Paths;
  /// What a compiler takes: CUDA sources, and Python files that may have Triton
  /// code. And those of them that were named.
  std::set<std::string> Sources, NamedSources;
  /// Those that were named, and those found in a folder.
  std::set<std::string> Headers, HeadersInFolders;
  /// Every file that was named, or found in a named folder, but for those that
  /// a link leads to outside the project.
  std::set<std::string> Given;
  /// The checkouts that hold them.
  std::set<std::string> Roots;
  /// What the folders hold besides. A build may yet turn out to include some.
  Unchecked Others;
  /// A commit or a revision chose the files, and not the user.
  bool IsAutomatic = false;

private:
  void keepOnly(llvm::function_ref<bool(const std::string &)> Test);
};

} // namespace fpin

#endif

// What differs between the work tree and a git revision.
#ifndef FPIN_TOOLS_PROJECT_REVISION_H
#define FPIN_TOOLS_PROJECT_REVISION_H

#include "verify/compile/Overlay.h"
#include <set>

namespace fpin {

struct Revision {
  /// Of the checkout that holds \p Path.
  static llvm::Expected<Revision> read(const std::string &Name,
                                       const std::string &Path);

  bool hasChanged(const std::string &File) const {
    return Then.Texts.contains(File) || Added.contains(File);
  }
  /// Whether \p Place has changed, or a source in that folder.
  bool hasChangedIn(const std::string &Place) const;
  /// The changed Python files, and those that may import one, at any remove.
  std::set<std::string> reachedModules() const;

  std::string Root;
  /// The files that changed, as they were. A renamed one is there under both
  /// names.
  Snapshot Then;
  std::set<std::string> Added, Deleted;
  /// Links, submodules and large data files that changed.
  std::set<std::string> Unreadable;
  /// Changed sources that a sparse checkout leaves out.
  std::set<std::string> Absent;
};

} // namespace fpin

#endif

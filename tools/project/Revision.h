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

  /// All that was changed, added or deleted.
  std::set<std::string> touched() const;

  std::string Root;
  /// The tree as it was, but for the files that git ignores.
  Snapshot Exact;
  /// The same with today's untracked files, and with a renamed file under both
  /// names.
  Snapshot Then;
  /// The old names, by the new.
  std::map<std::string, std::string> Renamed;
  std::set<std::string> Added, Deleted;
  /// Links, submodules and large data files that changed.
  std::set<std::string> Unreadable;
  /// Changed sources that a sparse checkout leaves out.
  std::set<std::string> Absent;
};

} // namespace fpin

#endif

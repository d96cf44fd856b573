// The user's files as one run sees them: how far it may reach, and an editor's
// unsaved text.
#ifndef FPIN_TOOLS_PROJECT_WORKSPACE_H
#define FPIN_TOOLS_PROJECT_WORKSPACE_H

#include "verify/compile/Overlay.h"

namespace fpin {

struct TreeOptions {
  /// The config's folder, its `paths` and its `exclude`.
  std::string Home;
  std::vector<std::string> DefaultPaths, Excluded;
  /// If not empty, no file outside this folder is reported on or written.
  std::string Root;
  /// The real path of the file whose text is on standard input.
  std::string StdinName;

  bool readsStdin() const { return !StdinName.empty(); }
};

struct Workspace {
  /// Its unsaved text, or else what is on disk.
  llvm::Expected<std::string> read(const std::string &File) const {
    return Unsaved.Texts.contains(File) ? Unsaved.Texts.at(File)
                                        : readFile(File);
  }
  /// Null if there is no unsaved text.
  const Snapshot *overlay() const {
    return Unsaved.Texts.empty() ? nullptr : &Unsaved;
  }
  /// The config excludes it, or it lies outside the root.
  bool isOffLimits(const std::string &File) const;
  /// The real path of one that the user gave, which must lie within the root.
  llvm::Expected<std::string> resolve(const std::string &Given) const;

  TreeOptions Bounds;
  Snapshot Unsaved{.IsPresent = true};
};

} // namespace fpin

#endif

// Decides which files `verify` compares: two files, two folders, two revisions,
// or each source with itself under another build.
#ifndef FPIN_TOOLS_PROJECT_VERSIONS_H
#define FPIN_TOOLS_PROJECT_VERSIONS_H

#include "tools/project/SourceSet.h"

namespace fpin {

struct VersionRequest {
  std::vector<std::string> Paths;
  /// Where the old version is, if it is in git.
  std::string Revision;
  /// The languages whose new version is built in another way, and what to say
  /// if there is no file of theirs.
  std::map<Language, std::string> Rebuilt;
};

struct Versions {
  /// \p Known are the sources of the build database.
  static llvm::Expected<Versions> select(const VersionRequest &Asked,
                                         const Workspace &Tree,
                                         const std::set<std::string> &Known,
                                         ProblemLog &Log);

  /// Each source is compared with itself, and most kernels will not change.
  bool isSweep() const { return Old.empty(); }
  /// The new version's name for a file of the old one.
  std::string twinOf(const std::string &File) const {
    return New + File.substr(Old.size());
  }

  /// OLD and NEW, if there are two.
  std::string Old, New;
  std::string RevisionName;
  std::optional<Revision> Past;
  /// As the old version names them.
  std::set<std::string> Sources;
  /// Those that read no changed file, which yet may launch their kernels.
  std::set<std::string> Unreached;
  /// Those of `Sources` that show no sign of reading a changed file. Only the
  /// preprocessor can tell.
  std::set<std::string> Doubtful;
  /// The compiler flags of the old version, if its config had others.
  std::optional<std::vector<std::string>> OldFlags;
  /// The real paths that were asked for.
  std::vector<std::string> Paths;
  /// Kernels that may have changed, and that no build will reach.
  Unchecked Others;
  /// If not empty, a source counts only if it is one of these, or includes one.
  std::set<std::string> Wanted;
};

} // namespace fpin

#endif

// Turns the choices made for a set of sites into the new text of every file.
#ifndef FPIN_REWRITERS_REWRITE_H
#define FPIN_REWRITERS_REWRITE_H

#include "rewriters/Choice.h"
#include "support/Files.h"

namespace fpin {

struct Decision {
  const Site *Where;
  Choice What;
};

struct HelperPlacement {
  /// The real path of the helper file; empty to put helpers in each edited
  /// file.
  std::string Path;
  /// What that file holds now; empty if it does not exist.
  std::string Existing;
};

struct Rewritten {
  /// Only the files that changed, the helper file among them.
  FileTexts Files;
  /// The new text of each decision's site.
  std::vector<std::string> Replacements;
};

llvm::Expected<Rewritten> rewrite(llvm::ArrayRef<Decision> Decisions,
                                  const FileTexts &Texts,
                                  const HelperPlacement &Helpers);

} // namespace fpin

#endif

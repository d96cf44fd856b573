// Turns the choices made for a set of sites into the new text of every file.
#ifndef FPIN_REWRITERS_REWRITE_H
#define FPIN_REWRITERS_REWRITE_H

#include "rewriters/Speller.h"

namespace fpin {

/// Where each edited file gets its helpers from.
struct HelperPlacement {
  /// Null if the file gets them in itself.
  const HelperFile *of(const std::string &File) const;
  /// What the helper file \p Path held when it was placed.
  std::string existingAt(const std::string &Path) const;

  std::map<std::string, HelperFile> ByFile;
};

struct Rewritten {
  /// Only the files that changed, the helper files among them.
  FileTexts Files;
  /// The new text of each decision's site.
  std::vector<std::string> Replacements;
};

using Spellers = std::map<Language, const Speller *>;

llvm::Expected<Rewritten> rewrite(llvm::ArrayRef<Decision> Decisions,
                                  const FileTexts &Texts,
                                  const HelperPlacement &Helpers,
                                  const Spellers &Languages);

} // namespace fpin

#endif

// Turns the choices made for a set of sites into the new text of every file.
#ifndef FPIN_REWRITERS_REWRITE_H
#define FPIN_REWRITERS_REWRITE_H

#include "rewriters/Choice.h"
#include "rewriters/Edits.h"
#include "rewriters/Helpers.h"
#include "support/Files.h"

namespace fpin {

struct Decision {
  const Site *Where;
  Choice What;
};

/// The helpers of a Python file.
struct HelperModule {
  /// A real path, and what that file holds now.
  std::string Path, Existing;
  /// The statement that imports it as `fpin`.
  std::string Import;
};

struct HelperPlacement {
  /// The real path of the helper file; empty to put helpers in each edited
  /// file.
  std::string Path;
  /// What that file holds now; empty if it does not exist.
  std::string Existing;
  /// By Python file. One that has none gets its helpers in itself.
  std::map<std::string, HelperModule> Modules;

  /// What the helper file \p File held when it was placed.
  std::string existingAt(const std::string &File) const {
    for (const auto &Entry : Modules)
      if (Entry.second.Path == File)
        return Entry.second.Existing;
    return Existing;
  }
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

/// The part of `rewrite` for the sites of one Python file.
llvm::Error rewriteTriton(llvm::ArrayRef<const Decision *> Decisions,
                          const HelperModule *Module, EditSet &Edits,
                          HelperSet &Helpers);

} // namespace fpin

#endif

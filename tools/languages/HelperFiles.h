// Decides where a helper file goes in the user's tree.
#ifndef FPIN_TOOLS_LANGUAGES_HELPERFILES_H
#define FPIN_TOOLS_LANGUAGES_HELPERFILES_H

#include "rewriters/Draft.h"

namespace fpin {

struct HelperOptions {
  /// A file or a folder; empty to let fpin choose.
  std::string Path;
  /// Helpers go into each edited file, or are not to be used at all.
  bool AreInline = false, AreForbidden = false;
  /// A list of replacements cannot make a file.
  bool MayMakeFiles = true;
};

/// The file called \p Name in the deepest folder that holds all of \p Users,
/// unless an earlier run has put one further up, as far as \p Top or \p Root.
std::string sharedHelperPath(llvm::ArrayRef<std::string> Users,
                             llvm::StringRef Name, llvm::StringRef Top,
                             llvm::StringRef Root);

/// The file at \p Usual, unless the user chose another. Nothing if its users
/// are to get the helpers in themselves.
llvm::Expected<std::optional<HelperFile>>
placeHelperFile(const HelperOptions &Opts, const std::string &Usual);

} // namespace fpin

#endif

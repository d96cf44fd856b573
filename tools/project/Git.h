// Asks git about the checkout that holds a folder.
#ifndef FPIN_TOOLS_PROJECT_GIT_H
#define FPIN_TOOLS_PROJECT_GIT_H

#include "support/Error.h"
#include <string>
#include <vector>

namespace fpin {

/// What `git WORDS` prints in \p Folder.
llvm::Expected<std::string> git(const std::string &Folder,
                                std::vector<std::string> Words);

/// The same for a command that ends each item with a zero byte.
llvm::Expected<std::vector<std::string>>
gitList(const std::string &Folder, std::vector<std::string> Words);

/// The nearest folder at or above \p Path that has a `.git`; empty if none
/// does.
std::string checkoutAround(llvm::StringRef Path);

} // namespace fpin

#endif

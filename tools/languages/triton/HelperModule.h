// Decides where a Python file's helpers go, and how it imports them.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_HELPERMODULE_H
#define FPIN_TOOLS_LANGUAGES_TRITON_HELPERMODULE_H

#include "tools/languages/HelperFiles.h"

namespace fpin {

/// The module that \p File, which holds \p Text, imports already; or else one
/// beside it, which it finds as a script and under any package's name.
llvm::Expected<std::optional<HelperFile>>
placeHelperModule(const HelperOptions &Opts, const std::string &File,
                  llvm::StringRef Text);

/// What to mend by hand, since fpin only appends to a module; empty if nothing.
llvm::StringRef adviceOn(const HelperFile &Module);

} // namespace fpin

#endif

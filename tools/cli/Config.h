// Reads .fpin.yaml. docs/config.md gives the format.
#ifndef FPIN_TOOLS_CLI_CONFIG_H
#define FPIN_TOOLS_CLI_CONFIG_H

#include "tools/cli/Options.h"

namespace fpin {

constexpr llvm::StringLiteral ConfigFile = ".fpin.yaml";

/// Fills in what the command line left open.
llvm::Error applyConfig(Options &Opts);

/// Whether the config's `exclude` covers the file, which is a real path.
bool isExcluded(const Options &Opts, llvm::StringRef File);

} // namespace fpin

#endif

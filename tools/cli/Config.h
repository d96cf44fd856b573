// Reads .fpin.yaml. docs/config.md gives the format.
#ifndef FPIN_TOOLS_CLI_CONFIG_H
#define FPIN_TOOLS_CLI_CONFIG_H

#include "tools/cli/Options.h"

namespace fpin {

constexpr llvm::StringLiteral ConfigFile = ".fpin.yaml";

/// Fills in what the command line left open.
llvm::Error applyConfig(Options &Opts);

/// The compiler's flags as they would be if the config held \p Text.
llvm::Expected<std::vector<std::string>> flagsUnder(llvm::StringRef Text,
                                                    Options Opts);

} // namespace fpin

#endif

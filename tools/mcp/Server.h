// `fpin mcp`: the Model Context Protocol on standard input and output.
#ifndef FPIN_TOOLS_MCP_SERVER_H
#define FPIN_TOOLS_MCP_SERVER_H

#include "tools/cli/Options.h"

namespace fpin {

/// Returns at the end of its input, once every call has been answered.
llvm::Expected<ExitStatus> serveMcp(const Options &Opts);

} // namespace fpin

#endif

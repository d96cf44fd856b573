// The tools that an agent sees, and the command line that each call stands for.
#ifndef FPIN_TOOLS_MCP_TOOLS_H
#define FPIN_TOOLS_MCP_TOOLS_H

#include "tools/cli/Child.h"
#include "tools/cli/Options.h"

namespace fpin::mcp {

std::string instructions(llvm::StringRef Root);
llvm::json::Array describeTools();
bool isTool(llvm::StringRef Name);

/// Refuses what would reach outside the root, or run a program of the caller's
/// choice.
llvm::Expected<ChildRun> planCall(llvm::StringRef Tool,
                                  const llvm::json::Object &Arguments,
                                  const Options &Server);

} // namespace fpin::mcp

#endif

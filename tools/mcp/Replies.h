// Boils a JSON report down to short pages for an agent.
#ifndef FPIN_TOOLS_MCP_REPLIES_H
#define FPIN_TOOLS_MCP_REPLIES_H

#include "llvm/Support/JSON.h"

namespace fpin::mcp {

/// At least one. docs/agents.md describes their fields.
std::vector<llvm::json::Object> pagesOf(const llvm::json::Object &Report);

void linkToNext(llvm::json::Object &Page, llvm::StringRef Cursor,
                size_t PagesLeft);

/// The reply to a call that gave no report.
llvm::json::Object failure(llvm::StringRef Why);

} // namespace fpin::mcp

#endif

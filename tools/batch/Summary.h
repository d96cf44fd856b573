// The combined report of a batch: its figures, and its page.
#ifndef FPIN_TOOLS_BATCH_SUMMARY_H
#define FPIN_TOOLS_BATCH_SUMMARY_H

#include "llvm/Support/JSON.h"

namespace fpin::batch {

/// Adds the totals to the results of the checkouts. docs/batch.md gives the
/// fields.
llvm::json::Object summarise(std::vector<llvm::json::Object> Results);

/// A line for each checkout, and one for all.
void printSummary(const llvm::json::Object &Summary, llvm::raw_ostream &Out);

/// "3 of 4 sites", from a `totals` object. \p What is "site" or "kernel".
std::string shareOf(const llvm::json::Object &Holder, llvm::StringRef What);

/// One page that needs no other file, and has no script.
std::string renderHtml(const llvm::json::Object &Summary);

} // namespace fpin::batch

#endif

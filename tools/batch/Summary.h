// The combined report of a batch: its figures, and its page.
#ifndef FPIN_TOOLS_BATCH_SUMMARY_H
#define FPIN_TOOLS_BATCH_SUMMARY_H

#include "llvm/Support/JSON.h"

namespace fpin::batch {

/// One kernel of a checkout, however many architectures and specialisations it
/// was built for.
struct CountedKernel {
  struct InBuild {
    const llvm::json::Object *Kernel, *Build;
  };
  /// Those in which it has a site, or blocks.
  std::vector<InBuild> Builds;
  /// In each of them.
  bool IsPinned = true;
};
/// The others never depended on the compiler's choice.
std::vector<CountedKernel> countedKernels(const llvm::json::Object &Report);

/// Adds the totals to the results of the checkouts. docs/batch.md gives the
/// fields.
llvm::json::Object summarise(std::vector<llvm::json::Object> Results);

/// A line for each checkout, and one for all.
void printSummary(const llvm::json::Object &Summary, llvm::raw_ostream &Out);

/// A field of a `totals` object.
int64_t totalOf(const llvm::json::Object &Holder, const llvm::Twine &Key);

/// "2 of 3 checkouts failed..." as a sentence; empty if none did.
std::string failuresOf(const llvm::json::Object &Summary);

/// "3 of 4 sites", from a `totals` object. \p What is "site" or "kernel".
std::string shareOf(const llvm::json::Object &Holder, llvm::StringRef What);

/// One page that needs no other file, and has no script.
std::string renderHtml(const llvm::json::Object &Summary);

} // namespace fpin::batch

#endif

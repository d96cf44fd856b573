// The sites that a repository has accepted for now. docs/config.md gives the
// format.
#ifndef FPIN_TOOLS_PROJECT_BASELINE_H
#define FPIN_TOOLS_PROJECT_BASELINE_H

#include "tools/report/Report.h"

namespace fpin {

constexpr llvm::StringLiteral DefaultBaselineFile = "fpin-baseline.json";

/// A site, or a kernel that blocks without having one.
struct BaselineEntry {
  static BaselineEntry of(const SiteReport &S);
  static BaselineEntry of(const KernelReport &K, const Report &In);

  /// The file is a real path.
  std::string File, Rule, Expression, Kernel;
  /// A digest of its line's text, which only tells equal expressions apart.
  std::string Context = {};

  auto operator<=>(const BaselineEntry &) const = default;
};

struct Baseline {
  static llvm::Expected<Baseline> read(const std::string &Path);

  /// For each of \p Found. An entry covers one at most.
  std::vector<bool> covers(llvm::ArrayRef<BaselineEntry> Found) const;

  std::vector<BaselineEntry> Entries;
};

/// Keeps the entries of the files and rules that \p R did not check. Returns
/// how many there are now.
llvm::Expected<size_t> writeBaseline(const std::string &Path, const Report &R);

} // namespace fpin

#endif

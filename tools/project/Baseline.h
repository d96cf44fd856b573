// The sites that a repository has accepted for now. docs/config.md gives the
// format.
#ifndef FPIN_TOOLS_PROJECT_BASELINE_H
#define FPIN_TOOLS_PROJECT_BASELINE_H

#include "support/Files.h"
#include "support/Source.h"
#include <set>

namespace fpin {

constexpr llvm::StringLiteral DefaultBaselineFile = "fpin-baseline.json";

/// A site, or a kernel that blocks without having one.
struct BaselineEntry {
  /// \p Line is the whole line of the site's operator.
  static BaselineEntry ofSite(std::string File, std::string Rule,
                              llvm::StringRef Expression, llvm::StringRef Line);
  static BaselineEntry ofKernel(std::string File, std::string Rule,
                                llvm::StringRef Kernel);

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

/// What a run has looked at, so that an entry which it did not meet is gone.
struct Coverage {
  /// The files whose sites were all seen, and the rules that were run.
  std::set<std::string> Files, Rules;
  /// The run covers the whole project.
  bool IsWhole = false;
};

/// Writes \p Found, and keeps the entries outside \p Checked. Returns how many
/// there are now.
llvm::Expected<size_t> writeBaseline(const std::string &Path,
                                     std::multiset<BaselineEntry> Found,
                                     const Coverage &Checked);

} // namespace fpin

#endif

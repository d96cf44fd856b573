// Evaluates integer formulas such as `(n + 255) / 256`.
#ifndef FPIN_SUPPORT_FORMULA_H
#define FPIN_SUPPORT_FORMULA_H

#include "support/Error.h"
#include <map>
#include <string>
#include <vector>

namespace fpin {

using Sizes = std::map<std::string, int64_t>;

/// It takes C's `+ - * / % << >>`, comparisons and `?:`, and `min` and `max`.
llvm::Expected<int64_t> evaluate(llvm::StringRef Formula, const Sizes &Known);

/// Those of sizes, in order of appearance.
std::vector<std::string> namesIn(llvm::StringRef Formula);

} // namespace fpin

#endif

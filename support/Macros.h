// Tells from a macro's text whether its meaning depends on what stands around
// its use.
#ifndef FPIN_SUPPORT_MACROS_H
#define FPIN_SUPPORT_MACROS_H

#include "support/Source.h"
#include "llvm/ADT/StringMap.h"

namespace fpin {

/// Whether an operator beside a use of the macro, or in an argument, could
/// regroup the expression at \p Part of its body.
bool mayBeRegrouped(llvm::StringRef File, Span Part);

/// Whether some `#define` of \p Name in \p File, under any condition, has a
/// binary operator outside all brackets.
bool hasLooseDefinition(llvm::StringRef File, llvm::StringRef Name);

/// The `#define`s of one name, under any condition.
struct MacroDefinitions {
  unsigned Count = 0;
  /// One of them is empty.
  bool MayVanish = false;
};

void addDefinitions(llvm::StringRef File,
                    llvm::StringMap<MacroDefinitions> &Into);

/// Whether \p Offset lies in a preprocessor directive, or on a line that
/// continues one.
bool isInDirective(llvm::StringRef Text, unsigned Offset);

} // namespace fpin

#endif

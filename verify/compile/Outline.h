// Cuts preprocessed text into its declarations, by tokens and without parsing.
#ifndef FPIN_VERIFY_COMPILE_OUTLINE_H
#define FPIN_VERIFY_COMPILE_OUTLINE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include <vector>

namespace fpin {

inline bool isName(llvm::StringRef Token) {
  return !Token.empty() && (llvm::isAlpha(Token[0]) || Token[0] == '_');
}

/// One at namespace scope.
struct Declaration {
  llvm::ArrayRef<llvm::StringRef> Tokens;
  /// What it declares; for a member, its class. None for an operator, and where
  /// the tokens leave a doubt.
  llvm::SmallVector<llvm::StringRef, 1> Names;
  /// It is of no use without each of these that is a class.
  llvm::SmallVector<llvm::StringRef, 1> Conditions;
  bool IsOwn = false, IsFunction = false, IsMember = false, IsTemplate = false;

  /// As far as its first brace.
  llvm::ArrayRef<llvm::StringRef> head() const {
    return Tokens.take_until([](llvm::StringRef Each) { return Each == "{"; });
  }
};

struct Outline {
  /// \p IsOwn is given a line marker's path.
  Outline(llvm::StringRef Preprocessed,
          llvm::function_ref<bool(llvm::StringRef)> IsOwn);
  /// The declarations point into the tokens.
  Outline(const Outline &) = delete;

  llvm::StringRef Text;
  /// All but the directives.
  std::vector<llvm::StringRef> Tokens;
  std::vector<Declaration> Declarations;
  llvm::DenseSet<llvm::StringRef> Classes;
};

} // namespace fpin

#endif

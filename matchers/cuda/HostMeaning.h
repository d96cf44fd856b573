// Digests all that a value of host code is made of: the writes that reach it,
// their tests, and the functions that they call.
#ifndef FPIN_MATCHERS_CUDA_HOSTMEANING_H
#define FPIN_MATCHERS_CUDA_HOSTMEANING_H

#include "matchers/HostLaunch.h"
#include "matchers/cuda/HostCode.h"
#include "llvm/ADT/SetVector.h"

namespace fpin {

/// With its scopes and template arguments, and with no line number.
std::string fullNameOf(const clang::NamedDecl &D);
std::string fullNameOf(clang::QualType Type, const clang::ASTContext &Context);

/// What tells an expression from another of its class with the same parts.
std::string labelOf(const clang::Expr &E, const clang::ASTContext &Context);

/// Such as `__LINE__`, or a macro's argument as a string: what changes with the
/// layout.
bool tellsOfLayout(const clang::Expr &E, const clang::ASTContext &Context);

/// One object reads one setting, and gathers what it met on the way.
class HostMeaning {
public:
  explicit HostMeaning(const HostCode &Code) : Code(Code) {}

  std::string of(const clang::Stmt *S);
  /// Which buffer a pointer is, as far as the code near it shows, and its
  /// offset. How the buffer was made and filled is not part of a launch.
  std::string ofPointer(const clang::Expr *E, unsigned Depth = 0);
  std::string ofGuards(llvm::ArrayRef<HostCode::Guard> Guards);
  /// The line at \p Where; without a place if it is in no file of the user's.
  HostStep stepAt(clang::SourceLocation Where, std::string Meaning) const;

  std::vector<HostStep> Steps;
  /// What the callers of these functions decide.
  llvm::SetVector<const clang::ParmVarDecl *> Parameters;
  llvm::SetVector<const clang::FunctionDecl *> Kernels;
  /// The first thing on the way of which the digest may not hold all.
  clang::SourceLocation Doubt;

private:
  std::string ofGuards(const clang::Stmt *S) {
    return ofGuards(Code.conditionOf(S));
  }
  void doubtUnless(bool IsFollowed, clang::SourceLocation Where);
  std::string ofParts(const clang::Expr &E);
  std::string ofSum(const clang::Expr &E);
  std::string ofName(const clang::Expr &Read, const clang::ValueDecl &Named,
                     const clang::ValueDecl *Member = nullptr);
  std::string ofStart(const clang::ValueDecl &Variable);
  std::string ofWrite(const HostCode::Write &Write);
  std::string ofFunction(const clang::FunctionDecl &F);
  std::string noted(clang::SourceLocation Where, std::string Meaning);
  /// Computes it once. What a loop or a recursion leads back to is a constant.
  std::string once(const void *Key, llvm::function_ref<std::string()> Compute);

  const HostCode &Code;
  llvm::DenseMap<const void *, std::string> Known;
  /// The functions whose calls are being read, arguments and all.
  std::vector<const clang::DeclContext *> Callees;
  /// It reads the parts of a constant, only for their lines.
  bool IsInConstant = false;
};

} // namespace fpin

#endif

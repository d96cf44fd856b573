// Digests all host code of a translation unit, for the launches that cannot be
// followed. Comments, layout, the names of locals and device code do not count.
#ifndef FPIN_MATCHERS_CUDA_HOSTTEXT_H
#define FPIN_MATCHERS_CUDA_HOSTTEXT_H

#include "matchers/HostLaunch.h"
#include "matchers/cuda/HostCode.h"
#include "llvm/ADT/SetVector.h"

namespace fpin {

class HostText {
public:
  explicit HostText(const HostCode &Code);

  /// Whether `HostCode::callsOf` may lack one: it is virtual, is called without
  /// its name, or is named where no function of the user's calls it.
  bool hasUnseenCalls(const clang::FunctionDecl &F) const;
  /// `AllHostCode`, with a step for each statement.
  LaunchSetting takeSetting() { return std::move(Setting); }

private:
  std::string ofDeclaration(const clang::ValueDecl &D);
  std::string ofVariable(const clang::VarDecl &Variable);
  std::string ofName(const clang::ValueDecl &Named, const clang::Expr &Use);
  std::string ofLambda(const clang::LambdaExpr &Lambda);
  std::string headOf(const clang::Stmt &S);
  std::string of(const clang::Stmt *S);
  std::string noted(clang::SourceLocation Where, std::string Meaning);

  const HostCode &Code;
  LaunchSetting Setting{AllHostCode.str(), "", "changed"};
  /// The functions and globals that the host may get to, a library's too.
  llvm::SetVector<const clang::Decl *> Reached;
  llvm::DenseSet<const clang::Expr *> Callees;
  llvm::DenseSet<const clang::Decl *> Escaped;
  /// Each has its number among those of the outermost function around it.
  llvm::DenseMap<const clang::Decl *, unsigned> Locals;
  llvm::DenseMap<const clang::DeclContext *, unsigned> LocalCounts;
};

} // namespace fpin

#endif

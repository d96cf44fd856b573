// An index of one function's body: who reads and writes each local, and where.
#ifndef FPIN_MATCHERS_CUDA_AST_CUDALOCALS_H
#define FPIN_MATCHERS_CUDA_AST_CUDALOCALS_H

#include "matchers/cuda/ast/CudaAst.h"
#include "clang/AST/ParentMap.h"
#include "llvm/ADT/StringSet.h"

namespace fpin {

/// The way from an object to a part of it, such as {".e", "[0]"}. A subscript
/// that is no literal is "[]".
using Steps = std::vector<std::string>;

/// The steps from `this` to what \p E names, if it names a part of that.
std::optional<Steps> stepsFromThis(const clang::Expr *E);

/// A local variable, or an element or member of one.
struct LocalPart {
  const clang::DeclRefExpr *Mention = nullptr;
  const clang::VarDecl *Variable = nullptr;
  Steps Path = {};
  std::vector<const clang::Expr *> Subscripts = {};
  /// The variable only points or refers to it, and others may as well.
  bool IsIndirect = false;

  /// Nothing for what is indirect.
  static std::optional<LocalPart> of(const clang::Expr *E);
  static std::optional<LocalPart> reachedBy(const clang::Expr *E);
  bool overlaps(const LocalPart &Other) const;
};

/// Positions are offsets in the function's file. What this index says only
/// proposes an edit; the verifier catches an alias that it misses.
class Locals {
public:
  struct Write {
    /// No variable for a write through a pointer, or a call that may make one.
    LocalPart Target;
    /// The assignment or the declaration statement.
    const clang::Stmt *Statement;
    /// What a declaration or a plain assignment stores.
    const clang::Expr *Value;
    Span Extent;
    /// As `Target`, but it may be indirect.
    LocalPart Place = {};
  };

  Locals(const clang::FunctionDecl &Function, const Spelling &Text);

  Span extentOf(const clang::Stmt *S) const;
  const clang::Stmt *parentOf(const clang::Stmt *S) const {
    return Parents.getParent(S);
  }
  /// The statement that \p S is, or is a part of.
  const clang::Stmt *statementOf(const clang::Stmt *S) const;
  /// The loops around \p Inner that are not around \p Outer, innermost first.
  std::vector<const clang::Stmt *> loopsBetween(const clang::Stmt *Inner,
                                                unsigned Outer) const;
  /// The declaration statement; null for a parameter.
  const clang::DeclStmt *declarationOf(const clang::VarDecl *V) const {
    return Declarations.lookup(V);
  }
  /// Whether the name of \p D means \p D at \p Offset.
  bool isVisible(const clang::ValueDecl *D, unsigned Offset) const;
  llvm::ArrayRef<const clang::DeclRefExpr *>
  mentionsOf(const clang::VarDecl *V) const;
  /// Whether a pointer or reference with another name may lead to it.
  bool mayHaveAlias(const LocalPart &Part) const;
  /// Whether another build may hand out \p V where this one does not: in a
  /// branch that was not taken, or by another definition of a macro.
  bool mayEscapeUnseen(const clang::VarDecl *V) const {
    return HasPlaceInMacro || HandedOut.contains(V->getName());
  }
  /// The places \p Within at which text that this build leaves out may change
  /// \p V: a macro's unused argument, or a branch that was not taken.
  std::vector<unsigned> hiddenWrites(const clang::VarDecl *V,
                                     Span Within) const;
  /// The innermost `if constexpr` whose untaken branch holds \p Offset, if any.
  const clang::IfStmt *discarderOf(unsigned Offset) const;

  const clang::FunctionDecl &Function;
  /// In the order in which they end.
  std::vector<Write> Writes;

private:
  void index(const clang::Stmt *S);
  void indexHiddenWrites();

  const Spelling &Text;
  clang::ParentMap Parents;
  llvm::DenseMap<const clang::VarDecl *, const clang::DeclStmt *> Declarations;
  llvm::DenseMap<const clang::VarDecl *,
                 std::vector<const clang::DeclRefExpr *>>
      Mentions;
  /// The names that Clang saw, and by name the others that may be written to.
  llvm::DenseSet<unsigned> Named;
  llvm::StringMap<std::vector<unsigned>> Hidden;
  llvm::StringSet<> HandedOut;
  bool HasPlaceInMacro = false;
  std::vector<std::pair<Span, const clang::IfStmt *>> Discarded;
};

} // namespace fpin

#endif

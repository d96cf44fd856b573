// What the parts of the CUDA matcher share: types, spellings and operations.
#ifndef FPIN_MATCHERS_CUDA_AST_CUDAAST_H
#define FPIN_MATCHERS_CUDA_AST_CUDAAST_H

#include "matchers/Site.h"
#include "matchers/cuda/ast/CudaConditions.h"
#include "support/Files.h"
#include "support/Macros.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace fpin {

Scalar scalarOf(clang::QualType Type);

/// The expression as it was written, before conversions and copies.
const clang::Expr *asWritten(const clang::Expr *E);

/// \p E without parentheses, temporaries, copies and casts that change nothing.
const clang::Expr *withoutWrappers(const clang::Expr *E);

/// A binary operation, whether it is built in, overloaded or an intrinsic.
struct Operation {
  char Symbol = 0;
  bool Compound = false;
  /// The name of the intrinsic, if it is spelled as one.
  llvm::StringRef Intrinsic;
  std::array<const clang::Expr *, 2> Operands{};
  clang::SourceLocation Location;
  /// The type that it is carried out in.
  clang::QualType Type;

  /// Recognises +, -, *, / and =.
  static std::optional<Operation> of(const clang::Expr *E);
};

/// If \p E is `-x` or `__hneg(x)`, x.
const clang::Expr *negatedIn(const clang::Expr *E);

/// What a function returns, if its body is one return statement.
const clang::Expr *onlyReturnOf(const clang::FunctionDecl &Function);

/// It points or refers to something that is not const.
bool isWritable(const clang::ParmVarDecl *P);

bool mentions(const clang::Stmt *S, const clang::VarDecl *V);

/// A call counts if it is given something that it could write to.
bool hasSideEffects(const clang::Stmt *S);

/// Finds where expressions are spelled, through macros too.
class Spelling {
public:
  Spelling(const clang::ASTContext &Context, const FileTexts &Texts,
           std::string Directory)
      : Context(Context), Sources(Context.getSourceManager()),
        Branches(Sources), Texts(Texts), Directory(std::move(Directory)) {}

  /// The user's file in which \p Loc is spelled; null for any other.
  const FileTexts::value_type *fileOf(clang::SourceLocation Loc) const;
  Position positionOf(clang::SourceLocation Loc) const;
  unsigned offsetOf(clang::SourceLocation Loc) const;
  /// The offset of \p Loc, or of the use of the macro that it comes from.
  unsigned expandedOffsetOf(clang::SourceLocation Loc) const;
  bool isInMacroBody(clang::SourceLocation Loc) const;

  /// The text of \p Range as it stands beside \p Anchor: in the same file,
  /// macro argument or macro body. Nothing if it is not whole there.
  std::optional<Span> spanOf(clang::SourceRange Range,
                             clang::SourceLocation Anchor) const;
  std::optional<std::string> textOf(clang::SourceRange Range,
                                    clang::SourceLocation Anchor) const;
  std::optional<Operand> operandOf(const clang::Expr *E,
                                   clang::SourceLocation Anchor) const;

  struct OwnFile {
    llvm::StringRef Text;
    clang::SourceLocation Start;
  };
  /// The user's files that this build reads.
  llvm::ArrayRef<OwnFile> ownFiles() const;
  /// In those files.
  MacroDefinitions definitionsOf(llvm::StringRef Macro) const;

  const clang::ASTContext &Context;
  const clang::SourceManager &Sources;
  const Conditions Branches;

private:
  clang::SourceLocation moveBeside(clang::SourceLocation Loc, bool AtEnd,
                                   clang::SourceLocation Anchor) const;
  unsigned tokenLength(clang::SourceLocation Loc) const;

  const FileTexts &Texts;
  std::string Directory;
  mutable llvm::DenseMap<clang::FileID, const FileTexts::value_type *> Files;
  mutable std::vector<OwnFile> Own;
  mutable std::optional<llvm::StringMap<MacroDefinitions>> Macros;
};

/// Mentions in text that the preprocessor skipped count too.
size_t countWord(llvm::StringRef Text, llvm::StringRef Word,
                 const clang::LangOptions &Language);

} // namespace fpin

#endif

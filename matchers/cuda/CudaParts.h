// The parts of the CUDA matcher, as they call each other.
#ifndef FPIN_MATCHERS_CUDA_CUDAPARTS_H
#define FPIN_MATCHERS_CUDA_CUDAPARTS_H

#include "matchers/cuda/ParseResult.h"
#include "matchers/cuda/ast/CudaAst.h"

namespace fpin {

ParseResult matchTranslationUnit(clang::ASTContext &Context,
                                 const Spelling &Text,
                                 llvm::ArrayRef<Pattern> Patterns);

std::vector<Site>
matchPatterns(clang::ASTContext &Context, const Spelling &Text,
              llvm::ArrayRef<Pattern> Patterns,
              llvm::ArrayRef<const clang::FunctionDecl *> Kernels);

struct Promotion {
  /// As Pattern::Promotion names them.
  std::vector<std::pair<std::string, const clang::Expr *>> Parts;
  /// Its operations.
  std::set<const clang::Expr *> Inside;
};

std::optional<Promotion> promotionAt(const clang::Expr *E,
                                     const clang::ASTContext &Context);

LaunchSite launchSiteOf(const clang::CUDAKernelCallExpr &Call,
                        const Spelling &Text);

/// The type of the first number in \p Type; "f32" if it has none.
std::string elementOf(clang::QualType Type, const clang::ASTContext &Context);

std::string symbolOf(const clang::FunctionDecl &Kernel);

KernelSignature signatureOf(const clang::FunctionDecl &Kernel,
                            const Spelling &Text);

} // namespace fpin

#endif

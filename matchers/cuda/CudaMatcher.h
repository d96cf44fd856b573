// Finds the sites of a CUDA translation unit. Clang's headers stop here.
#ifndef FPIN_MATCHERS_CUDA_CUDAMATCHER_H
#define FPIN_MATCHERS_CUDA_CUDAMATCHER_H

#include "matchers/Site.h"
#include "matchers/cuda/ParseResult.h"
#include "support/Files.h"

namespace fpin {

struct ParseRequest {
  std::string Source, Directory, Architecture, Standard;
  /// If empty, a few declarations stand in for CUDA's headers.
  std::string Toolkit;
  /// What nvcc gives the host preprocessor; the macros and paths are taken.
  std::vector<std::string> PreprocessorArguments;
  /// The texts that offsets refer to. Only these files yield sites.
  const FileTexts *Texts = nullptr;
  /// Those of them that are not as on disk.
  std::vector<std::string> Revised = {};
  /// If there are any, their matches are the sites.
  llvm::ArrayRef<Pattern> Patterns = {};
  /// Every file that is no system header yields sites too.
  bool FindsTexts = false;
  /// What `precompileHeaders` gave for the same flags, to start from.
  llvm::StringRef Precompiled = {};
  /// Reads the source as the host does, for its launches and not for sites.
  bool ReadsHost = false;
  /// Files on disk that this version did not have.
  std::set<std::string> Hidden = {};
};

llvm::Expected<ParseResult> parseCuda(const ParseRequest &Request);

/// The state of Clang after \p Includes, which stand in for the request's
/// source.
llvm::Expected<std::string> precompileHeaders(const ParseRequest &Request,
                                              llvm::StringRef Includes);

/// Empty if it is a matcher of expressions.
std::string problemWithQuery(llvm::StringRef Text);

/// FPIN_CLANG_RESOURCES, else beside the program, else where it was built.
llvm::Expected<std::string> findClangResources();

std::string clangVersion();

} // namespace fpin

#endif

// The languages that fpin reads, and the facts that tell them apart in reports:
// plain data.
#ifndef FPIN_MATCHERS_LANGUAGE_H
#define FPIN_MATCHERS_LANGUAGE_H

#include "llvm/ADT/StringRef.h"
#include <array>

namespace fpin {

enum class Language : uint8_t { Cuda, Triton };
constexpr std::array AllLanguages{Language::Cuda, Language::Triton};

struct LanguageFacts {
  /// As JSON and rule files spell it, and as prose does.
  llvm::StringLiteral Name, Title;
  llvm::StringLiteral Compiler, FusionOffSwitch;
  /// What starts a comment that ends with its line, and one that ends in `*/`.
  llvm::StringLiteral LineComment, BlockComment;
  /// What a build compiles, and why one that nobody asked for was checked.
  llvm::StringLiteral BuiltThing, WhyCompanion;
  /// How to keep fusion on for kernels that need it. {0} is their files.
  llvm::StringLiteral KeepFusion;
  /// A signed integer that overflows wraps round, and is not undefined.
  bool IndicesWrap;
};

inline const LanguageFacts &factsOf(Language Kind) {
  static constexpr LanguageFacts Facts[] = {
      {"cuda", "CUDA", "nvcc", "--fmad=false", "//", "/*", "kernel",
       "it includes an edited header",
       "Keep --fmad=true for {0}, or move those kernels into a file of their "
       "own and keep it there.",
       /*IndicesWrap=*/false},
      {"triton", "Triton", "Triton", "enable_fp_fusion=False", "#", "",
       "specialisation", "it calls an edited function",
       "Launch those Triton kernels with enable_fp_fusion=True.",
       /*IndicesWrap=*/true}};
  return Facts[static_cast<size_t>(Kind)];
}

/// `verify` takes two such files, as CUDA without its source.
inline bool isPtx(llvm::StringRef Path) { return Path.ends_with(".ptx"); }

inline Language languageOf(llvm::StringRef Path) {
  return Path.ends_with(".py") ? Language::Triton : Language::Cuda;
}

} // namespace fpin

#endif

// Identifies a module's variables and functions across two builds.
#ifndef FPIN_VERIFY_ISA_SYMBOLS_H
#define FPIN_VERIFY_ISA_SYMBOLS_H

#include "verify/isa/Ptx.h"
#include "llvm/ADT/SetVector.h"
#include <map>

namespace fpin {

/// Equal for two variables with the same name, size and initial contents,
/// those of the variables that they point to included.
std::string identityOf(const ptx::Module &M, const ptx::Variable &V);

/// All that a function can reach by name.
struct Reach {
  /// The function itself comes first.
  llvm::SetVector<const ptx::Function *> Functions;
  /// In global or constant memory.
  llvm::SetVector<const ptx::Variable *> Data;
  /// It calls through a pointer, so every function of the module is listed.
  bool CallsIndirectly = false;
};

Reach reachOf(const ptx::Module &M, const ptx::Function &F);

/// The function of \p M that has the name that \p F has in its own build.
const ptx::Function *counterpartOf(const ptx::Function &F,
                                   const ptx::Module &M);

/// For each shared array of a kernel that only \p New has, the identity of the
/// one like it that only \p Old has. Any pairing is sound, if neither calls.
std::map<const ptx::Variable *, std::string>
renamedSharedArrays(const ptx::Module &OldModule, const ptx::Function &Old,
                    const ptx::Module &NewModule, const ptx::Function &New);

/// Instruction for instruction, whatever their operands.
bool haveSameOperations(const ptx::Function &A, const ptx::Function &B);

/// The most threads that a block of the kernel may have.
uint64_t threadLimitOf(const ptx::Function &Kernel);

/// Whether the two take the same parameters and, but for that limit, allow the
/// same launches.
bool haveSameInterface(const ptx::Function &A, const ptx::Function &B);

/// The order of such sums is the hardware's to choose.
bool hasFloatAtomics(const ptx::Module &M, const ptx::Function &Kernel);

/// nvcc puts what is static into a scope of its own.
std::string withoutHiddenScopes(std::string Name);

/// A variable's name as the source spells it.
std::string variableName(llvm::StringRef Symbol);

/// The name as the source spells it, without the parameter list.
std::string readableName(llvm::StringRef Symbol);

/// The same without template arguments: one name for all instantiations.
std::string sourceName(llvm::StringRef Symbol);

/// One name for a kernel, whichever compiler has mangled \p Symbol.
std::string launchNameOf(llvm::StringRef Symbol);

/// As in "scale" for "math::scale<float>", and for its symbol.
std::string identifierOf(llvm::StringRef Kernel);

/// By its symbol, or by either of those names.
bool isKernelNamed(llvm::StringRef Symbol, llvm::StringRef Name);

} // namespace fpin

#endif

// One source file under one compiler, one set of flags and one architecture.
#ifndef FPIN_VERIFY_BUILD_H
#define FPIN_VERIFY_BUILD_H

#include "support/Cache.h"
#include "support/Process.h"
#include "verify/NvccFlags.h"
#include "verify/Overlay.h"

namespace fpin {

struct BuildSpec {
  /// A real path.
  std::string Source;
  /// What relative paths in the flags start from.
  std::string Directory;
  std::string Nvcc;
  std::vector<std::string> Flags;
  /// Unset for nvcc's own default.
  std::optional<Architecture> Target;

  bool operator==(const BuildSpec &) const = default;
};

enum class Fusion : uint8_t { AsConfigured, On, Off };

/// A departure from the user's own build.
struct Variant {
  Fusion Switch = Fusion::AsConfigured;
  bool LineInfo = false;
  bool Quiet = false;
};

/// Replays the three steps that `nvcc -cubin` would run: the preprocessor, cicc
/// and ptxas. The result is nvcc's, byte for byte, and each step can be fed,
/// varied and cached by itself.
class Build {
public:
  /// Also preprocesses the original, to learn what it includes.
  static llvm::Expected<Build> create(BuildSpec Spec, const Cache &Store);

  /// \p Edited stands in for files on disk. \p Prelude precedes the source.
  llvm::Expected<std::string> preprocess(const FileTexts &Edited,
                                         llvm::StringRef Prelude = "") const;
  llvm::Expected<std::string> compileToPtx(llvm::StringRef Preprocessed,
                                           Variant How) const;
  /// With \p OnlyKernel, the other kernels are left out.
  llvm::Expected<std::string> assemble(llvm::StringRef Ptx, Variant How,
                                       llvm::StringRef OnlyKernel = "") const;
  /// Runs nvcc's host-side front end, which sees the code without
  /// __CUDA_ARCH__.
  llvm::Error checkHostPass(const FileTexts &Edited) const;
  /// nvdisasm's listing of a cubin that has line information.
  llvm::Expected<std::string> disassemble(llvm::StringRef Cubin) const;

  const BuildSpec &spec() const { return Spec; }
  const std::string &architecture() const { return Arch; }
  const std::string &compilerVersion() const { return Version; }
  /// Those outside the toolkit and the system; the source comes first.
  const std::vector<Dependency> &dependencies() const { return Own; }
  /// The preprocessor's arguments, without the program, input and output.
  llvm::ArrayRef<std::string> preprocessorArguments() const {
    return llvm::ArrayRef(Preprocessor).drop_front();
  }
  /// The host compiler that nvcc uses.
  const std::string &hostCompiler() const { return Preprocessor[0]; }
  const std::string &toolkitRoot() const { return Toolkit; }
  /// Such as "c++17".
  std::string standard() const;

  /// The flag that keeps this build from fusing; empty if it fuses.
  std::string whyNoFusion(Fusion Switch) const;
  bool flushesToZero() const { return llvm::is_contained(Cicc, "-ftz=1"); }
  bool approximatesDivision() const {
    return llvm::is_contained(Cicc, "-prec_div=0");
  }
  bool usesFastMath() const { return llvm::is_contained(Cicc, "-fast-math"); }
  bool isRelocatable() const { return llvm::is_contained(Cicc, "--device-c"); }

private:
  Build(BuildSpec Spec, const Cache &Store)
      : Spec(std::move(Spec)), Store(&Store) {}
  /// The commands that nvcc would run for \p Phase, such as -cubin.
  llvm::Expected<std::string> dryRun(llvm::StringRef Phase) const;
  /// With \p Host, the host pass and its front end take the place of cicc's.
  llvm::Error readSteps(llvm::StringRef DryRun, bool Host);
  /// Runs a step on \p Input in a scratch directory, unless it is cached.
  llvm::Expected<std::string> runStep(std::vector<std::string> Arguments,
                                      llvm::StringRef InputName,
                                      llvm::StringRef Input,
                                      llvm::StringRef OutputName) const;

  BuildSpec Spec;
  const Cache *Store;
  std::string Arch, Version, Toolkit;
  std::vector<std::string> Environment, Preprocessor, Cicc, Ptxas;
  std::vector<Dependency> Own;
};

} // namespace fpin

#endif

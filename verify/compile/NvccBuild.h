// A build by nvcc.
#ifndef FPIN_VERIFY_COMPILE_NVCCBUILD_H
#define FPIN_VERIFY_COMPILE_NVCCBUILD_H

#include "support/Process.h"
#include "verify/compile/Build.h"
#include "verify/compile/NvccFlags.h"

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
  unsigned TimeLimit = DefaultTimeLimitSeconds;
  /// All the virtual architectures that the user's command builds for, which
  /// the source can see in __CUDA_ARCH_LIST__. Empty if there is only the
  /// target.
  std::set<std::string> Virtuals = {};
  /// What the user's command sets or takes away, as in Command::Environment.
  std::vector<std::string> Environment = {};

  bool operator==(const BuildSpec &) const = default;
};

/// The value that a command with these \p Changes to the environment sees.
std::optional<std::string> variableUnder(llvm::ArrayRef<std::string> Changes,
                                         llvm::StringRef Name);

/// Replays the three steps that `nvcc -cubin` would run: the preprocessor, cicc
/// and ptxas. The result is nvcc's, byte for byte, and each step can be fed,
/// varied and cached by itself.
class NvccBuild : public Build {
public:
  /// Also preprocesses the original, to learn what it includes. \p Past, which
  /// must outlive the build, stands in for the files on disk.
  static llvm::Expected<NvccBuild> create(BuildSpec Spec, const Cache &Store,
                                          const Snapshot *Past = nullptr);

  /// Runs no step, and so knows the flags but not what the source includes.
  static llvm::Expected<NvccBuild> plan(BuildSpec Spec, const Cache &Store);

  llvm::Expected<Assembly> compile(const FileTexts &Edited,
                                   Variant Setting) const override;
  /// \p Prelude precedes the source.
  llvm::Expected<std::string> preprocess(const FileTexts &Edited,
                                         llvm::StringRef Prelude = "") const;
  llvm::Expected<std::string>
  compileToPtx(llvm::StringRef Preprocessed, Variant Setting,
               std::string *Warnings = nullptr) const;
  /// Runs nvcc's host-side front end, which sees the code without
  /// __CUDA_ARCH__.
  llvm::Error checkHostPass(const FileTexts &Edited) const;
  /// See reachedOwnCode.
  llvm::Expected<std::string> reachedText(const FileTexts &Edited) const;

  /// nvcc's warnings that it has left code of the original out. They are known
  /// once that is compiled.
  const std::set<std::string> &droppedCode() const { return DroppedCode; }

  const BuildSpec &spec() const { return Spec; }
  /// The preprocessor's arguments, without the program, input and output.
  llvm::ArrayRef<std::string> preprocessorArguments() const {
    return llvm::ArrayRef(Preprocessor).drop_front();
  }
  /// The host compiler that nvcc uses.
  const std::string &hostCompiler() const { return Preprocessor[0]; }
  const std::string &toolkitRoot() const { return Toolkit; }
  /// The folders in which its flags have an #include look.
  std::set<std::string> searchPath() const;
  /// A digest of the original, preprocessed.
  const std::string &fingerprint() const { return Fingerprint; }
  /// Such as "c++17".
  std::string standard() const;

  std::string whyNoFusion(Fusion Switch) const override;
  bool isDebug() const override {
    return llvm::is_contained(Cicc, "-O0") && llvm::is_contained(Cicc, "-g");
  }
  std::optional<std::string> textRead(const std::string &File) const override {
    return llvm::expectedToOptional(textOf(File));
  }
  bool isRevised(const std::string &File) const override {
    return isOverlaid(File) && !Past->IsPresent;
  }
  /// Null if it reads what is on disk.
  const Snapshot *snapshot() const { return Past; }
  bool isOverlaid(const std::string &File) const {
    return Past && Past->Texts.contains(File);
  }
  llvm::Expected<std::string> textOf(const std::string &File) const {
    return isOverlaid(File) ? Past->Texts.at(File) : readFile(File);
  }
  std::optional<std::set<unsigned>>
  linesCompiled(const std::string &File) const override;
  bool flushesToZero() const { return llvm::is_contained(Cicc, "-ftz=1"); }
  bool approximatesDivision() const {
    return llvm::is_contained(Cicc, "-prec_div=0");
  }
  bool usesFastMath() const { return llvm::is_contained(Cicc, "-fast-math"); }
  bool isRelocatable() const override {
    return llvm::is_contained(Cicc, "--device-c");
  }
  bool makesDrafts() const override { return true; }

protected:
  llvm::Expected<std::string> nvdisasm() const override;

private:
  NvccBuild(BuildSpec Given, const Cache &Store)
      : Build(Given.Source, Given.Directory, Store), Spec(std::move(Given)) {
    TimeLimit = Spec.TimeLimit;
  }
  /// The commands that nvcc would run for \p Phase, such as -cubin.
  llvm::Expected<std::string> dryRun(llvm::StringRef Phase) const;
  llvm::Expected<std::string> runPreprocessor(const FileTexts &Edited,
                                              llvm::StringRef Prelude) const;
  /// Tells by a line marker's path whether a file is the project's.
  std::function<bool(llvm::StringRef)>
  fileTest(llvm::StringRef Preprocessed) const;
  void readDependencies(llvm::StringRef Preprocessed);
  /// With \p Host, the host pass and its front end take the place of cicc's.
  llvm::Error readSteps(llvm::StringRef DryRun, bool Host);

  BuildSpec Spec;
  const Snapshot *Past = nullptr;
  /// Guards the next two.
  std::shared_ptr<std::mutex> Lock = std::make_shared<std::mutex>();
  /// The same build with -ftz=true for --use_fast_math, made on first use.
  mutable std::shared_ptr<NvccBuild> Precise;
  mutable std::set<std::string> DroppedCode;
  /// Of the original, once that is compiled.
  std::shared_ptr<std::atomic<size_t>> KernelCount =
      std::make_shared<std::atomic<size_t>>();
  /// A draft has failed to compile where the whole text did not, or has lacked
  /// a kernel.
  std::shared_ptr<std::atomic<bool>> NeedsWholeText =
      std::make_shared<std::atomic<bool>>();
  std::string Toolkit, Fingerprint;
  std::vector<std::string> Preprocessor, Cicc;
};

} // namespace fpin

#endif

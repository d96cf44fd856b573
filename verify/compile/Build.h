// One source file under one compiler, one set of flags and one architecture.
// Every compiler ends in ptxas, which fpin runs itself, so that the step can be
// varied and cached.
#ifndef FPIN_VERIFY_COMPILE_BUILD_H
#define FPIN_VERIFY_COMPILE_BUILD_H

#include "support/Cache.h"
#include "support/Limits.h"
#include "verify/Variant.h"
#include "verify/compile/Overlay.h"

namespace fpin {

struct Assembly {
  std::string Ptx;
  /// The dynamic shared memory that a launch must give, if the compiler says.
  unsigned SharedBytes = 0;
};

class Build {
public:
  virtual ~Build() = default;

  /// \p Edited stands in for files on disk.
  virtual llvm::Expected<Assembly> compile(const FileTexts &Edited,
                                           Variant Setting) const = 0;
  /// Itself, or its twin under another release, whichever makes \p Setting.
  virtual const Build &makerOf(Variant Setting) const { return *this; }
  /// With \p OnlyKernels, which commas part, the others are left out.
  llvm::Expected<std::string> assemble(llvm::StringRef Ptx, Variant Setting,
                                       llvm::StringRef OnlyKernels = "") const;
  /// nvdisasm's listing of a cubin that has line information.
  llvm::Expected<std::string> disassemble(llvm::StringRef Cubin) const;

  /// A real path.
  const std::string &source() const { return Source; }
  /// What relative paths in line information start from.
  const std::string &directory() const { return Directory; }
  const std::string &architecture() const { return Arch; }
  const std::string &compilerVersion() const { return Version; }
  /// Those outside the toolkit and the system.
  const std::vector<Dependency> &dependencies() const { return Own; }

  const Cache &cache() const { return *Store; }

  /// The setting that keeps this build from fusing; empty if it fuses.
  virtual std::string whyNoFusion(Fusion Switch) const = 0;
  /// It is built for a debugger. The front end then fuses nothing, but ptxas
  /// still may.
  virtual bool isDebug() const { return false; }
  /// It reads the file as it was in a revision, so its lines are not today's.
  virtual bool isRevised(const std::string &File) const = 0;
  /// The file as this build reads it; nothing if that text is not at hand.
  virtual std::optional<std::string> textRead(const std::string &File) const;
  /// The lines of \p File that give the compiler code; nothing if the language
  /// leaves no text out.
  virtual std::optional<std::set<unsigned>>
  linesCompiled(const std::string &File) const {
    return std::nullopt;
  }
  virtual bool isRelocatable() const { return false; }
  /// See Variant::IsDraft.
  virtual bool makesDrafts() const { return false; }
  /// The language lets a block's threads part only where they exchange nothing.
  virtual bool runsInLockstep() const { return false; }

protected:
  Build(std::string Source, std::string Directory, const Cache &Store)
      : Source(std::move(Source)), Directory(std::move(Directory)),
        Store(&Store) {}

  virtual llvm::Expected<std::string> nvdisasm() const = 0;
  /// Runs a step on \p Input in a scratch directory, unless it is cached.
  llvm::Expected<std::string> runStep(std::vector<std::string> Arguments,
                                      llvm::StringRef InputName,
                                      llvm::StringRef Input,
                                      llvm::StringRef OutputName,
                                      std::string *Warnings = nullptr) const;

  std::string Source, Directory, Arch, Version;
  /// `Ptxas` reads unit.ptx and writes unit.cubin.
  std::vector<std::string> Environment, Ptxas;
  std::vector<Dependency> Own;
  const Cache *Store;
  /// For each step, in seconds.
  unsigned TimeLimit = DefaultTimeLimitSeconds;
};

} // namespace fpin

#endif

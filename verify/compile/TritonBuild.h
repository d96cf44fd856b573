// One specialisation of a Triton kernel, under the user's own Triton.
#ifndef FPIN_VERIFY_COMPILE_TRITONBUILD_H
#define FPIN_VERIFY_COMPILE_TRITONBUILD_H

#include "support/Python.h"
#include "verify/bundle/Bundle.h"
#include "verify/compile/Build.h"

namespace fpin {

struct Specialisation {
  enum OriginType : uint8_t { Recorded, Given, Inferred };

  /// A real path, and the kernel's name in that file.
  std::string File, Kernel;
  /// Its "arguments" and "options", which only the Python side reads.
  llvm::json::Object Settings;
  OriginType Origin = Inferred;
  /// It may never run, and so need not compile: an autotuner's candidate.
  bool Optional = false;
  /// What the user's program launched it on, if there was a GPU.
  std::vector<bundle::Launch> Launches = {};
  /// The command of this run made it.
  bool WasLaunched = false;
  /// For `verify`: the new version's `Settings`, if its launch has changed.
  std::optional<llvm::json::Object> NewSettings = std::nullopt;
  /// The grids, numbers and sizes of tensors that it was launched with.
  std::vector<llvm::json::Object> Outlines = {};
};

inline llvm::StringRef nameOf(Specialisation::OriginType Origin) {
  return std::array{"recorded", "given", "inferred"}[Origin];
}

/// Starts \p Program with fpin's modules, to read source alone. \p Revised
/// stands in for files on disk.
llvm::Expected<std::unique_ptr<Python>>
startPython(const std::string &Program, const FileTexts &Revised = {});
/// The same with Triton. Code that asks for its target while
/// it is imported is told \p Architecture.
llvm::Expected<std::unique_ptr<Python>>
startTriton(const std::string &Program, llvm::StringRef Architecture,
            const Snapshot &Revised = {},
            unsigned TimeLimit = DefaultTimeLimitSeconds);

class TritonBuild : public Build {
public:
  /// Also compiles the original, to learn what it calls and how ptxas is run.
  static llvm::Expected<std::unique_ptr<TritonBuild>>
  create(Specialisation Spec, std::string Architecture, Python &Triton,
         const Cache &Store);

  /// Compiles the original under the Triton that the user will move to.
  llvm::Error addNewRelease(Python &NewTriton);
  /// Null if it has none.
  const TritonBuild *newRelease() const { return Next.get(); }
  const Build &makerOf(Variant Setting) const override {
    return Setting.InNewRelease && Next ? *Next : *this;
  }

  llvm::Expected<Assembly> compile(const FileTexts &Edited,
                                   Variant Setting) const override;
  /// The tagged "ptx", and the "sites" that its tags number; and the "matches"
  /// of \p Patterns, each a text and its origin, "block-pointers", or null.
  /// Each site says what else it means to \p Newer.
  llvm::Expected<llvm::json::Object>
  probe(Fusion Switch, llvm::json::Array Patterns = {},
        const TritonBuild *Newer = nullptr) const;

  /// Of the text of the kernel and of all that it reads, without line numbers.
  llvm::Expected<std::string> digestOf(const FileTexts &Edited) const;

  std::string whyNoFusion(Fusion Switch) const override;
  bool isRevised(const std::string &File) const override {
    return llvm::is_contained(textsAt(Triton->about(), "revised"), File);
  }
  bool runsInLockstep() const override { return true; }

  const Specialisation &spec() const { return Spec; }
  Python &python() const { return *Triton; }
  std::string interpreter() const { return textAt(Triton->about(), "python"); }
  /// Its launch passes enable_fp_fusion=True.
  bool optsIn() const { return Original.getBoolean("option") == true; }
  /// What the environment lacks for that option to count; empty if nothing.
  std::string gate() const { return textAt(Original, "gate"); }
  /// The file that its library functions come from.
  std::string libdevice() const { return textAt(Triton->about(), "libdevice"); }
  /// Whether it compiles to other PTX with the library at \p Path.
  bool changesWithLibdevice(const std::string &Path) const;
  /// Whether the two spread the blocks that are "reduced", or "stored", over
  /// the threads alike.
  bool laysOutLike(const TritonBuild &Other, llvm::StringRef Blocks) const {
    return textsAt(objectAt(Original, "layouts"), Blocks) ==
           textsAt(objectAt(Other.Original, "layouts"), Blocks);
  }
  /// As --signature takes it.
  std::string signature() const { return textAt(Original, "signature"); }
  /// See BuildInfo::Config.
  std::string config() const { return textAt(Original, "config"); }
  std::string untuned() const { return textAt(Original, "untuned"); }
  /// Each Triton function that it may reach, as FILE:LINE.
  std::vector<std::string> functions() const {
    return textsAt(Original, "functions");
  }
  /// The parameters that remain at run time. Empty if fpin cannot launch it.
  std::vector<bundle::Field> fields() const;
  /// For each of those, a number that is promised to divide it.
  std::vector<int64_t> multiples() const;
  /// The largest of its constants that could be the size of a block.
  uint64_t blockSize() const {
    return Original.getInteger("block_size").value_or(1);
  }

protected:
  llvm::Expected<std::string> nvdisasm() const override;

private:
  TritonBuild(Specialisation Given, Python &Triton, const Cache &Store)
      : Build(Given.File, realPath("."), Store), Spec(std::move(Given)),
        Triton(&Triton) {}
  llvm::json::Object requestFor(Fusion Switch) const;
  /// Of all that a compile reads; see fpin_digests.py.
  llvm::Expected<const llvm::json::Object &>
  digestsOf(const FileTexts &Edited) const;
  /// From the cache, if it has one.
  llvm::Expected<llvm::json::Object>
  answerTo(llvm::json::Object Request, const FileTexts &Edited = {}) const;

  Specialisation Spec;
  Python *Triton;
  llvm::json::Object Original;
  std::unique_ptr<TritonBuild> Next;
  mutable std::mutex Lock;
  /// By a digest of the overlay.
  mutable std::map<std::string, llvm::json::Object> Digests;
};

} // namespace fpin

#endif

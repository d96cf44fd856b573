// What one compile gave: its PTX, its cubin, and ptxas's choices between them.
#ifndef FPIN_VERIFY_COMPILE_COMPILED_H
#define FPIN_VERIFY_COMPILE_COMPILED_H

#include "verify/Observation.h"
#include "verify/compile/Build.h"
#include "verify/isa/Cubin.h"
#include "verify/isa/Sass.h"
#include "verify/prover/Prover.h"

namespace fpin {

/// Several threads may each ask about a kernel of their own.
class Compiled {
public:
  static llvm::Expected<Compiled>
  create(const Build &Own, const FileTexts &Edited, Variant Setting);
  /// Puts its `listing` into the cache, if it is large enough to need one.
  static llvm::Error prepareListing(const Build &B, const FileTexts &Edited,
                                    Variant Setting);

  const ptx::Module &ptx() const { return *Ptx; }
  const Cubin &cubin() const { return Code; }
  const Build &build() const { return *Origin; }
  Variant variant() const { return Setting; }
  unsigned sharedBytes() const { return SharedBytes; }

  /// The kernels, and under -rdc the device functions that other files can
  /// call.
  std::vector<const ptx::Function *> entryPoints() const;

  /// A draft of the same with line information, built on first use.
  llvm::Expected<Compiled &> withLines();

  /// The text of a source file as it was compiled, edits included.
  std::optional<std::string> textOf(const std::string &File) const;

  /// No reason, if the listing shows the real machine code of \p F.
  llvm::Expected<Reason> whyUnlisted(const ptx::Function &F);
  /// \p F together with what ptxas did to it. It must be listed.
  llvm::Expected<Subject> subject(const ptx::Function &F);
  /// The same for one who only asks what fused, which often takes no listing.
  llvm::Expected<Subject> fusionsOf(const ptx::Function &F);

  /// Nobody will ask about other kernels, so the listing may leave them out.
  void listOnly(llvm::ArrayRef<const ptx::Function *> Kernels);
  /// Made on first use.
  llvm::Expected<const sass::Listing &> listing();
  /// It has been, though it may be released by now.
  bool isListed() const;
  /// Frees what is large, and can be read from the cache again. No other thread
  /// may be using it.
  void release();

  /// From now on `subject` shows these sums as if they had not fused, and so no
  /// longer speaks for the cubin.
  void readAsUnfused(std::set<InstructionRef> Sums) {
    Unfused = std::move(Sums);
    Accounts.clear();
    Unaccounted.clear();
  }
  bool isReadAsBuilt() const { return Unfused.empty(); }

  /// See Subject.
  bool HasOldIndices = false;

private:
  Compiled(const Build &B, Variant Setting, std::unique_ptr<ptx::Module> Ptx,
           Cubin Code, unsigned SharedBytes)
      : Origin(&B), Setting(Setting), Ptx(std::move(Ptx)),
        Code(std::move(Code)), SharedBytes(SharedBytes) {}

  /// The cubin with line information that is to be listed.
  llvm::Expected<Cubin> assembleWithLines() const;
  /// Whether ptxas is seen to fuse nothing in the kernel, without a listing.
  bool isSameUnfused(const ptx::Function &F);
  llvm::Expected<Contractions> account(const ptx::Function &F);
  Subject withUnfused(const ptx::Function &F, Contractions &Made) const;

  /// Guards what is made on first use.
  std::unique_ptr<std::recursive_mutex> Lock =
      std::make_unique<std::recursive_mutex>();
  const Build *Origin;
  Variant Setting;
  std::unique_ptr<ptx::Module> Ptx;
  Cubin Code;
  unsigned SharedBytes;
  std::optional<sass::Listing> Listing;
  bool WasListed = false;
  /// The kernels of a partial listing, as ptxas takes them.
  std::string OnlyListed;
  /// The cubin that the listing shows.
  std::optional<Cubin> Listed;
  /// Of the same PTX, with ptxas forbidden to fuse.
  std::optional<Cubin> WithoutFusion;
  FileTexts Edited;
  std::unique_ptr<Compiled> WithLines;
  /// The build whose `WithLines` this is.
  Compiled *WithoutLines = nullptr;
  std::map<const ptx::Function *, Contractions> Accounts, Unaccounted;
  std::set<InstructionRef> Unfused;
};

} // namespace fpin

#endif

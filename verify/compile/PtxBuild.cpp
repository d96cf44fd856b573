#include "verify/compile/PtxBuild.h"
#include "verify/compile/Toolchain.h"
#include "verify/isa/Ptx.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin {

Expected<PtxBuild> PtxBuild::create(const std::string &File,
                                    std::string Architecture,
                                    unsigned TimeLimit, const Cache &Store) {
  PtxBuild B(File, sys::path::parent_path(File).str(), Store);
  FPIN_TRY(Bytes, readFile(File));
  // NVRTC counts the zero that ends its text.
  B.Text = ptx::oneStatementPerLine(StringRef(Bytes).rtrim('\0'));
  SmallVector<StringRef> Target;
  if (!Regex("^[ \t]*\\.target[ \t]+(sm_[0-9]+[af]?)", Regex::Newline)
           .match(B.Text, &Target))
    return fail(displayPath(File) + " is not PTX: it has no .target line");
  Expected<std::unique_ptr<ptx::Module>> Module = ptx::Module::parse(B.Text);
  if (!Module)
    return fail(displayPath(File) + ": " + toString(Module.takeError()));
  for (const std::string &Name : make_second_range((*Module)->Files))
    if (std::string Path = realPath(Name, B.Directory);
        sys::fs::exists(Path) && !StringRef(Name).starts_with("/usr/"))
      B.Own.push_back({Path, Path});

  FPIN_TRY(Assembler, findPtxas());
  FPIN_CHECK(versionOf(Assembler).moveInto(B.Version));
  B.Arch = Architecture.empty() ? Target[1].str() : std::move(Architecture);
  B.Ptxas = {Assembler, "-arch=" + B.Arch, "unit.ptx", "-o", "unit.cubin"};
  B.TimeLimit = TimeLimit;
  if (Error Failure = B.assemble(B.Text, {}, "").takeError())
    return fail(displayPath(File) + ": " + toString(std::move(Failure)));
  return B;
}

Expected<std::string> PtxBuild::nvdisasm() const {
  return findNvdisasm(ptxas());
}

} // namespace fpin

#include "tools/languages/Unit.h"

#include "tools/project/Tree.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Observe.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

Error Unit::analyse(Invocation &Run, const FileTexts &Texts) {
  Fusion Switch = Run.referenceFusion();
  FPIN_TRY(Built, Compiled::create(build(), {}, {Switch}));
  Reference = std::make_unique<Compiled>(std::move(Built));
  for (const ptx::Function *F : Reference->entryPoints())
    Kernels.push_back({F, {}});
  const Rule &Active = Run.Active;
  WhyInert = Active.looksAtSums() ? build().whyNoFusion(Switch)
             : Active.NeedsFastMath && !math().Fast
                 ? "this build has no --use_fast_math"
                 : "";

  HasArithmetic = !Active.looksAtSums() || hasFloatArithmetic(Reference->ptx());
  if (!applies() || !HasArithmetic)
    return Error::success();
  if (!Active.looksAtSums())
    return match(Run, Texts);
  // A site takes both a product and a sum.
  if (hasProductAndSum(Reference->ptx()))
    FPIN_CHECK(observeSums(Texts, Switch));
  if (!Run.unfusesAll())
    return Error::success();

  // The build that fuses has shown the sites. The one that does not is to be
  // kept.
  FPIN_TRY(Unfused, Compiled::create(build(), {}, {Fusion::Off}));
  auto Wanted = std::make_unique<Compiled>(std::move(Unfused));
  for (Kernel &K : Kernels) {
    K.Function = counterpartOf(*K.Function, Wanted->ptx());
    if (!K.Function)
      return fail("with fusion off it has other kernels");
    K.Seen.Sums.clear();
  }
  Reference = std::move(Wanted);
  return Error::success();
}

Error Unit::observeSums(const FileTexts &Texts, Fusion Switch) {
  Expected<std::string> Ptx = probe(Texts, Switch);
  if (!Ptx)
    return Sites.empty() ? Ptx.takeError()
                         : fail("fpin's probe of it does not compile, which is "
                                "a bug in fpin: " +
                                toString(Ptx.takeError()));
  FPIN_TRY(Probe, ptx::Module::parse(std::move(*Ptx)));
  for (Kernel &K : Kernels) {
    FPIN_TRY(Seen, observe(*Reference, *K.Function, *Probe, [&](unsigned Site) {
               return Site < Sites.size() &&
                      Sites[Site].Types.contains(Scalar::Vector);
             }));
    interpret(Seen);
    K.Seen = std::move(Seen);
  }
  return Error::success();
}

FileTexts Unit::overlayOf(const FileTexts &Edited,
                          const HelperPlacement &Helpers) const {
  FileTexts Own;
  auto Add = [&](const std::string &Path) {
    auto It = Edited.find(Path);
    if (It != Edited.end())
      Own.insert(*It);
    return It != Edited.end();
  };
  for (const Dependency &File : build().dependencies()) {
    if (!Add(File.Real))
      continue;
    if (auto It = Helpers.Modules.find(File.Real); It != Helpers.Modules.end())
      Add(It->second.Path);
    else if (!isPython(File.Real) && !Helpers.Path.empty() &&
             !Add(Helpers.Path) &&
             StringRef(Own[File.Real])
                 .contains(sys::path::filename(Helpers.Path)))
      // It has all that is needed already, but this build may not include it
      // yet.
      Own[Helpers.Path] = Helpers.Existing;
  }
  return Own;
}

std::string Unit::identityOf(const FileTexts &Overlay) const {
  SmallVector<StringRef> Parts;
  for (const auto &[Path, Text] : Overlay)
    Parts.append({Path, Text});
  return digest(Parts);
}

std::string Unit::labelOf(const Kernel &K) const {
  return readableName(K.Function->Name) + " [" + build().architecture() + "]";
}

} // namespace fpin

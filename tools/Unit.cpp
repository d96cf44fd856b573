#include "tools/Unit.h"

#include "tools/Tree.h"
#include "verify/Observe.h"
#include "verify/Opcodes.h"
#include "verify/Symbols.h"

using namespace llvm;

namespace fpin {

static bool hasArithmetic(const ptx::Function &F) {
  return !F.Unreadable.empty() ||
         any_of(F.Instructions, [](const ptx::Instruction &I) {
           return is_contained({"add", "sub", "mul", "fma", "mad", "div"},
                               I.Opcode) &&
                  any_of(typesOf(I), [&](StringRef Type) {
                    return floatTypeOf(I, Type).has_value();
                  });
         });
}

Error Unit::analyse(Invocation &Run, const FileTexts &Texts) {
  Fusion Switch = Run.referenceFusion();
  FPIN_TRY(Built, Compiled::create(build(), {}, {Switch}));
  Reference = std::make_unique<Compiled>(std::move(Built));
  for (const ptx::Function *F : Reference->entryPoints())
    Kernels.push_back({F, {}});
  Fuses = build().whyNoFusion(Switch).empty();
  HasArithmetic = any_of(Reference->ptx().Functions, hasArithmetic);
  if (!Fuses || !HasArithmetic)
    return Error::success();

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
    else if (!isPython(File.Real))
      Add(Helpers.Path);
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

#include "tools/Unit.h"
#include "rewriters/Probe.h"
#include "tools/Builds.h"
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
  FPIN_TRY(Text, B.preprocess({}));
  FPIN_TRY(Built, Compiled::create(B, Text, {Switch}));
  Reference = std::make_unique<Compiled>(std::move(Built));
  for (const ptx::Function *F : Reference->entryPoints())
    Kernels.push_back({F, {}});
  Fuses = B.whyNoFusion(Switch).empty();
  HasArithmetic = any_of(Reference->ptx().Functions, hasArithmetic);
  if (!Fuses || !HasArithmetic)
    return Error::success();

  FPIN_TRY(Found, parseSource(B, Texts));
  Parsed = std::move(Found);
  FPIN_TRY(Probe, compileProbe(Texts, Switch));
  for (Kernel &K : Kernels) {
    FPIN_TRY(Seen, observe(*Reference, *K.Function, *Probe, [&](unsigned Site) {
               return Site < Parsed.Sites.size() &&
                      Parsed.Sites[Site].Types.contains(Scalar::Vector);
             }));
    K.Seen = std::move(Seen);
  }
  return Error::success();
}

Expected<std::unique_ptr<ptx::Module>>
Unit::compileProbe(const FileTexts &Texts, Fusion Switch) const {
  auto Attempt =
      [&](function_ref<bool(const Site &)> Skip) -> Expected<std::string> {
    FPIN_TRY(Text, B.preprocess(makeProbe(Parsed.Sites, Texts, Skip),
                                probePrelude()));
    return B.compileToPtx(Text, {Switch, /*LineInfo=*/true, /*Quiet=*/true});
  };
  Expected<std::string> Ptx = Attempt([](const Site &) { return false; });
  if (!Ptx) {
    // A tag can disturb overloading, or a macro's use that Clang did not see.
    consumeError(Ptx.takeError());
    Ptx = Attempt([](const Site &S) {
      return S.InMacro || S.Types.contains(Scalar::Other) ||
             S.Types.contains(Scalar::Vector);
    });
  }
  if (!Ptx)
    return fail(
        "fpin's probe of it does not compile, which is a bug in fpin: " +
        toString(Ptx.takeError()));
  return ptx::Module::parse(std::move(*Ptx));
}

FileTexts Unit::overlayOf(const FileTexts &Edited,
                          const std::string &HelperPath) const {
  FileTexts Own;
  for (const Dependency &File : B.dependencies())
    if (auto It = Edited.find(File.Real); It != Edited.end())
      Own.insert(*It);
  if (auto It = Edited.find(HelperPath); It != Edited.end() && !Own.empty())
    Own.insert(*It);
  return Own;
}

std::string Unit::labelOf(const Kernel &K) const {
  return readableName(K.Function->Name) + " [" + B.architecture() + "]";
}

} // namespace fpin

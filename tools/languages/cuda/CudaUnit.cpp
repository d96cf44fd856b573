#include "tools/languages/cuda/CudaUnit.h"
#include "rewriters/cuda/Probe.h"
#include "tools/languages/cuda/Builds.h"
#include "tools/languages/cuda/Spellings.h"
#include "tools/launches/LaunchSites.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

BuildReport CudaUnit::describe(Fusion Switch) const {
  return {Nvcc.source(),     Nvcc.architecture(),
          Nvcc.spec().Nvcc,  Nvcc.compilerVersion(),
          Nvcc.spec().Flags, Nvcc.whyNoFusion(Switch)};
}

Error CudaUnit::parse(const FileTexts &Texts, ArrayRef<Pattern> Patterns) {
  FPIN_TRY(Found, parseSource(Nvcc, Texts, Patterns));
  Sites = std::move(Found.Sites);
  Signatures = std::move(Found.Kernels);
  ParseErrors = std::move(Found.Errors);
  return Error::success();
}

Expected<std::string> CudaUnit::probe(const FileTexts &Texts, Fusion Switch) {
  FPIN_CHECK(parse(Texts));
  auto Attempt =
      [&](function_ref<bool(const Site &)> Skip) -> Expected<std::string> {
    FPIN_TRY(Text,
             Nvcc.preprocess(makeProbe(Sites, Texts, Skip), probePrelude()));
    return Nvcc.compileProbe(Text, {Switch, /*LineInfo=*/true, /*Quiet=*/true});
  };
  Expected<std::string> Ptx = Attempt([](const Site &) { return false; });
  if (Ptx)
    return Ptx;
  // A tag can disturb overloading, or a macro's use that Clang did not see.
  consumeError(Ptx.takeError());
  return Attempt([](const Site &S) {
    return S.InMacro || S.Types.contains(Scalar::Other) ||
           S.Types.contains(Scalar::Vector);
  });
}

/// The source lines that have become arithmetic in double.
static std::set<Position> linesWithDoubles(const ptx::Module &M,
                                           const ptx::Function &Kernel) {
  std::set<Position> Spelled, Lines;
  for (const ptx::Function *F : reachOf(M, Kernel).Functions)
    for (const ptx::Instruction &I : F->Instructions)
      if (I.has("f64"))
        for (const Position &Each : M.positionsOf(I))
          if (Spelled.insert(Each).second)
            Lines.insert({realPath(Each.File), Each.Line});
  return Lines;
}

Error CudaUnit::match(const Invocation &Run, const FileTexts &Texts) {
  const Rule &Active = Run.Active;
  FPIN_CHECK(parse(Texts, Active.Patterns));
  if (Active.Spellings)
    FPIN_CHECK(observeSpellings(Active, Nvcc, Texts, Sites));
  // The compiler undoes a promotion that cannot change the result.
  std::unique_ptr<ptx::Module> WithLines;
  if (Active.Patterns[0].Kind == Pattern::Promotion && !Sites.empty()) {
    FPIN_TRY(Made,
             Nvcc.compile({}, {Run.referenceFusion(), /*LineInfo=*/true}));
    FPIN_TRY(Parsed, ptx::Module::parse(std::move(Made.Ptx)));
    WithLines = std::move(Parsed);
  }
  for (Kernel &K : Kernels) {
    FPIN_TRY(Signature, signatureOf(*K.Function));
    const ptx::Function *Twin =
        WithLines ? counterpartOf(*K.Function, *WithLines) : nullptr;
    std::set<Position> Doubles =
        Twin ? linesWithDoubles(*WithLines, *Twin) : std::set<Position>();
    std::string Name = sourceName(K.Function->Name);
    auto IsThis = [&](StringRef Symbol) {
      // Any instantiation may be the one whose name Clang spells otherwise.
      return Signature ? Symbol == Signature->Symbol
                       : sourceName(Symbol) == Name;
    };
    for (auto [Number, S] : enumerate(Sites))
      if (any_of(S.Match->Kernels, IsThis) &&
          (!WithLines || any_of(S.Match->Lines, [&](const Position &Line) {
            return Doubles.contains(Line);
          })))
        K.Seen.Uses.emplace_back().Site = Number;
  }
  return Error::success();
}

Error CudaUnit::checkHostSide(const FileTexts &Overlay) const {
  // Only a helper reads differently on the host.
  if (none_of(make_second_range(Overlay),
              [](StringRef Text) { return Text.contains("fpin::"); }))
    return Error::success();
  Error Broken = Nvcc.checkHostPass(Overlay);
  // A file that never built there is no fault of the edit's.
  if (Broken && errorToBool(Nvcc.checkHostPass({}))) {
    consumeError(std::move(Broken));
    return Error::success();
  }
  return Broken;
}

Expected<const KernelSignature *>
CudaUnit::signatureOf(const ptx::Function &Kernel) {
  if (!Signatures) {
    FileTexts Texts;
    for (const Dependency &File : Nvcc.dependencies()) {
      FPIN_TRY(Text, Nvcc.textOf(File.Real));
      Texts[File.Real] = Text;
    }
    FPIN_CHECK(parse(Texts));
  }
  // Clang and nvcc mangle some template arguments in different ways.
  StringRef Name = Kernel.Name;
  auto It = find_if(*Signatures, [&](const KernelSignature &S) {
    return S.Symbol == ptx::stableName(Name);
  });
  if (It == Signatures->end())
    It = find_if(*Signatures, [&](const KernelSignature &S) {
      return withoutHiddenScopes(readableName(S.Symbol)) ==
             withoutHiddenScopes(readableName(Name));
    });
  return It == Signatures->end() ? nullptr : &*It;
}

Error CudaUnit::describeLaunch(GpuRequest &Into) {
  FPIN_TRY(Signature, signatureOf(*Into.Kernel));
  if (!Signature)
    return Error::success();
  for (const KernelSignature::Field &F : Signature->Fields)
    Into.Fields.push_back(
        {F.Name, F.Parameter, F.Offset, F.Size, F.IsPointer, F.Type});
  for (const SizedLaunch &Each : sizeLaunches(*Signature))
    Into.Shapes.push_back(Each.Shape);
  return Error::success();
}

} // namespace fpin

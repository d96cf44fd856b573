#include "tools/languages/cuda/CudaUnit.h"
#include "rewriters/cuda/Probe.h"
#include "support/Serial.h"
#include "tools/languages/cuda/Builds.h"
#include "tools/languages/cuda/CudaReading.h"
#include "tools/languages/cuda/Spellings.h"
#include "tools/launches/LaunchSites.h"
#include "tools/scenarios/HostScenarios.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

BuildInfo CudaUnit::describe() const {
  BuildInfo Info = Unit::describe();
  Info.Kind = Language::Cuda;
  Info.Compiler = Nvcc.spec().Nvcc;
  Info.Flags = Nvcc.spec().Flags;
  return Info;
}

void CudaUnit::logGaps(ProblemLog &Log) const {
  for (const std::string &Warning : Nvcc.droppedCode())
    Log.notCovered(Nvcc.source(),
                   "nvcc drops the device code that reaches this call: " +
                       Warning);
  logUnread(Unread, Log);
}

Error CudaUnit::parse(const FileTexts &Texts, ArrayRef<Pattern> Patterns) {
  FPIN_TRY(Found, parseSource(Nvcc, Texts, Patterns));
  Sites = std::move(Found.Sites);
  Signatures = std::move(Found.Kernels);
  Loops = std::move(Found.Loops);
  Library = std::move(Found.Library);
  ParseErrors = std::move(Found.Errors);
  Unread = std::move(Found.Unread);
  return Error::success();
}

static Expected<std::string> compileProbe(const NvccBuild &Nvcc, Fusion Switch,
                                          ArrayRef<Site> Sites,
                                          const FileTexts &Texts) {
  auto Attempt =
      [&](function_ref<bool(const Site &)> Skip) -> Expected<std::string> {
    FPIN_TRY(Text, Nvcc.preprocess(makeProbe(Sites, Texts, Skip),
                                   probePrelude(Sites)));
    return Nvcc.compileToPtx(
        Text,
        {.Switch = Switch, .LineInfo = true, .Quiet = true, .IsDraft = true});
  };
  Expected<std::string> Ptx = Attempt([](const Site &) { return false; });
  if (Ptx)
    return Ptx;
  // A tag can disturb overloading, or a macro's use that Clang did not see.
  consumeError(Ptx.takeError());
  return Attempt([](const Site &S) {
    return S.InMacro || S.Types.contains(Scalar::Other) ||
           S.Types.contains(Scalar::Vector) || S.Class || S.Library;
  });
}

Expected<std::string> CudaUnit::probe(const FileTexts &Texts) {
  FPIN_CHECK(parse(Texts));
  return compileProbe(Nvcc, Switch, Sites, Texts);
}

Guesses CudaUnit::guessProbe(Fusion Wanted, const FileTexts &Texts) const {
  if (!Nvcc.whyNoFusion(Wanted).empty())
    return {};
  return {[this, Wanted, &Texts] {
            if (std::optional<ParseResult> Found =
                    expectedToOptional(parseSource(Nvcc, Texts)))
              consumeError(
                  compileProbe(Nvcc, Wanted, Found->Sites, Texts).takeError());
          },
          [this, Wanted] {
            consumeError(Compiled::prepareListing(Nvcc, {}, {Wanted}));
          }};
}

Guesses CudaUnit::guessBuilds(const FileTexts &Overlay,
                              ArrayRef<Variant> Settings) const {
  Guesses All;
  All.emplace_back([this, &Overlay] { consumeError(checkHostSide(Overlay)); });
  for (const Variant &Each : Settings)
    All.emplace_back([this, &Overlay, Each] {
      consumeError(Compiled::create(Nvcc, Overlay, Each).takeError());
    });
  for (const Variant &Each : Settings)
    All.emplace_back([this, &Overlay, Each] {
      consumeError(Compiled::prepareListing(Nvcc, Overlay, Each));
    });
  return All;
}

Error CudaUnit::trySpellings(SpellingsOf Spellings, Variant Other,
                             const FileTexts &Texts) {
  return observeSpellings(Spellings, Other, Nvcc, Texts, Sites);
}

Error CudaUnit::match(ArrayRef<Pattern> Patterns, const FileTexts &Texts) {
  FPIN_CHECK(parse(Texts, Patterns));
  for (Kernel &K : Kernels) {
    FPIN_TRY(Signature, signatureOf(*K.Function));
    std::string Name = sourceName(K.Function->Name);
    auto IsThis = [&](StringRef Symbol) {
      // Any instantiation may be the one whose name Clang spells otherwise.
      return Signature ? Symbol == Signature->Symbol
                       : sourceName(Symbol) == Name;
    };
    for (auto [Number, S] : enumerate(Sites))
      if (any_of(S.Match->Kernels, IsThis))
        K.Seen.Uses.emplace_back().Site = Number;
  }
  return Error::success();
}

Error checkHostSideOf(const NvccBuild &B, const FileTexts &Overlay) {
  // Only a helper reads differently on the host.
  if (none_of(make_second_range(Overlay), [](StringRef Text) {
        return Text.contains("fpin::") || Text.contains("FPIN_");
      }))
    return Error::success();
  Error Broken = B.checkHostPass(Overlay);
  // A file that never built there is no fault of the edit's.
  if (Broken && errorToBool(B.checkHostPass({}))) {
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

Expected<const ParseResult &> CudaUnit::hostSide() {
  if (HostSide)
    return *HostSide;
  ParseRequest Request = requestFor(Nvcc);
  FileTexts Texts;
  bool MayLaunch = false;
  for (const Dependency &File : Nvcc.dependencies()) {
    FPIN_TRY(Text, Nvcc.textOf(File.Real));
    if (Texts.emplace(File.Real, Text).second && Nvcc.isOverlaid(File.Real))
      Request.Revised.push_back(File.Real);
    std::string Dense = withoutSpaces(Text);
    MayLaunch |=
        any_of(std::array{"<<<", "Launch", "KernelNode"},
               [&](StringRef Word) { return StringRef(Dense).contains(Word); });
  }
  if (!MayLaunch)
    return HostSide.emplace();
  Request.Texts = &Texts;
  Request.ReadsHost = true;
  std::string Key = digest({"host side", ownStamp(), Nvcc.fingerprint(),
                            toBytes(Nvcc.spec(), Texts)});
  FPIN_TRY(Bytes,
           Nvcc.cache().getOrCompute(Key, [&]() -> Expected<std::string> {
             FPIN_TRY(Parsed, parseCuda(Request));
             return toBytes(Parsed);
           }));
  HostSide = fromBytes<ParseResult>(Bytes);
  for (HostLaunch &Each : HostSide->Launches)
    for (const std::string &Symbol : std::exchange(Each.Kernels, {}))
      Each.Kernels.insert(launchNameOf(Symbol));
  return *HostSide;
}

Expected<Scenarios> CudaUnit::scenariosWith(Unit &New, Contest &Of, bool) {
  FPIN_TRY(Before, hostSide());
  FPIN_TRY(After, static_cast<CudaUnit &>(New).hostSide());
  return hostScenarios(Of, {HostSource{Before.Program, Before.Launches},
                            HostSource{After.Program, After.Launches}});
}

Expected<std::vector<uint64_t>>
CudaUnit::soleBlockOf(const ptx::Function &Kernel) {
  Expected<const ParseResult &> Host = hostSide();
  if (!Host)
    return Host.takeError();
  std::string Name = launchNameOf(Kernel.Name);
  std::set<std::vector<uint64_t>> Blocks;
  for (const HostLaunch &Each : Host->Launches)
    if (!Each.IsIndirect &&
        (Each.Kernels.empty() || Each.Kernels.contains(Name)))
      Blocks.insert(Each.FixedBlock);
  return Blocks.size() == 1 ? *Blocks.begin() : std::vector<uint64_t>();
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
  Into.Constants = constantArgumentsOf(*Signature);
  return Error::success();
}

} // namespace fpin

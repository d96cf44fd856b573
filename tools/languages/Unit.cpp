#include "tools/languages/Unit.h"

#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Observe.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin {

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

/// The compiler works out a sum of constants, unfused, but never an fma. So an
/// fma in its place may round otherwise, and leaves the sums after it free to
/// fuse. Those count as unfused products; other folded sums are dropped.
static void keepFoldingThatMatters(ArrayRef<Site> Sites,
                                   MutableArrayRef<Unit::Kernel> Kernels) {
  std::set<unsigned> Fusing;
  for (const Unit::Kernel &K : Kernels)
    for (const SumUse &Use : K.Seen.Uses)
      if (Use.FusedSide)
        Fusing.insert(Use.Site);
  for (Unit::Kernel &K : Kernels) {
    for (SumUse &Use : K.Seen.Uses) {
      bool IsExposed = any_of(Use.ConstantsFrom, [&](unsigned Site) {
        return Fusing.contains(Site);
      });
      bool Matters = Fusing.contains(Use.Site)
                         ? !Use.Indifferent && (IsExposed || Use.isFolded())
                         : IsExposed;
      for (unsigned Side : {0, 1})
        if (Matters && !Use.FusedSide && Use.IsConstant[Side] &&
            Sites[Use.Site].Flows[Side])
          Use.IsProduct[Side] = Use.CouldFuse[Side] = true;
    }
    erase_if(K.Seen.Uses, [](const SumUse &Use) {
      return Use.isFolded() && !is_contained(Use.IsProduct, true);
    });
  }
}

Error Unit::compile(Fusion Wanted) {
  Switch = Wanted;
  FPIN_TRY(Built, Compiled::create(build(), {}, {Switch}));
  Reference = std::make_unique<Compiled>(std::move(Built));
  Kernels.clear();
  for (const ptx::Function *F : Reference->entryPoints())
    Kernels.push_back({F, {}});
  return Error::success();
}

Error Unit::findSites(const Rule &Active, const FileTexts &Texts,
                      Workers &Threads) {
  SaveAndRestore Lent(Pool, &Threads);
  assert(Reference && "sites are found in a compiled unit");
  WhyInert = Active.whyInert(*this);
  if (applies())
    FPIN_CHECK(Active.findSites(*this, Texts));
  // Only sums have a probe.
  DefersProbe &= !Sites.empty() && none_of(Sites, [](const Site &S) {
    return S.Match.has_value();
  });
  return Error::success();
}

Error Unit::takeAsReference(Variant Wanted) {
  if (!HasArithmetic)
    return Error::success();
  FPIN_TRY(Built, Compiled::create(build(), {}, Wanted));
  auto Next = std::make_unique<Compiled>(std::move(Built));
  for (Kernel &K : Kernels) {
    K.Function = counterpartOf(*K.Function, Next->ptx());
    if (!K.Function)
      return fail("with fusion off it has other kernels");
    K.Seen.Sums.clear();
  }
  Reference = std::move(Next);
  LocatesSites = false;
  return Error::success();
}

Error Unit::keepUsesInDouble() {
  if (Sites.empty())
    return Error::success();
  FPIN_TRY(Made, build().compile({}, {Switch, /*LineInfo=*/true}));
  FPIN_TRY(WithLines, ptx::Module::parse(std::move(Made.Ptx)));
  for (Kernel &K : Kernels) {
    const ptx::Function *Twin = counterpartOf(*K.Function, *WithLines);
    std::set<Position> Doubles =
        Twin ? linesWithDoubles(*WithLines, *Twin) : std::set<Position>();
    erase_if(K.Seen.Uses, [&](const SumUse &Use) {
      return none_of(Sites[Use.Site].Match->Lines, [&](const Position &Line) {
        return Doubles.contains(Line);
      });
    });
  }
  return Error::success();
}

Error Unit::observeSums(const FileTexts &Texts) {
  LocatesSites = true;
  HasArithmetic = changesRelease() || hasFloatArithmetic(Reference->ptx());
  if (!changesRelease() && !hasProductAndSum(Reference->ptx()))
    return Error::success();

  if (DefersProbe)
    FPIN_CHECK(findSitesUnprobed(Texts));
  if (DefersProbe)
    return Error::success();
  Expected<std::string> Ptx = probe(Texts);
  if (!Ptx)
    return Sites.empty() ? Ptx.takeError()
                         : fail("fpin's probe of it does not compile, which is "
                                "a bug in fpin: " +
                                toString(Ptx.takeError()));
  FPIN_TRY(Probe, ptx::Module::parse(std::move(*Ptx)));
  auto IsCall = [&](unsigned Site) {
    return Site < Sites.size() &&
           (Sites[Site].Types.contains(Scalar::Vector) || Sites[Site].Class);
  };
  auto Observe = [&](Kernel &K) {
    return observe(*Reference, *K.Function, *Probe, IsCall).moveInto(K.Seen);
  };
  // A listing changes how later kernels are read, which must not be a race.
  MutableArrayRef<Kernel> Left = Kernels;
  while (!Left.empty() && !Reference->isListed())
    FPIN_CHECK(Observe(Left.consume_front()));
  FPIN_CHECK(Pool->tryEachPart(
      Left.size(), [&](size_t Index) { return Observe(Left[Index]); }));
  keepFoldingThatMatters(Sites, Kernels);
  for (Kernel &K : Kernels) {
    // One edit inside a class's operator pins all its uses that do not fuse.
    for (SumUse Use : std::vector(K.Seen.Uses))
      if (Use.Within && !Use.FusedSide && Sites[Use.Site].Class) {
        Use.Site = *Use.Within;
        Use.Instance = Use.Lane = 0;
        K.Seen.Uses.push_back(std::move(Use));
      }
    interpret(K.Seen);
  }
  return Error::success();
}

FileTexts overlayFor(ArrayRef<Dependency> Read, const FileTexts &Edited,
                     const HelperPlacement &Helpers) {
  FileTexts Own;
  auto Add = [&](const std::string &Path) {
    auto It = Edited.find(Path);
    if (It != Edited.end())
      Own.insert(*It);
    return It != Edited.end();
  };
  for (const Dependency &File : Read) {
    if (!Add(File.Real))
      continue;
    const HelperFile *Its = Helpers.of(File.Real);
    // It may have all that is needed already, and yet be new to this build.
    if (Its && !Add(Its->Path) &&
        StringRef(Own[File.Real]).contains(sys::path::filename(Its->Path)))
      Own[Its->Path] = Its->Existing;
  }
  return Own;
}

std::string Unit::identityOf(const FileTexts &Overlay) const {
  SmallVector<StringRef> Parts;
  for (const auto &[Path, Text] : Overlay)
    Parts.append({Path, Text});
  return digest(Parts);
}

BuildInfo Unit::describe() const {
  return {.File = build().source(),
          .Architecture = build().architecture(),
          .CompilerVersion = build().compilerVersion(),
          .WhyNoFusion = whyNoFusion(),
          .IsDebug = build().isDebug(),
          .WhyInert = WhyInert,
          .IsCompanion = IsCompanion,
          .IsInferred = isInferred()};
}

std::string Unit::labelOf(const Kernel &K) const {
  return readableName(K.Function->Name) + " [" + build().architecture() + "]";
}

} // namespace fpin

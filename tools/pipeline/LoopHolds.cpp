#include "tools/pipeline/LoopHolds.h"
#include "support/Diff.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {
namespace {

/// By line, the largest of the loops that the compiler made of it.
using SizesByLine = std::map<Position, LoopSize>;

SizesByLine sizesIn(const ptx::Module &M, const ptx::Function &Kernel,
                    StringRef Directory) {
  auto Real = [&](const Position &Each) {
    return Position{realPath(Each.File, Directory), Each.Line};
  };
  SizesByLine All;
  if (const ptx::Function *Twin = counterpartOf(Kernel, M))
    for (const LoopSize &Each : loopSizesOf(M, *Twin)) {
      LoopSize &Own = All[Real(Each.Where)];
      Own.Size = std::max(Own.Size, Each.Size);
      for (const Position &Inner : Each.Inner)
        Own.Inner.insert(Real(Inner));
    }
  return All;
}

/// The line of \p Loop in \p After, which \p Hunks have made of \p Before.
unsigned lineAfter(ArrayRef<Hunk> Hunks, const SourceLoop &Loop,
                   StringRef Before, StringRef After) {
  size_t At = Loop.Offset, Growth = 0;
  for (const Hunk &Each : Hunks)
    if (Each.Old.End <= Loop.Offset)
      Growth += Each.New.size() - (Each.Old.End - Each.Old.Begin);
    else
      At = std::min<size_t>(At, Each.Old.Begin);
  constexpr size_t EnoughToKnowIt = 8;
  At = After.find(Before.substr(Loop.Offset, EnoughToKnowIt), At + Growth);
  return After.take_front(At).count('\n') + 1;
}

} // namespace

std::vector<HeldLoop> LoopHolds::neededBy(const Selection &Edits) const {
  std::vector<HeldLoop> Needed;
  for (const Hold &Each : make_second_range(ByLine))
    if (!Each.IsReleased && any_of(Each.Kernels, [&](KernelId Id) {
          return any_of(make_first_range(Edits), [&](unsigned Index) {
            return Targets[Index].Uses.contains(Id);
          });
        }))
      Needed.push_back(Each.Held);
  return Needed;
}

bool LoopHolds::mayHelp(KernelId Id) {
  constexpr unsigned MaxTries = 3;
  return ++Tries[Id] <= MaxTries;
}

Expected<std::vector<ResizedLoop>>
LoopHolds::findResized(unsigned UnitIndex, ArrayRef<unsigned> Kernels,
                       const FileTexts &Overlay, Variant Setting) const {
  TimeTraceScope Step("find resized loops");
  const Unit &U = *Reference.Units[UnitIndex];
  auto WithLines = [&](const FileTexts &Edited,
                       Variant Own) -> Expected<std::unique_ptr<ptx::Module>> {
    Own.LineInfo = true;
    Own.IsDraft = Setting.IsDraft;
    Own.Focus = Setting.Focus;
    FPIN_TRY(Made, U.build().compile(Edited, Own));
    return ptx::Module::parse(std::move(Made.Ptx));
  };
  FPIN_TRY(Old, WithLines({}, U.Reference->variant()));
  FPIN_TRY(New, WithLines(Overlay, Setting));

  // Only a file that has edits is known to be one that fpin may edit.
  std::map<Position, std::pair<const SourceLoop *, Position>> Movable;
  for (const auto &[Path, After] : Overlay) {
    auto Before = Reference.Texts.find(Path);
    if (Before == Reference.Texts.end())
      continue;
    std::vector<Hunk> Hunks = hunksOf(Before->second, After);
    for (const SourceLoop &Each : U.Loops)
      if (Each.Where.File == Path)
        Movable[Each.Where] = {
            &Each, {Path, lineAfter(Hunks, Each, Before->second, After)}};
  }

  std::vector<ResizedLoop> Found;
  for (unsigned Index : Kernels) {
    const ptx::Function &Kernel = *U.Kernels[Index].Function;
    SizesByLine Was = sizesIn(*Old, Kernel, U.build().directory()),
                Is = sizesIn(*New, Kernel, U.build().directory());
    auto IsResized = [&](const Position &Line) {
      auto It = Movable.find(Line);
      return It != Movable.end() &&
             !areOfOneSize(Was[Line].Size, Is[It->second.second].Size);
    };
    // A loop also grows with those inside it, so they come first.
    for (const auto &[Line, Moved] : Movable)
      if (IsResized(Line) && none_of(Was[Line].Inner, IsResized))
        Found.push_back({*Moved.first,
                         {UnitIndex, Index},
                         Was[Line].Size,
                         Is[Moved.second].Size});
  }
  return Found;
}

bool LoopHolds::adjust(ArrayRef<std::vector<ResizedLoop>> ByUnit,
                       const Selection &Edits) {
  std::set<Position> InForce, Changed;
  for (const HeldLoop &Each : neededBy(Edits))
    InForce.insert(Each.Loop.Where);
  for (ArrayRef<ResizedLoop> Found : ByUnit)
    for (const auto &[Loop, Kernel, OldSize, NewSize] : Found) {
      Hold &Own = ByLine.try_emplace(Loop.Where, Hold{{Loop, OldSize != 0}})
                      .first->second;
      bool IsNewKernel = Own.Kernels.insert(Kernel).second;
      Own.Held.Loop.RunsOnHost |= Reference.ReadOnHost.contains(Loop.Where);
      if (Own.IsReleased)
        continue;
      // A hold that was not in this build is first tried as it is.
      if (!InForce.contains(Loop.Where)) {
        if (IsNewKernel)
          Changed.insert(Loop.Where);
        continue;
      }
      if (!Changed.insert(Loop.Where).second)
        continue;
      // The factor starts at 1, and grows until the loop has its old size.
      constexpr unsigned MaxFactor = 32;
      if (NewSize && NewSize < OldSize && Own.Held.Factor &&
          Own.Held.Factor < MaxFactor)
        Own.Held.Factor *= std::max(2U, bit_floor(OldSize / NewSize));
      else
        Own.IsReleased = true;
    }
  return !Changed.empty();
}

} // namespace fpin

#include "verify/observe/Observe.h"
#include "support/Files.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Sums.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {
namespace {

Expected<std::vector<MachineSum>>
sumsOf(Compiled &C, const ptx::Function *Kernel, bool InLockstep) {
  std::vector<MachineSum> Sums;
  if (!Kernel)
    return Sums;
  for (const ptx::Function *F : reachOf(C.ptx(), *Kernel).Functions) {
    FPIN_TRY(Of, C.fusionsOf(*F));
    Of.InLockstep &= InLockstep;
    appendSums(Of, Sums);
  }
  return Sums;
}

/// The instructions by which its threads may pass values to each other.
std::vector<StringRef> exchangesIn(const ptx::Function &F) {
  std::vector<StringRef> Found;
  for (const ptx::Instruction &I : F.Instructions)
    if (I.is(Opcode::Shfl) || I.Mnemonic.contains("shared"))
      Found.push_back(I.Mnemonic);
  return Found;
}

const ptx::Instruction &instructionOf(const MachineSum &Sum) {
  return Sum.Function->Instructions[Sum.Instruction];
}

/// All that the probe alone tells, which is all there is to a folded sum.
SumUse useOf(const MachineSum &Probed, const ProbeTag &Tag) {
  SumUse Use;
  Use.Site = Tag.Number / 2;
  if (Tag.Inner)
    Use.Within = *Tag.Inner / 2;
  constexpr unsigned KeyBits = 28;
  Use.Instance = Tag.Instance & maskTrailingOnes<unsigned>(KeyBits);
  Use.Lane = Tag.Instance >> KeyBits;
  Use.Width = widthOf(Probed.Format);
  Use.Indifferent = Probed.HasRoundConstants;
  Use.IsConstant = {true, true};
  Use.ConstantsFrom = Probed.ConstantsFrom;
  return Use;
}

SumUse useOf(const MachineSum &Probed, const ProbeTag &Tag,
             const SumMatch &Match) {
  const MachineSum &Real = *Match.Other;
  SumUse Use = useOf(Probed, Tag);
  Use.Instruction = Real.ref();
  Use.Loose = isLooseSum(instructionOf(Real));
  if (Real.FusedOperand)
    Use.Indifferent = Real.Indifferent;
  Use.Fragile = Real.Fragile;
  // Where the two operands look alike, guess the left one, as compilers do.
  unsigned Flip = Match.Swapped
                      ? (Tag.Number % 2) ^ Tag.Operand ^ *Match.Swapped
                      : Real.FusedOperand.value_or(0);
  if (Real.FusedOperand)
    Use.FusedSide = *Real.FusedOperand ^ Flip;
  for (unsigned Operand : {0, 1}) {
    Use.IsProduct[Operand ^ Flip] = Real.IsProduct[Operand];
    Use.IsConstant[Operand ^ Flip] = Real.IsConstant[Operand];
    Use.IsFlag[Operand ^ Flip] = Real.IsFlag[Operand];
    Use.CouldFuse[Operand ^ Flip] = Real.LooseProduct[Operand].has_value();
  }
  return Use;
}

} // namespace

Expected<KernelObservation> observe(Compiled &Reference,
                                    const ptx::Function &Kernel,
                                    const ptx::Module &Probe,
                                    function_ref<bool(unsigned)> IsCall) {
  TimeTraceScope Step("observe", Kernel.Name);
  FPIN_TRY(Real, sumsOf(Reference, &Kernel, /*InLockstep=*/false));
  std::vector<MachineSum> Probed;
  const Contractions None;
  if (const ptx::Function *Twin = counterpartOf(Kernel, Probe))
    for (const ptx::Function *F : reachOf(Probe, *Twin).Functions)
      appendSums({Probe, *F, None}, Probed,
                 [&](unsigned Tag) { return IsCall(Tag / 2); });

  StringMap<std::string> RealPaths;
  auto PositionsOf = [&](const ptx::Instruction &I) {
    std::vector<Position> Positions = Probe.positionsOf(I);
    for (Position &P : Positions) {
      std::string &Path = RealPaths[P.File];
      if (Path.empty())
        Path = realPath(P.File, Reference.build().directory());
      P.File = Path;
    }
    return Positions;
  };

  KernelObservation Result;
  std::vector<std::vector<SumMatch>> Pairs = pairSums(Probed, Real);
  pairLeftovers(Probed, Real, Pairs);
  for (auto [Sum, Matches] : zip(Probed, Pairs)) {
    if (Sum.Tag && Sum.IsConstant[0] && Sum.IsConstant[1])
      Result.Uses.emplace_back(useOf(Sum, *Sum.Tag)).Callers =
          PositionsOf(instructionOf(Sum));
    for (const SumMatch &Match : Matches) {
      if (Sum.Tag) {
        SumUse Use = useOf(Sum, *Sum.Tag, Match);
        Use.Callers = PositionsOf(instructionOf(Sum));
        Provenance &From = Result.Sums[Use.Instruction];
        From.Sites.insert(Use.Site);
        From.Positions = Use.Callers;
        Result.Uses.push_back(std::move(Use));
      } else if (!Match.Other->FusedOperand) {
        std::vector<Position> Own = PositionsOf(instructionOf(Sum));
        for (std::optional<unsigned> Product : Sum.LooseProduct) {
          std::vector<Position> Made =
              Product ? PositionsOf(Sum.Function->Instructions[*Product]) : Own;
          // The insides of a library call all have the position of the call.
          if (!Made.empty() && Made != Own)
            Result.ProductsBeyondSites[Made[0]].insert(Match.Other->ref());
        }
      }
    }
  }
  for (auto [Sum, Matches] : zip(Real, pairSums(Real, Probed)))
    for (const SumMatch &Match : Matches) {
      Provenance &From = Result.Sums[Sum.ref()];
      From.FusesHarmlessly = Sum.FusedOperand && Sum.Indifferent;
      if (From.Positions.empty())
        From.Positions = PositionsOf(instructionOf(*Match.Other));
      if (Match.Other->Tag)
        From.Sites.insert(Match.Other->Tag->Number / 2);
    }
  return Result;
}

Expected<MovedSums> movedSums(Compiled &Old, const ptx::Function &Kernel,
                              Compiled &New) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  // Following values from thread to thread takes a term for each thread.
  bool InLockstep = Twin && exchangesIn(Kernel) != exchangesIn(*Twin);
  FPIN_TRY(Before, sumsOf(Old, &Kernel, InLockstep));
  FPIN_TRY(After, sumsOf(New, Twin, InLockstep));
  MovedSums Moved;
  for (auto [Sum, Matches] : zip(Before, pairSums(Before, After))) {
    auto Differs = [&Sum = Sum](const SumMatch &Match) {
      std::optional<unsigned> Now = Match.Other->FusedOperand;
      if (Sum.Indifferent || Match.Other->Indifferent)
        return false;
      if (!Now || !Sum.FusedOperand)
        return Now != Sum.FusedOperand;
      return Match.Swapped && (*Now ^ *Match.Swapped) != *Sum.FusedOperand;
    };
    if (Matches.empty() || !all_of(Matches, Differs))
      continue;
    Moved.All.push_back(Sum.ref());
    if (Matches[0].IsCertain)
      Moved.Certain.push_back(Sum.ref());
  }
  return Moved;
}

} // namespace fpin

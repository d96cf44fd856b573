#include "verify/compare/Compare.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "verify/compare/Diagnosis.h"
#include "verify/compare/PtxasBlame.h"
#include "verify/compare/Quote.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Divergence.h"
#include "verify/observe/Observe.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {
namespace {

bool standsAlone(const Compiled &C, const ptx::Function &F) {
  Reach Reached = reachOf(C.ptx(), F);
  return Reached.Data.empty() && Reached.Functions.size() == 1 &&
         !Reached.CallsIndirectly;
}

/// Kernels that have the same are `identical`. Empty where fpin cannot tell.
std::string machineIdentityOf(const Compiled &C, const ptx::Function &F) {
  std::string Code = C.cubin().codeOf(F.Name);
  Reach Reached = reachOf(C.ptx(), F);
  if (Code.empty() || Reached.CallsIndirectly ||
      any_of(drop_begin(Reached.Functions),
             [](const ptx::Function *Each) { return Each->IsKernel; }))
    return "";
  return digest({Code, C.build().architecture(),
                 standsAlone(C, F) ? "" : C.cubin().sharedData()});
}

/// A proof speaks of machine code, so it holds for the new kernel's under any
/// PTX. Empty if it is not to be kept.
std::string proofKeyOf(const Compiled &Old, const ptx::Function &Kernel,
                       const Compiled &New, const ptx::Function &Twin) {
  std::string Before = codeIdentityOf(Kernel, Old),
              After = machineIdentityOf(New, Twin);
  if (Before.empty() || After.empty() || !Old.isReadAsBuilt() ||
      !New.isReadAsBuilt() || !haveSameInterface(Kernel, Twin))
    return "";
  std::map<std::string, std::vector<uint64_t>> Bounds;
  for (const auto &[Name, Numbers] : Kernel.Attributes)
    Bounds[Name.str()] = Numbers;
  return digest(
      {"proof", ownStamp(), Before, After,
       toBytes(Bounds, threadLimitOf(Twin), New.HasOldIndices,
               Old.build().runsInLockstep(), New.build().runsInLockstep(),
               Old.build().compilerVersion(), New.build().compilerVersion())});
}

bool isIdentical(const Compiled &Old, const ptx::Function &Kernel,
                 const Compiled &New, const ptx::Function &Twin) {
  std::string Code = Old.cubin().codeOf(Kernel.Name);
  if (Code.empty() || Code != New.cubin().codeOf(Twin.Name) ||
      Old.build().architecture() != New.build().architecture() ||
      !haveSameInterface(Kernel, Twin))
    return false;
  // A kernel that it launches has code of its own.
  for (const ptx::Function *F : reachOf(Old.ptx(), Kernel).Functions)
    if (F->IsKernel &&
        Old.cubin().codeOf(F->Name) != New.cubin().codeOf(F->Name))
      return false;
  return Old.cubin().sharedData() == New.cubin().sharedData() ||
         (standsAlone(Old, Kernel) && standsAlone(New, Twin));
}

/// By the bytes, or by a proof that was made before.
std::optional<Verdict> knownVerdictOn(const Compiled &Old,
                                      const ptx::Function &Kernel,
                                      const Compiled &New,
                                      const ptx::Function &Twin) {
  if (Old.isReadAsBuilt() && isIdentical(Old, Kernel, New, Twin))
    return Verdict::Identical;
  std::string Key = proofKeyOf(Old, Kernel, New, Twin);
  if (!Key.empty() && Old.build().cache().get(Key))
    return Verdict::Equivalent;
  return std::nullopt;
}

/// A function that is called through a pointer may read any variable.
std::set<std::string> allData(const ptx::Module &M) {
  std::set<std::string> Identities;
  for (const auto &Entry : M.Globals)
    if (!Entry.second->Initialiser.empty())
      Identities.insert(identityOf(M, *Entry.second));
  return Identities;
}

/// Where and why the proof of a kernel stopped.
struct FailedProof {
  Obstacle Found;
  /// The kernel or the callee, in both versions; null if no proof was begun.
  const ptx::Function *Old = nullptr, *New = nullptr;
  /// If the proof had to know them.
  std::optional<MovedSums> Moved = std::nullopt;
};

Reason changedData(const Compiled &Old, const Reach &Before,
                   const Compiled &New, const Reach &After) {
  for (const ptx::Variable *V : Before.Data)
    for (const ptx::Variable *W : After.Data)
      if (V->Name == W->Name && !V->Name.starts_with("$") &&
          !V->Name.starts_with("__unnamed") &&
          identityOf(Old.ptx(), *V) != identityOf(New.ptx(), *W))
        return {Cause::DataChanged, "the size or initial value of " +
                                        readableName(V->Name) +
                                        " is not the same"};
  if (Before.CallsIndirectly && allData(Old.ptx()) != allData(New.ptx()))
    return {Cause::DataChanged,
            "it calls through a pointer, and initialised data changed"};
  return {};
}

/// Nothing if the kernel and all that it calls are proved.
Expected<std::optional<FailedProof>> proveKernel(Compiled &Old,
                                                 const ptx::Function &Kernel,
                                                 Compiled &New,
                                                 const ptx::Function &Twin) {
  TimeTraceScope Step("prove", Kernel.Name);
  Reach Reached = reachOf(Old.ptx(), Kernel);
  if (Reason Why = changedData(Old, Reached, New, reachOf(New.ptx(), Twin)))
    return FailedProof{{Why}};
  std::optional<MovedSums> Moved;
  auto IsHopeless = [&] {
    if (!Moved)
      Moved = expectedToOptional(movedSums(Old, Kernel, New));
    return Moved && !Moved->Certain.empty();
  };
  for (const ptx::Function *F : Reached.Functions) {
    const ptx::Function *Other = counterpartOf(*F, New.ptx());
    if (!Other)
      return FailedProof{
          {{Cause::CalleeMissing,
            "only the old version has a call of " + readableName(F->Name)}}};
    FPIN_TRY(Before, Old.subject(*F));
    FPIN_TRY(After, New.subject(*Other));
    After.IsOfOtherRelease =
        Old.build().compilerVersion() != New.build().compilerVersion();
    if (std::optional<Obstacle> Found = prove(Before, After, IsHopeless))
      return FailedProof{std::move(*Found), F, Other, std::move(Moved)};
  }
  return std::nullopt;
}

/// Words a failed proof, and points at the source. Nothing here is a verdict.
class Explainer {
public:
  Explainer(Compiled &Old, const ptx::Function &Kernel, Compiled &New)
      : Old(Old), Kernel(Kernel), New(New) {}

  Expected<Comparison> explain(FailedProof &Failed, bool SeekExpression) {
    TimeTraceScope Step("diagnose", Kernel.Name);
    Result.Why = Failed.Found.Why;
    if (!Failed.Moved)
      FPIN_CHECK(movedSums(Old, Kernel, New).moveInto(Failed.Moved));
    Result.Moved = std::move(Failed.Moved->All);
    Result.Blamed = std::move(Failed.Moved->Certain);
    Diagnosis Seen;
    if (Failed.Found.Traces) {
      FPIN_TRY(Before, Old.subject(*Failed.Old));
      FPIN_TRY(After, New.subject(*Failed.New));
      Seen = diagnose(Before, After, *Failed.Found.Traces);
      // Another function of the kernel may differ as well.
      Seen.IsComplete &= reachOf(Old.ptx(), Kernel).Functions.size() == 1;
      std::optional<Parting> Shown =
          Seen.Floating && !Result.Moved.empty() ? Seen.Floating : Seen.First;
      if (Shown)
        show(*Shown, Failed);
      if (Seen.Floating && Seen.Floating->Instructions[0])
        Result.Blamed.push_back(
            {Failed.Old->Name.str(), *Seen.Floating->Instructions[0]});
      if (Shown && Shown->Sides.Kind == Mismatch::FloatingValue)
        if (std::optional<Parting> Blamed = blameUnclearSum(Before, After))
          blame(*Blamed, Failed);
      if (Result.Moved.empty())
        if (std::optional<Parting> Blamed =
                blameDeparture(Before, After, Shown))
          blame(*Blamed, Failed);
    }
    if (Failed.Found.Instruction) {
      Result.Where = quote(New, *Failed.New, Failed.Found.Instruction).Where;
      return std::move(Result);
    }
    if (Failed.Old && !Failed.Old->IsKernel)
      Result.Why.Message += " (in " + readableName(Failed.Old->Name) + ")";

    // Sums are paired by their looks, so one may only seem to have moved.
    bool MayRound = Seen.Floating || !Seen.IsComplete;
    if (MayRound && !Result.Moved.empty()) {
      const InstructionRef &First = Result.Moved[0];
      Result.Why = {Cause::RoundingMoved, "the rounding of a sum moved"};
      Result.Where =
          quote(Old, *Old.ptx().function(First.Function), First.Index).Where;
    }
    if (MayRound && SeekExpression && !New.ptx().Frames.empty())
      FPIN_CHECK(findExpression(Seen.Floating || !Result.Moved.empty()));
    return std::move(Result);
  }

private:
  void show(const Parting &Found, const FailedProof &Failed) {
    Mismatch &Sides = Result.Parting.emplace(Found.Sides);
    Sides.Old.Source = quote(Old, *Failed.Old, Found.Instructions[0]);
    Sides.New.Source = quote(New, *Failed.New, Found.Instructions[1]);
    blame(Found, Failed);
  }

  void blame(const Parting &Found, const FailedProof &Failed) {
    Result.Why = Found.Why;
    Result.Where = quote(New, *Failed.New, Found.Instructions[1]).Where;
    if (!Result.Where)
      Result.Where = quote(Old, *Failed.Old, Found.Instructions[0]).Where;
  }

  /// Unless it \p IsKnown that a floating operation differs, only a function
  /// with other arithmetic has such an expression.
  Error findExpression(bool IsKnown) {
    for (const ptx::Function *F : reachOf(Old.ptx(), Kernel).Functions) {
      const ptx::Function *Twin = counterpartOf(*F, New.ptx());
      if (!Twin)
        continue;
      FPIN_TRY(Before, Old.subject(*F));
      FPIN_TRY(After, New.subject(*Twin));
      if (!IsKnown && !useOtherArithmetic(Before, After))
        continue;
      for (Divergence Each : divergentInstructions(Before, After))
        if (Quotation Found = quote(New, *Twin, Each.Instruction);
            Found.Where) {
          if (!Result.Where)
            Result.Where = Found.Where;
          Result.Expression = std::move(Found);
          return Error::success();
        }
    }
    return Error::success();
  }

  Compiled &Old;
  const ptx::Function &Kernel;
  Compiled &New;
  Comparison Result{Verdict::Unproven};
};

Contractions withEveryFmaSplit(const ptx::Function &F) {
  Contractions All;
  for (auto [Index, I] : enumerate(F.Instructions))
    if (I.is(Opcode::Fma))
      All[Index].Kind = Contraction::Split;
  return All;
}

} // namespace

bool differOnlyInFusion(const Compiled &Old, const ptx::Function &Kernel,
                        const Compiled &New) {
  const ptx::Function *Own = counterpartOf(Kernel, Old.ptx()),
                      *Twin = counterpartOf(Kernel, New.ptx());
  if (!Own || !Twin)
    return false;
  if (isIdentical(Old, *Own, New, *Twin))
    return true;
  Reach Reached = reachOf(Old.ptx(), *Own);
  return !changedData(Old, Reached, New, reachOf(New.ptx(), *Twin)) &&
         all_of(Reached.Functions, [&](const ptx::Function *F) {
           const ptx::Function *Other = counterpartOf(*F, New.ptx());
           return Other &&
                  !prove({Old.ptx(), *F, withEveryFmaSplit(*F),
                          Old.build().runsInLockstep()},
                         {New.ptx(), *Other, withEveryFmaSplit(*Other),
                          New.build().runsInLockstep(), New.HasOldIndices});
         });
}

std::string codeIdentityOf(const ptx::Function &Kernel, const Compiled &New) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  std::string Code = Twin ? machineIdentityOf(New, *Twin) : "";
  if (!Twin || Code.empty() || !haveSameInterface(Kernel, *Twin))
    return "";
  SmallVector<StringRef> Parts{Code};
  for (const ptx::Function *F : reachOf(New.ptx(), *Twin).Functions)
    for (const ptx::Instruction &I : F->Instructions)
      Parts.push_back(I.Text.in(New.ptx().Text));
  return digest(Parts);
}

std::string pairIdentityOf(const Compiled &Old, const ptx::Function &Kernel,
                           const Compiled &New) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  std::string Proof = Twin ? proofKeyOf(Old, Kernel, New, *Twin) : "";
  if (!Twin || Proof.empty())
    return "";
  // A diagnosis also names functions and quotes lines.
  std::string Places = Kernel.Name.str();
  for (auto [Side, Entry] : {std::pair{&Old, &Kernel}, {&New, Twin}})
    for (const ptx::Function *F : reachOf(Side->ptx(), *Entry).Functions)
      for (const ptx::Instruction &I : F->Instructions)
        if (I.SourceFrame)
          Places += toBytes(Side->ptx().positionsOf(I));
  return digest({Proof, codeIdentityOf(Kernel, New), Places});
}

const ptx::Function *toProve(const Compiled &Old, const ptx::Function &Kernel,
                             const Compiled &New) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  return Twin && !knownVerdictOn(Old, Kernel, New, *Twin) ? Twin : nullptr;
}

bool canRun(const ptx::Function &Kernel, const Compiled &New) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  return Kernel.IsKernel && Twin && haveSameInterface(Kernel, *Twin) &&
         threadLimitOf(*Twin) >= threadLimitOf(Kernel);
}

Expected<Comparison> compare(Compiled &Old, const ptx::Function &Kernel,
                             Compiled &New, bool SeeksExpression,
                             uint64_t LargestBlock) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  if (!Twin || !Twin->Defined)
    return Comparison{
        Verdict::Unproven,
        {Cause::KernelMissing,
         "the new version has no kernel of this name and signature"}};
  if (uint64_t Limit = threadLimitOf(*Twin);
      Limit < std::min(threadLimitOf(Kernel), LargestBlock))
    return Comparison{
        Verdict::Unproven,
        {Cause::InterfaceChanged,
         "its launch bounds now allow only " + counted(Limit, "thread") +
             ", and the source does not show that no launch has more"}};
  if (std::optional<Verdict> Known = knownVerdictOn(Old, Kernel, New, *Twin))
    return Comparison{*Known};
  for (auto [Side, Entry] : {std::pair{&Old, &Kernel}, {&New, Twin}})
    for (const ptx::Function *F : reachOf(Side->ptx(), *Entry).Functions) {
      FPIN_TRY(Why, Side->whyUnlisted(*F));
      if (Why)
        return Comparison{Verdict::Unproven, Why};
    }
  FPIN_TRY(Failed, proveKernel(Old, Kernel, New, *Twin));
  if (Failed)
    return Explainer(Old, Kernel, New).explain(*Failed, SeeksExpression);
  if (std::string Key = proofKeyOf(Old, Kernel, New, *Twin); !Key.empty())
    Old.build().cache().put(Key, "");
  return Comparison{Verdict::Equivalent};
}

Error locate(Compiled &Old, const ptx::Function &Kernel, Compiled &New,
             Comparison &Result) {
  if (Result.Kind != Verdict::Unproven || Result.Expression ||
      Result.Why.Kind == Cause::KernelMissing ||
      Result.Why.Kind == Cause::InterfaceChanged ||
      Result.Why.Kind == Cause::CodeUnread)
    return Error::success();
  FPIN_TRY(OldLines, Old.withLines());
  FPIN_TRY(NewLines, New.withLines());
  const ptx::Function *Own = counterpartOf(Kernel, OldLines.ptx()),
                      *Twin = counterpartOf(Kernel, NewLines.ptx());
  if (!Own || !Twin)
    return Error::success();
  FPIN_TRY(Failed, proveKernel(OldLines, *Own, NewLines, *Twin));
  if (!Failed)
    return Error::success();
  FPIN_TRY(Located, Explainer(OldLines, *Own, NewLines)
                        .explain(*Failed, /*SeekExpression=*/true));
  Result.Where = Located.Where;
  Result.Expression = Located.Expression;
  // Line information may change the code, and so the place at which it parts.
  if (Result.Parting && Located.Parting &&
      Result.Parting->Kind == Located.Parting->Kind)
    Result.Parting = Located.Parting;
  return Error::success();
}

} // namespace fpin

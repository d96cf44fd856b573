#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Divergence.h"
#include "verify/observe/Observe.h"
#include "verify/prover/Witness.h"

using namespace llvm;

namespace fpin {
namespace {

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
  auto StandsAlone = [](const Compiled &C, const ptx::Function &F) {
    Reach Reached = reachOf(C.ptx(), F);
    return Reached.Data.empty() && Reached.Functions.size() == 1 &&
           !Reached.CallsIndirectly;
  };
  return Old.cubin().sharedData() == New.cubin().sharedData() ||
         (StandsAlone(Old, Kernel) && StandsAlone(New, Twin));
}

/// A function that is called through a pointer may read any variable.
std::set<std::string> allData(const ptx::Module &M) {
  std::set<std::string> Identities;
  for (const auto &Entry : M.Globals)
    if (!Entry.second->Initialiser.empty())
      Identities.insert(identityOf(M, *Entry.second));
  return Identities;
}

/// The innermost position that lies in the user's own files.
Position positionOf(const Compiled &C, const ptx::Function &F, unsigned Index) {
  for (Position &P : C.ptx().positionsOf(F.Instructions[Index])) {
    P.File = realPath(P.File, C.build().directory());
    if (any_of(C.build().dependencies(),
               [&](const Dependency &File) { return File.Real == P.File; }))
      return C.build().isRevised(P.File) ? Position() : P;
  }
  return {};
}

/// The statement that starts on the line; in Python, the line.
std::string statementAt(const Position &Where) {
  constexpr unsigned MaxLines = 8;
  std::string Text = expectedToOptional(readFile(Where.File)).value_or(""),
              Statement;
  for (unsigned Line = Where.Line; Line < Where.Line + MaxLines; ++Line) {
    Statement +=
        (Statement.empty() ? "" : " ") + lineOf(Text, Line).trim().str();
    if (StringRef(Where.File).ends_with(".py") ||
        Statement.find_first_of(";{") != std::string::npos)
      break;
  }
  return Statement;
}

Expected<std::optional<Quotation>>
firstExpression(Compiled &Old, const ptx::Function &Kernel, Compiled &New) {
  for (const ptx::Function *F : reachOf(Old.ptx(), Kernel).Functions) {
    const ptx::Function *Twin = counterpartOf(*F, New.ptx());
    if (!Twin || New.ptx().Frames.empty())
      continue;
    FPIN_TRY(Before, Old.subject(*F));
    FPIN_TRY(After, New.subject(*Twin));
    for (Divergence Each : divergentInstructions(Before, After))
      if (Position Where = positionOf(New, *Twin, Each.Instruction))
        return Quotation{Where, statementAt(Where)};
  }
  return std::nullopt;
}

/// A cause that lies in what ptxas did, if there is one.
std::optional<Obstacle> blamePtxas(const Subject &Old, const Subject &New) {
  auto First = [](const Subject &Of, ArrayRef<Contraction::KindType> Kinds) {
    std::optional<unsigned> Found;
    for (const auto &[Index, Made] : Of.Ptxas)
      if (is_contained(Kinds, Made.Kind))
        Found = std::min(Index, Found.value_or(Index));
    return Found;
  };
  constexpr std::array Doubtful{Contraction::Unclear, Contraction::Likely};
  if (auto A = First(Old, Doubtful), B = First(New, Doubtful); A || B)
    return Obstacle{"the machine code does not show how ptxas rounds a sum", A,
                    B};
  if (auto A = First(Old, Contraction::Scaled),
      B = First(New, Contraction::Scaled);
      A.has_value() != B.has_value())
    return Obstacle{"in only one build ptxas folds a power of two into a "
                    "product, which moves results near overflow and underflow",
                    A, B};
  return std::nullopt;
}

Expected<Comparison> proveFunction(Compiled &Old, const ptx::Function &F,
                                   Compiled &New) {
  const ptx::Function *Twin = counterpartOf(F, New.ptx());
  if (!Twin)
    return Comparison{Verdict::Unproven,
                      {Cause::NoProof, "only the old version has a call of " +
                                           readableName(F.Name)}};
  FPIN_TRY(Before, Old.subject(F));
  FPIN_TRY(After, New.subject(*Twin));
  std::optional<Obstacle> Found = prove(Before, After);
  if (!Found)
    return Comparison{Verdict::Equivalent};
  Obstacle Blamed = blamePtxas(Before, After).value_or(*Found);
  Comparison Result{Verdict::Unproven, {Cause::NoProof, Blamed.Reason}};
  if (!F.IsKernel)
    Result.Why.Message += " (in " + readableName(F.Name) + ")";
  if (Blamed.NewInstruction)
    Result.Where = positionOf(New, *Twin, *Blamed.NewInstruction);
  if (Blamed.OldInstruction && !Result.Where)
    Result.Where = positionOf(Old, F, *Blamed.OldInstruction);
  return Result;
}

Expected<Comparison> proveKernel(Compiled &Old, const ptx::Function &Kernel,
                                 Compiled &New, const ptx::Function &Twin) {
  Reach Reached = reachOf(Old.ptx(), Kernel), Now = reachOf(New.ptx(), Twin);
  for (const ptx::Variable *V : Reached.Data)
    for (const ptx::Variable *W : Now.Data)
      if (V->Name == W->Name && !V->Name.starts_with("$") &&
          !V->Name.starts_with("__unnamed") &&
          identityOf(Old.ptx(), *V) != identityOf(New.ptx(), *W))
        return Comparison{Verdict::Unproven,
                          {Cause::NoProof, "the size or initial value of " +
                                               readableName(V->Name) +
                                               " is not the same"}};
  if (Reached.CallsIndirectly && allData(Old.ptx()) != allData(New.ptx()))
    return Comparison{
        Verdict::Unproven,
        {Cause::NoProof,
         "it calls through a pointer, and initialised data changed"}};
  for (const ptx::Function *F : Reached.Functions) {
    FPIN_TRY(Part, proveFunction(Old, *F, New));
    if (!Part.holds())
      return std::move(Part);
  }
  return Comparison{Verdict::Equivalent};
}

} // namespace

bool canRun(const ptx::Function &Kernel, const Compiled &New) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  return Kernel.IsKernel && Twin && haveSameInterface(Kernel, *Twin);
}

Expected<Comparison> compare(Compiled &Old, const ptx::Function &Kernel,
                             Compiled &New, bool SeekWitness) {
  const ptx::Function *Twin = counterpartOf(Kernel, New.ptx());
  if (!Twin || !Twin->Defined)
    return Comparison{
        Verdict::Unproven,
        {Cause::NoProof,
         "the new version has no kernel of this name and signature"}};
  if (Old.isReadAsBuilt() && isIdentical(Old, Kernel, New, *Twin))
    return Comparison{Verdict::Identical};
  FPIN_TRY(Result, proveKernel(Old, Kernel, New, *Twin));
  if (Result.holds())
    return std::move(Result);

  FPIN_TRY(Moved, movedSums(Old, Kernel, New));
  Result.Moved = std::move(Moved);
  if (!Result.Moved.empty()) {
    const InstructionRef &First = Result.Moved[0];
    Result.Why = {Cause::RoundingMoved, "the rounding of a sum moved"};
    Result.Where =
        positionOf(Old, *Old.ptx().function(First.Function), First.Index);
  }
  if (!SeekWitness)
    return std::move(Result);
  FPIN_TRY(First, firstExpression(Old, Kernel, New));
  Result.Expression = First;
  if (First && !Result.Where)
    Result.Where = First->Where;
  // Such a kernel has no one result for another to differ from.
  if (hasFloatAtomics(Old.ptx(), Kernel) || hasFloatAtomics(New.ptx(), *Twin))
    return std::move(Result);
  FPIN_TRY(Before, Old.subject(Kernel));
  FPIN_TRY(After, New.subject(*Twin));
  if (std::optional<Witness> Found = findWitness(Before, After)) {
    Result.Kind = Verdict::Differs;
    Result.Why.Message =
        (Result.Moved.empty() ? "" : Result.Why.Message + ": ") +
        Found->Description;
    if (Result.Moved.empty() || !Result.Where)
      Result.Where =
          First ? First->Where : positionOf(New, *Twin, Found->Instruction);
  }
  return std::move(Result);
}

Error locate(Compiled &Old, const ptx::Function &Kernel, Compiled &New,
             Comparison &Result) {
  if (Result.holds() || Result.Expression)
    return Error::success();
  FPIN_TRY(OldLines, Old.withLines());
  FPIN_TRY(NewLines, New.withLines());
  if (const ptx::Function *Twin = counterpartOf(Kernel, OldLines.ptx())) {
    FPIN_TRY(Located, compare(OldLines, *Twin, NewLines, /*SeekWitness=*/true));
    Result.Where = Located.Where;
    Result.Expression = Located.Expression;
  }
  return Error::success();
}

} // namespace fpin

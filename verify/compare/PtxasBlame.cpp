#include "verify/compare/PtxasBlame.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {

static std::optional<unsigned>
firstWhere(const Subject &Of, function_ref<bool(const Contraction &)> Holds) {
  std::optional<unsigned> Found;
  for (const auto &[Index, Made] : Of.Ptxas)
    if (Holds(Made))
      Found = std::min(Index, Found.value_or(Index));
  return Found;
}

std::optional<Parting> blameUnclearSum(const Subject &Old, const Subject &New) {
  auto IsUnclear = [](const Contraction &Made) {
    return Made.Kind == Contraction::Unclear;
  };
  std::array Sums{firstWhere(Old, IsUnclear), firstWhere(New, IsUnclear)};
  if (!Sums[0] && !Sums[1])
    return std::nullopt;
  return Parting{{},
                 {Cause::FusionUnclear,
                  "the machine code does not show how ptxas rounds a sum"},
                 Sums};
}

static std::string wordsFor(const Contraction &Made) {
  return Made.Constant ? formatv("folded to {0:x}", *Made.Constant).str()
                       : Made.Leftover;
}

/// The first departure of \p Of that \p Other does not have.
static std::optional<unsigned> ownDeparture(const Subject &Of,
                                            const Subject &Other) {
  StringSet<> Theirs;
  for (const Contraction &Made : make_second_range(Other.Ptxas))
    Theirs.insert(wordsFor(Made) + Made.NanSign);
  return firstWhere(Of, [&](const Contraction &Made) {
    return Made.departs() && !Theirs.contains(wordsFor(Made) + Made.NanSign);
  });
}

static Contractions withoutDepartures(Contractions All) {
  for (Contraction &Made : make_second_range(All))
    Made = {Made.Kind, Made.Operand, Made.Product, Made.Negated};
  return All;
}

std::optional<Parting> blameDeparture(const Subject &Old, const Subject &New,
                                      const std::optional<Parting> &Seen) {
  std::array Own{ownDeparture(Old, New), ownDeparture(New, Old)};
  bool IsShared = !Own[0] && !Own[1];
  auto DepartsThere = [&](const Subject &Side, unsigned Number) {
    std::optional<unsigned> At = Seen->Instructions[Number];
    return At && Side.Ptxas.lookup(*At).departs();
  };
  // They part at a branch, and not at what ptxas did.
  if (Seen && Seen->Sides.Kind == Mismatch::Guard && !DepartsThere(Old, 0) &&
      !DepartsThere(New, 1))
    return std::nullopt;
  if (IsShared)
    Own[1] = firstWhere(New, std::mem_fn(&Contraction::departs));
  const Subject &Of = Own[1] ? New : Old;
  std::optional<unsigned> Index = Own[1] ? Own[1] : Own[0];
  // Its diagnosis is not worth the costly tactics again.
  bool IsLong = Old.Function.Instructions.size() > 2000;
  if (!Index || prove({Old.Module, Old.Function, withoutDepartures(Old.Ptxas),
                       Old.InLockstep},
                      {New.Module, New.Function, withoutDepartures(New.Ptxas),
                       New.InLockstep, New.HasOldIndices},
                      [&] { return IsLong; }))
    return std::nullopt;
  std::string Words = wordsFor(Of.Ptxas.lookup(*Index));
  if (Words.empty())
    return Parting{{},
                   {Cause::NanSignRead,
                    "it reads the sign of a value that may be a NaN, and the "
                    "versions make that sign in different ways"},
                   Own};
  return Parting{
      {},
      {Cause::CodeUnexplained,
       formatv("{0}, the machine code of `{1}` departs from its PTX: {2}",
               IsShared ? "at other places in each version"
               : Own[1] ? "only in the new version"
                        : "only in the old version",
               Of.Function.Instructions[*Index].Mnemonic, Words)},
      Own};
}

} // namespace fpin

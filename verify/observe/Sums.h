// Lists a kernel's floating sums, and pairs them with those of another build.
// The pairing is a hint for finding sites and blame. No verdict rests on it.
#ifndef FPIN_VERIFY_OBSERVE_SUMS_H
#define FPIN_VERIFY_OBSERVE_SUMS_H

#include "verify/Observation.h"
#include "verify/prover/Prover.h"

namespace fpin {

/// Hashes of how a value is computed, looking back further at each level. They
/// ignore fusion, branch conditions and the order of operands. The first is a
/// mere outline. The last alone follows floating arithmetic to its end, and
/// tells sums from differences.
using Fingerprint = std::array<uint64_t, 18>;

struct ProbeTag {
  unsigned Number, Instance;
  /// The operand that carries it.
  unsigned Operand;
  /// The tag that it outranks, if any.
  std::optional<unsigned> Inner = std::nullopt;
};

struct MachineSum {
  const ptx::Function *Function;
  unsigned Instruction;
  FloatFormat Format;
  std::array<Fingerprint, 2> Operands;
  std::optional<unsigned> FusedOperand;
  bool Indifferent;
  std::array<bool, 2> IsProduct;
  /// The instruction of a product that is free to fuse into the sum.
  std::array<std::optional<unsigned>, 2> LooseProduct;
  /// A probe's tag on this sum.
  std::optional<ProbeTag> Tag;
  Fragility Fragile = Fragility::None;
  std::array<bool, 2> IsConstant = {}, IsFlag = {};
  /// By the last level of the fingerprints, its operands have opposite signs.
  bool Subtracts = false;
  /// In a probe: as in SumUse, and whether its constants have so few bits that
  /// they were hardly rounded.
  std::set<unsigned> ConstantsFrom = {};
  bool HasRoundConstants = false;

  InstructionRef ref() const { return {Function->Name.str(), Instruction}; }
};

/// \p Outranks is given for a probe, and tells which tag wins when an operand
/// carries several. Only a probe's sums of two constants are listed.
void appendSums(const Subject &Of, std::vector<MachineSum> &Into,
                llvm::function_ref<bool(unsigned Tag)> Outranks = nullptr);

struct SumMatch {
  const MachineSum *Other;
  /// Whether its operands come in the other order; unset if they look alike.
  std::optional<bool> Swapped;
  /// The two are alike at every level.
  bool IsCertain = false;
};

/// For each sum of \p From, those of \p To that resemble it the furthest back.
std::vector<std::vector<SumMatch>> pairSums(llvm::ArrayRef<MachineSum> From,
                                            llvm::ArrayRef<MachineSum> To);

/// A compiler may make one sum of two in opposite branches, which then
/// resembles neither. So this gives each sum of \p From with a product and no
/// match those of \p To that have a product and match nothing.
void pairLeftovers(llvm::ArrayRef<MachineSum> From,
                   llvm::ArrayRef<MachineSum> To,
                   llvm::MutableArrayRef<std::vector<SumMatch>> Matches);

} // namespace fpin

#endif

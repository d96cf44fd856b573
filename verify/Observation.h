// What the compiler did with each sum of the source: plain data.
#ifndef FPIN_VERIFY_OBSERVATION_H
#define FPIN_VERIFY_OBSERVATION_H

#include "support/Source.h"
#include <array>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace fpin {

/// An instruction of a build's PTX.
struct InstructionRef {
  std::string Function;
  unsigned Index = 0;

  auto operator<=>(const InstructionRef &) const = default;
};

/// How fusing a sum changes its meaning.
enum class Fragility : uint8_t {
  None,
  /// The product is subtracted from what may be its own rounded copy.
  OwnCopy,
  /// The sum belongs to a compensated summation.
  Compensated,
  /// A determinant, such as a lane of a cross product.
  Antisymmetric,
};

/// One of the machine's sums that a site became. Sides are the source's: 0 is
/// the left operand and 1 the right.
struct SumUse {
  unsigned Site = 0;
  /// Empty if the compiler worked the sum out.
  InstructionRef Instruction;
  /// If the site calls an operator: the site in there.
  std::optional<unsigned> Within;
  /// Tells the instantiations of a template with value parameters apart.
  unsigned Instance = 0;
  /// Of a vector such as float3.
  unsigned Lane = 0;
  /// The width of the format in bits.
  unsigned Width = 0;
  std::optional<unsigned> FusedSide;
  /// The operand is a product.
  std::array<bool, 2> IsProduct{};
  /// The operand is, or on some path may be, a product that was free to fuse.
  std::array<bool, 2> CouldFuse{};
  /// The operand is a constant, or a choice between two.
  std::array<bool, 2> IsConstant{}, IsFlag{};
  /// The sum is one that ptxas may fuse.
  bool Loose = false;
  /// Fusing it or not gives the same bits.
  bool Indifferent = false;
  /// In a Triton reduction, the first of two products that meet is rounded.
  bool RoundsFirst = false;
  Fragility Fragile = Fragility::None;
  /// The calls that it was inlined through, innermost first.
  std::vector<Position> Callers;
  /// The sites whose results, worked out too, are in its constant operands.
  std::set<unsigned> ConstantsFrom;

  bool isFolded() const { return Instruction.Function.empty(); }
};

/// Where in the source an instruction of the reference comes from.
struct Provenance {
  std::set<unsigned> Sites;
  /// Its statement, then the calls that it was inlined through.
  std::vector<Position> Positions;
  /// It fuses, and would round the same if it did not.
  bool FusesHarmlessly = false;
};

struct KernelObservation {
  std::vector<SumUse> Uses;
  /// For every floating sum, those inside libraries too.
  std::map<InstructionRef, Provenance> Sums;
  /// The statements of unfused products that are free to fuse into a sum that
  /// is no site, such as one in a toolkit header; and those sums.
  std::map<Position, std::set<InstructionRef>> ProductsBeyondSites;
};

} // namespace fpin

#endif

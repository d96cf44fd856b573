// The ways on which a product reaches a sum of Triton's: plain data.
#ifndef FPIN_MATCHERS_ORIGIN_H
#define FPIN_MATCHERS_ORIGIN_H

#include "matchers/Flow.h"

namespace fpin {

/// One step on the way from an operand back to a product.
struct Origin {
  enum KindType : uint8_t {
    /// These end the way, and have their operands as `Parts`.
    Product,
    Quotient,
    Sigmoid,
    /// `Inner[0].to(Parts[0])`.
    Cast,
    /// `tl.where(Parts[0], Inner[0], Parts[1])`, or with a `Name` the reverse.
    Where,
    /// `Inner[0][Name]`, which adds the `Axes`.
    Index,
    /// `tl.Name(Inner[0], Parts...)`, which only moves elements.
    Move,
    /// `tl.Name(Parts[0], Parts[1])`, likewise. `Inner` has an arm for each.
    Merge,
    /// `tl.split(Inner[0])[Name]`.
    Split,
    Negate,
    /// `Inner` are the definitions of `Name` that the mention at `ReadAt` sees,
    /// or one fork between them.
    Variable,
    /// `Inner` is what `Statement` assigns, if that may be a product. A
    /// parameter has no statement.
    Definition,
    /// A specialisation takes the first of the arms `Inner` whose `Test` holds.
    Fork,
    /// `Inner` is its value, if that may be a product.
    Arm,
    /// `Inner` are the arguments that may be products.
    Parameter,
    Argument,
    /// `Inner[0]` is what a callee returns to `Statement`, which calls it
    /// `Name`.
    Result,
  };

  /// Where the way passes through a call.
  struct CallCrossing {
    /// A name for the parameter that the callee gains, and where its last ends.
    std::string Parameter;
    unsigned ParametersEnd = 0, ArgumentsEnd = 0;
    /// For a result. `Targets` is empty unless the call is all that its
    /// statement assigns.
    Span Call, Targets, Return;
    /// What is returned, without the parentheses of a tuple.
    Span Returned;
    unsigned Element = 0;
  };

  /// Where the sum stands, if lines before its statement could compute it.
  struct SumPlace {
    unsigned StatementEnd = 0;
    /// What the statement assigns, with its parentheses; else empty.
    Span Assigned;
    /// For a variable that would hold the sum.
    std::string Name;
    /// The constexpr test under which the statement computes the sum, if any.
    std::string Guard;
  };

  KindType Kind = Product;
  std::vector<Operand> Parts;
  std::vector<Origin> Inner;
  std::string Name, Axes;
  /// As in Flow.
  std::string FirstPass;
  unsigned ReadAt = 0;
  Span Statement;
  /// Every mention that may see a definition's value.
  std::vector<unsigned> Readers;
  bool IsRemovable = false;
  /// Its line has more on it; its block has nothing else in it.
  bool SharesLine = false, FillsBlock = false;
  /// The variable's name says something that its value does not.
  bool IsDescriptive = false;
  /// The arms of later constexpr `if`s, at whose start the definition would
  /// give the same value.
  std::vector<Span> LaterArms;
  /// The offset of the `if` of which the definition has an arm to itself, or 0.
  unsigned Branching = 0;
  /// Empty for a fork's last arm.
  std::string Test;
  /// The instances that take an arm or make a call, by `instanceKey`.
  std::set<unsigned> TakenIn;
  CallCrossing Crossing;
  /// Only the first step of a way has it.
  std::optional<SumPlace> Sum;
};

} // namespace fpin

#endif

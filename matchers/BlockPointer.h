// All that one Triton function does with the block pointers of one name, and
// the functions that it shares them with: plain data.
#ifndef FPIN_MATCHERS_BLOCKPOINTER_H
#define FPIN_MATCHERS_BLOCKPOINTER_H

#include "support/Reason.h"
#include "support/Source.h"
#include <optional>
#include <vector>

namespace fpin {

struct BlockPointer {
  /// Each text can stand where it is needed without further parentheses.
  using ByDimension = std::vector<std::string>;

  /// A call of tl.make_block_ptr. A parameter has one in its function's words,
  /// whose `Statement` is empty and stands before the body.
  struct Make {
    Span Statement, Text;
    std::string Base;
    ByDimension Shape, Strides, Offsets, Sizes;
    /// Those inside the call.
    std::vector<std::string> Comments;
  };
  /// `p = tl.advance(p, Steps)`.
  struct Advance {
    Span Statement;
    ByDimension Steps;
  };
  struct Keyword {
    Span Text, WithComma;
  };
  /// A load or a store.
  struct Access {
    Span Statement, Pointer;
    /// The dimensions of its boundary check.
    std::vector<unsigned> Checked;
    /// "zero", "nan" or nothing.
    std::string Padding;
    std::optional<Keyword> CheckKeyword, PaddingKeyword;
  };
  /// A parameter that follows the pointer's, or the argument for one.
  struct Addition {
    unsigned At = 0;
    std::string Text;
    /// The variable with the offset of this dimension completes the text.
    std::optional<unsigned> Dimension;
  };

  /// Empty if it is made where it is used.
  std::string Variable;
  /// What new names start with, and the names that the function has.
  std::string Stem;
  std::vector<std::string> Taken;
  /// If it advances or is passed, all agree but for their bases and offsets.
  std::vector<Make> Makes;
  std::vector<Advance> Advances;
  std::vector<Access> Accesses;
  /// The offsets of `type` in each `p.type.element_ty`.
  std::vector<unsigned> Types;
  /// It goes to another function, as its base and the `Additions`.
  bool IsPassed = false;
  std::vector<Addition> Additions;
  /// The dimensions whose offsets are kept in variables.
  std::vector<unsigned> Carried;
  /// The variables and parameters that must change with it.
  std::vector<BlockPointer> Others;
  /// Something else that is done with it.
  Reason Obstacle;
};

} // namespace fpin

#endif

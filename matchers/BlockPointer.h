// All that one Triton function does with the block pointers of one name: plain
// data.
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

  /// A call of tl.make_block_ptr.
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

  /// Empty if it is made where it is used.
  std::string Variable;
  /// What new names start with, and the names that the function has.
  std::string Stem;
  std::vector<std::string> Taken;
  /// If it advances, all agree but for their bases and offsets.
  std::vector<Make> Makes;
  std::vector<Advance> Advances;
  std::vector<Access> Accesses;
  /// The offsets of `type` in each `p.type.element_ty`.
  std::vector<unsigned> Types;
  /// Something else that is done with it.
  Reason Obstacle;
};

} // namespace fpin

#endif

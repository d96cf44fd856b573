// One way to make a site's rounding explicit: plain data.
#ifndef FPIN_REWRITERS_CHOICE_H
#define FPIN_REWRITERS_CHOICE_H

#include "matchers/Site.h"
#include "rewriters/Edits.h"
#include "rewriters/Helpers.h"

namespace fpin {

/// The flags that decide what a division or a library call ends in.
struct MathMode {
  bool FlushesToZero = false;
  bool ApproximatesDivision = false;
  bool Fast = false;
};

struct Rounding {
  enum FormType : uint8_t {
    /// The product on `Side` and the sum round once.
    Fused,
    /// The sum becomes an intrinsic that never fuses.
    RoundedSum,
    /// The product on `Side` does, and any other in the sum; or the site
    /// itself.
    RoundedProduct,
  };
  FormType Form = RoundedSum;
  unsigned Side = 0;
  /// Spells a reciprocal so that the compiler cannot merge it with a root.
  bool OpaqueReciprocal = false;
  /// Negates the addend so that the compiler cannot fold that into a select.
  bool OpaqueNegation = false;
  /// Names the addend first, which changes the order of the loads.
  bool AddendIsFirst = false;
  /// Of an operand that is one product or another: bit 0 says that the first
  /// fuses, and bit 1 the second.
  uint8_t Arms = 3;

  /// In Triton, a bit for each way to a product that fuses; see TritonWays.h.
  /// Unset, all that some build takes.
  std::optional<uint64_t> Ways = std::nullopt;

  /// In a Triton reduction: every other 16-bit product is rounded; of two
  /// products that meet, the first is rounded.
  bool InPairs = false, RoundsFirst = false;
  /// Spells a reduction so that the threads exchange only their sums.
  bool IsLocal = false;

  auto operator<=>(const Rounding &) const = default;
};

struct Choice {
  Rounding Usual;
  /// What tells the uses that round in the `Other` way, if there are any.
  enum ExceptionType : uint8_t {
    None,
    /// The first pass of a loop, which sees the flow on `Other.Side`.
    FirstPass,
    /// Architectures from `Threshold` on, as __CUDA_ARCH__ counts them.
    Architecture,
    /// Types that are `Threshold` bits wide.
    Width,
    /// Instantiations in which `Test` holds.
    Parameter,
    /// All uses, in the `Lanes` alone.
    Lane,
  } Exception = None;
  Rounding Other = {};
  unsigned Threshold = 0;
  std::string Test = {};
  /// If not 0, the exception is for these lanes of a vector; bit 0 is x.
  unsigned Lanes = 0;
  /// For a stand-in, by sum: L or R for the product that fuses, N for none. No
  /// sum fuses if it is empty.
  std::string Letters = {};
  MathMode Math = {};
  /// For Triton: call a helper although tl.fma, or a plain sum, seems to serve.
  bool ByHelper = false;
  /// The result is built with fusion off, where a plain sum is a rounded one.
  bool FusionIsOff = false;

  /// For a match, these stand in for all of the above.
  std::vector<Edit> Edits = {};
  HelperSet Helpers = {};
};

} // namespace fpin

#endif

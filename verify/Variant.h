// A departure from the user's own build: plain data.
#ifndef FPIN_VERIFY_VARIANT_H
#define FPIN_VERIFY_VARIANT_H

#include <cstdint>
#include <string_view>

namespace fpin {

enum class Fusion : uint8_t { AsConfigured, On, Off };

struct Variant {
  Fusion Switch = Fusion::AsConfigured;
  bool LineInfo = false;
  bool Quiet = false;
  /// -ftz=true stands in for --use_fast_math.
  bool WithoutFastMath = false;
  /// If not empty, the value of TRITON_F32_DEFAULT.
  std::string_view DotDefault = {};
  /// By the compiler's next release, if the build was given one.
  bool InNewRelease = false;
  /// A cheaper build that mostly gives the same code. It may guide a search or
  /// name a line, but the verdict on a patch never rests on it.
  bool IsDraft = false;
  /// If not empty, a draft leaves the kernels of other names without a body.
  /// They are identifiers, with spaces between them.
  std::string_view Focus = {};
};

} // namespace fpin

#endif

#include "rewriters/cuda/Probe.h"
#include "rewriters/Edits.h"
#include "rewriters/Helpers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

std::string probePrelude(ArrayRef<Site> Sites) {
  HelperSet StandIns;
  for (const Site &S : Sites)
    if (S.Library)
      StandIns.insert(S.Library->Section);
  return
#include "embedded/probe.cuh.inc"
      +missingHelpers(StandIns, "");
}

FileTexts makeProbe(ArrayRef<Site> Sites, const FileTexts &Texts,
                    function_ref<bool(const Site &)> Skip) {
  std::map<std::string, EditSet> Edits;
  for (auto [Number, S] : enumerate(Sites)) {
    if (S.Kind == Site::LoneProduct || Skip(S))
      continue;
    EditSet &Own =
        Edits.try_emplace(S.Where.File, Texts.at(S.Where.File)).first->second;
    if (S.Library) {
      Own.add({S.Library->Head, "::fpin::" + S.Library->Name +
                                    "(::__fpin_letters<" +
                                    std::to_string(2 * Number + 1) + ">(), "});
      continue;
    }
    // Only floating values take a tag, so `x + 1` needs it on the left, and
    // `x += n` needs a cast.
    bool RightIsFloating = any_of(S.Operands[1].Types, isFloating);
    unsigned Side = RightIsFloating || S.Compound;
    bool Casts =
        Side && !RightIsFloating && S.Types.size() == 1 &&
        (S.Types.contains(Scalar::Float) || S.Types.contains(Scalar::Double));
    std::string Open = !S.Class ? "::__fpin_tag<"
                       : S.Class->Type == Scalar::Float
                           ? "::__fpin_tag_lanes<float, "
                           : "::__fpin_tag_lanes<double, ";
    Open += std::to_string(2 * Number + Side);
    if (!S.Function.Parameters.empty())
      Open +=
          " + (::__fpin_key(" + join(S.Function.Parameters, ", ") + ") << 32)";
    Open += ">(";
    if (Casts)
      Open += S.Types.contains(Scalar::Float) ? "(float)(" : "(double)(";
    Span Operand = S.Operands[Side].Text;
    Own.add({Operand, " " + Open + Snippet(Operand) + (Casts ? "))" : ")")});
  }
  FileTexts Tagged;
  for (const auto &[Path, Set] : Edits)
    Tagged[Path] = Set.apply();
  return Tagged;
}

} // namespace fpin

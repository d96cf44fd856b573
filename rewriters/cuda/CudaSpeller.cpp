#include "rewriters/cuda/CudaSpeller.h"
#include "rewriters/cuda/ClangFormat.h"
#include "rewriters/cuda/Layout.h"
#include "rewriters/cuda/Variants.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

namespace {

void provideHelpers(StringRef Path, const HelperSet &Wanted,
                    const HelperFile *Helpers, std::string &Text) {
  std::string Addition;
  unsigned Offset = placeForInclude(Path, Text);
  if (!Helpers) {
    Addition = missingHelpers(Wanted, Text);
    // Later sections need the earlier ones.
    if (size_t Last = Text.rfind(InlineHelpersEnd); Last != std::string::npos)
      Offset = Last;
    else
      Addition += InlineHelpersEnd.str() + "\n\n";
  } else {
    Addition = "#include \"" +
               relativePath(Helpers->Path, sys::path::parent_path(Path)) + "\"";
    if (StringRef(Text).contains(Addition))
      return;
    bool FollowsInclude = lineOf(StringRef(Text).drop_front(
                                     lineStart(Text, Offset ? Offset - 1 : 0)),
                                 1)
                              .ltrim()
                              .starts_with("#");
    Addition += FollowsInclude && Offset ? "\n" : "\n\n";
  }
  Text.insert(Offset, withLineEndings(Addition, lineEndingOf(Text)));
}

class CudaSpeller : public Speller {
public:
  bool spellsProduct(const Site &S, unsigned Side) const override {
    const std::optional<Flow> &F = S.Flows[Side];
    return F && F->Source.Kind == Product::Multiply;
  }
  bool pinsUnfusedSums() const override { return true; }
  StringRef scopeOfSwitch() const override { return "this file"; }

  std::vector<Choice> unfusedChoices(unsigned Side) const override {
    return {{{Rounding::RoundedSum}}, {{Rounding::RoundedProduct, Side}}};
  }

  std::vector<Choice>
  lookalikesOf(const Site &S, Rounding R,
               ArrayRef<const Sighting *> Uses) const override {
    const std::optional<Flow> &F = S.Flows[R.Side];
    std::vector<Choice> Others;
    if (F && F->Source.Kind == Product::Quotient && Uses[0]->Math.Fast)
      Others.push_back({{Rounding::Fused, R.Side, /*OpaqueReciprocal=*/true}});
    // ptxas makes a conversion of `c ? -1.0f : -0.0f`, and loses the zero's
    // sign.
    if (S.Subtracts && R.Side == 0 && S.Types == Scalars{Scalar::Float} &&
        any_of(Uses, [](const Sighting *Each) { return Each->Use.IsFlag[1]; }))
      Others.push_back({{.Form = Rounding::Fused, .OpaqueNegation = true}});
    if (S.Operands[0].IsVolatile && R.Side == 1)
      Others.push_back(
          {{.Form = Rounding::Fused, .Side = 1, .AddendIsFirst = true}});
    if (F && !F->Otherwise.empty())
      for (uint8_t Arms : {1, 2})
        Others.push_back(
            {{.Form = Rounding::Fused, .Side = R.Side, .Arms = Arms}});
    return Others;
  }

  Expected<HelperSet> trySpelling(const Site &S, const Choice &C,
                                  const FileTexts &Texts) const override {
    HelperPlacement Nowhere;
    Draft Scratch(Texts, Nowhere);
    Decision Only{&S, C};
    FPIN_CHECK(spellWithVariants(&Only, Scratch));
    HelperSet Helpers;
    for (DraftFile &Each : make_second_range(Scratch.Files))
      Helpers.merge(Each.Helpers);
    return Helpers;
  }

  Error spellSums(ArrayRef<const Decision *> Sums, Draft &All) const override {
    return spellWithVariants(Sums, All);
  }

  std::string finish(const std::string &Path, DraftFile &File,
                     const HelperFile *Helpers) const override {
    std::vector<Span> Changed;
    std::string Text = File.Edits.apply(&Changed);
    // An edit may have replaced the one that needed a helper.
    if (!StringRef(Text).contains("fpin::") &&
        !StringRef(Text).contains("FPIN_"))
      File.Helpers.clear();
    std::optional<std::string> Formatted = formatChanges(Path, Text, Changed);
    Text = Formatted ? *Formatted
                     : breakLongLines(Text, Changed, File.Edits.source());
    if (!File.Helpers.empty())
      provideHelpers(Path, File.Helpers, Helpers, Text);
    return Text;
  }

  std::string helperFileWith(const HelperSet &Wanted,
                             StringRef Existing) const override {
    return fpin::helperFileWith(Wanted, Existing);
  }
};

} // namespace

const Speller &cudaSpeller() {
  static const CudaSpeller Instance;
  return Instance;
}

} // namespace fpin

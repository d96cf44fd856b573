#include "rewriters/triton/TritonSpeller.h"
#include "rewriters/triton/PythonLayout.h"
#include "rewriters/triton/TritonFma.h"

using namespace llvm;

namespace fpin {

namespace {

constexpr StringLiteral PythonHelpersEnd = "# End of fpin's helpers.";

void addInlineHelpers(const HelperSet &Wanted, unsigned ImportAt,
                      EditSet &Edits) {
  StringRef Source = Edits.source();
  std::string Text = missingTritonHelpers(Wanted, Source, "fpin_");
  size_t Last = Source.rfind(PythonHelpersEnd);
  if (Last == StringRef::npos)
    Text = "\n" + Text + PythonHelpersEnd.str() + "\n";
  Edits.insert(Last == StringRef::npos ? ImportAt : Last,
               withLineEndings(Text, lineEndingOf(Source)));
}

/// Puts a comment above the first line that gained a `* -1.0`.
std::string withNegationExplained(std::string Text, StringRef Original,
                                  unsigned Limit) {
  constexpr StringLiteral Negation = " * -1.0",
                          What = "# `* -1.0` keeps the sign of a zero,",
                          Why = " which `-x` loses before Triton 3.8.";
  if (Original.contains(What) ||
      StringRef(Text).count(Negation) <= Original.count(Negation))
    return Text;
  std::optional<unsigned> At = firstNewLineWith(Negation, Text, Original);
  if (!At)
    return Text;
  std::string Indentation = indentationAt(Text, *At).str(),
              Ending = lineEndingOf(Text).str();
  bool Fits = Indentation.size() + What.size() + Why.size() <= Limit;
  return Text.insert(*At, Indentation + What.str() +
                              (Fits ? "" : Ending + Indentation + "#") +
                              Why.str() + Ending);
}

bool endsInProduct(const Origin &O) {
  return O.Kind == Origin::Product || any_of(O.Inner, endsInProduct);
}

class TritonSpeller : public Speller {
public:
  bool spellsProduct(const Site &S, unsigned Side) const override {
    return mayFuse(S, Side) && endsInProduct(*S.Triton->Origins[Side]);
  }
  bool mayFuse(const Site &S, unsigned Side) const override {
    return S.Triton->Origins[Side].has_value();
  }
  /// Left as it is, a sum that did not fuse does not depend on the switch.
  bool pinsUnfusedSums() const override { return false; }
  StringRef scopeOfSwitch() const override { return "its kernels"; }

  std::vector<Choice> unfusedChoices(unsigned) const override {
    return {{.Usual = {Rounding::RoundedSum}, .ByHelper = true}};
  }

  std::vector<Choice> choicesFor(const Site &S, Rounding R) const override {
    std::vector<Choice> Choices{{R}};
    // Each operand may have all of a site's types, but not at the same time.
    if (S.Types.size() > 1 && suitsPlainFma(S, R.Side))
      Choices.push_back({.Usual = R, .ByHelper = true});
    return Choices;
  }

  std::optional<Choice>
  choiceByCause(const Site &S, Rounding R,
                ArrayRef<const Sighting *> Uses) const override {
    const std::optional<Origin> &O = S.Triton->Origins[R.Side];
    std::vector<Way> Ways = O ? waysOf(*O) : std::vector<Way>();
    std::set<unsigned> Instances;
    for (const Sighting *Each : Uses)
      Instances.insert(Each->Use.Instance);
    R.Ways = waysTakenIn(Ways, &Instances);
    return Ways.size() > 1 && R.Ways != 0 ? std::optional(Choice{R})
                                          : std::nullopt;
  }

  /// A tag does not tell which element of a block fused, nor by which call.
  std::vector<Choice>
  lookalikesOf(const Site &S, Rounding R,
               ArrayRef<const Sighting *> Uses) const override {
    std::vector<Choice> Choices;
    constexpr int MaxGuessedWays = 3;
    const std::optional<Origin> &O = S.Triton->Origins[R.Side];
    if (WaySet All = O ? waysTakenIn(waysOf(*O)) : 0;
        All && S.Function.Parameters.empty() && popcount(All) <= MaxGuessedWays)
      for (WaySet Some = (All - 1) & All; Some; Some = (Some - 1) & All)
        Choices.emplace_back(Choice{R}).Usual.Ways = Some;
    if (S.Triton->Form != TritonSite::Reduction)
      return Choices;
    if (any_of(Uses,
               [](const Sighting *Each) { return Each->Use.Width == 16; }))
      Choices.push_back({{.Form = R.Form, .Side = R.Side, .InPairs = true}});
    Choices.emplace_back(Choice{R}).Usual.RoundsFirst = !R.RoundsFirst;
    // Beside a matrix product, a proof needs shared memory to be used as it
    // was.
    R.IsLocal = true;
    if (!S.changesWithRelease())
      for (bool RoundsFirst : {R.RoundsFirst, !R.RoundsFirst})
        Choices.emplace_back(Choice{R}).Usual.RoundsFirst = RoundsFirst;
    return Choices;
  }

  Expected<HelperSet> trySpelling(const Site &S, const Choice &C,
                                  const FileTexts &Texts) const override {
    EditSet Scratch(Texts.at(S.Where.File));
    TritonFmaRewriter Trial(Scratch);
    Trial.announce(S, C);
    FPIN_CHECK(Trial.rewrite(S, C));
    return Trial.helpers();
  }

  Error spellSums(ArrayRef<const Decision *>, Draft &All) const override {
    for (auto &[Path, File] : All.Files)
      if (languageOf(Path) == Language::Triton)
        FPIN_CHECK(spellFile(Path, File, All.Helpers.of(Path)));
    return Error::success();
  }

  /// With no \p Module, the file gets its helpers in itself.
  static Error spellFile(StringRef Path, DraftFile &File,
                         const HelperFile *Module) {
    EditSet &Edits = File.Edits;
    const EditSet OfOtherRules = Edits;
    // A style only ever gains helpers, so this ends.
    for (TritonFmaRewriter::Style Style;;) {
      Edits = OfOtherRules;
      TritonFmaRewriter Sums(Edits, Module ? "fpin." : "fpin_");
      Sums.Preferred = Style;
      for (const Decision *D : File.Decisions)
        Sums.announce(*D->Site, D->Choice);
      for (const Decision *D : File.Decisions)
        FPIN_CHECK(Sums.rewrite(*D->Site, D->Choice));
      Sums.finish(pythonColumnLimit(Path, Edits.source()));
      File.Helpers = Sums.helpers();
      Style = Sums.fittingStyle();
      if (Style == Sums.Preferred)
        break;
    }
    if (File.Helpers.empty())
      return Error::success();
    unsigned ImportAt = File.Decisions[0]->Site->Triton->ImportAt;
    if (!Module)
      addInlineHelpers(File.Helpers, ImportAt, Edits);
    else if (!Module->Import.empty())
      Edits.insert(ImportAt, withLineEndings(Module->Import,
                                             lineEndingOf(Edits.source())));
    return Error::success();
  }

  std::string finish(const std::string &Path, DraftFile &File,
                     const HelperFile *) const override {
    StringRef Original = File.Edits.source();
    unsigned Limit = pythonColumnLimit(Path, Original);
    std::string Text = separateStatements(File.Edits.apply(), Original, Limit);
    return withNegationExplained(breakPythonLines(Text, Original, Limit),
                                 Original, Limit);
  }

  std::string helperFileWith(const HelperSet &Wanted,
                             StringRef Existing) const override {
    return helperModuleWith(Wanted, Existing);
  }
};

} // namespace

const Speller &tritonSpeller() {
  static const TritonSpeller Instance;
  return Instance;
}

} // namespace fpin

// The `block-pointers` rule: writes plain pointers and masks in place of
// tl.make_block_ptr, which Triton 3.9 no longer has. It computes them as Triton
// 3.6 does, in 64 bits and at each access, so that the code stays the same.
#include "rewriters/rules/BuiltInRules.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

class PointerWriter {
public:
  PointerWriter(const BlockPointer &Old, StringRef Language, StringRef Source)
      : Old(Old), Language(Language), Source(Source),
        Rank(Old.Makes[0].Sizes.size()),
        Pointer(Old.Variable.empty() ? fresh("ptrs") : Old.Variable) {}

  std::vector<Edit> run() {
    for (const BlockPointer::Make &Each : Old.Makes)
      rewrite(Each);
    for (const BlockPointer::Advance &Each : Old.Advances)
      rewrite(Each);
    for (const BlockPointer::Access &Each : Old.Accesses)
      rewrite(Each);
    // The elements of a block of pointers are those pointers.
    for (unsigned At : Old.Types)
      Edits.push_back({{At, At}, "d"});
    for (const BlockPointer::Addition &Each : Old.Additions)
      Edits.push_back(
          {{Each.At, Each.At},
           Each.Text + (Each.Dimension ? startOf(*Each.Dimension) : "")});
    for (const BlockPointer &Other : Old.Others)
      append_range(Edits, PointerWriter(Other, Language, Source).run());
    return std::move(Edits);
  }

private:
  using Lines = std::vector<std::string>;

  std::string fresh(const Twine &Suffix) const {
    std::string Wanted = (Old.Stem + "_" + Suffix).str(), Name = Wanted;
    for (unsigned Count = 2; is_contained(Old.Taken, Name); ++Count)
      Name = Wanted + utostr(Count);
    return Name;
  }
  std::string indicesOf(unsigned Dimension) const {
    return fresh(Rank == 1   ? "idx"
                 : Rank == 2 ? (Dimension ? "cols" : "rows")
                             : "idx" + utostr(Dimension));
  }
  /// The offset of a dimension that is carried.
  std::string startOf(unsigned Dimension) const {
    return fresh(Rank == 1   ? "start"
                 : Rank == 2 ? (Dimension ? "first_col" : "first_row")
                             : "start" + utostr(Dimension));
  }
  bool isCarried(unsigned Dimension) const {
    return is_contained(Old.Carried, Dimension);
  }
  /// The variable then holds the base, and each access adds its offsets.
  bool keepsBase() const { return !Old.Advances.empty() || Old.IsPassed; }
  /// Accesses that check the same dimensions share one.
  std::string maskNameFor(ArrayRef<unsigned> Checked) const {
    std::string Suffix = "mask";
    if (any_of(Old.Accesses, [&](const BlockPointer::Access &Each) {
          return !Each.Checked.empty() && ArrayRef(Each.Checked) != Checked;
        }))
      for (unsigned Dimension : Checked)
        Suffix += utostr(Dimension);
    return fresh(Suffix);
  }

  std::string rangeOf(const BlockPointer::Make &Of, unsigned Dimension) const {
    std::vector<StringRef> Axes(Rank, "None");
    Axes[Dimension] = ":";
    return Language + ".arange(0, " + Of.Sizes[Dimension] + ")" +
           (Rank == 1 ? "" : "[" + join(Axes, ", ") + "]");
  }
  std::string addressesFrom(std::string Base,
                            const BlockPointer::Make &Of) const {
    for (auto [Dimension, Stride] : enumerate(Of.Strides))
      Base +=
          " + " + indicesOf(Dimension) + (Stride == "1" ? "" : " * " + Stride);
    return Base;
  }
  std::string maskOf(const BlockPointer::Make &Of,
                     ArrayRef<unsigned> Checked) const {
    Lines Tests;
    for (unsigned Dimension : Checked) {
      if (isCarried(Dimension) || any_of(Old.Makes, [&](const auto &Each) {
            return !all_of(Each.Offsets[Dimension], isDigit);
          }))
        Tests.push_back(indicesOf(Dimension) + " >= 0");
      Tests.push_back(indicesOf(Dimension) + " < " + Of.Shape[Dimension]);
    }
    return Tests.size() == 1 ? Tests[0] : "(" + join(Tests, ") & (") + ")";
  }

  std::string breakAt(Span Statement) const {
    return (lineEndingOf(Source) + indentationAt(Source, Statement.Begin))
        .str();
  }
  void insertBefore(Span Statement, const Lines &New) {
    if (!New.empty())
      Edits.push_back({{Statement.Begin, Statement.Begin},
                       join(New, breakAt(Statement)) + breakAt(Statement)});
  }
  void replace(Span Statement, const Lines &New) {
    Edits.push_back(
        {Statement, New.empty() ? "pass" : join(New, breakAt(Statement))});
  }

  void rewrite(const BlockPointer::Make &Made) {
    Lines New = Made.Comments;
    for (auto [Dimension, Offset] : enumerate(Made.Offsets))
      if (isCarried(Dimension))
        New.push_back(startOf(Dimension) + " = " + Language + ".cast(" +
                      Offset + ", " + Language + ".int64)");
      else if (!Old.IsPassed || !Old.Accesses.empty())
        New.push_back(indicesOf(Dimension) + " = " +
                      (Offset == "0" ? "" : Offset + " + ") +
                      rangeOf(Made, Dimension) + ".to(" + Language + ".int64)");
    if (keepsBase()) {
      // `p = tl.make_block_ptr(p, ...)` has its base already.
      if (Made.Base != Pointer)
        New.push_back(Pointer + " = " + Made.Base);
    } else {
      for (const BlockPointer::Access &Each : Old.Accesses)
        if (std::string Mask =
                maskNameFor(Each.Checked) + " = " + maskOf(Made, Each.Checked);
            !Each.Checked.empty() && !is_contained(New, Mask))
          New.push_back(Mask);
      New.push_back(Pointer + " = " + addressesFrom(Made.Base, Made));
    }
    if (Made.Statement.empty())
      return insertBefore(Made.Statement, New);
    if (!Old.Variable.empty())
      return replace(Made.Statement, New);
    insertBefore(Made.Statement, New);
    Edits.push_back({Made.Text, Pointer});
  }

  void rewrite(const BlockPointer::Advance &Moved) {
    Lines New;
    for (auto [Dimension, Step] : enumerate(Moved.Steps))
      if (Step != "0")
        New.push_back(startOf(Dimension) + " += " + Step);
    replace(Moved.Statement, New);
  }

  void rewrite(const BlockPointer::Access &Used) {
    const BlockPointer::Make &Made = Old.Makes[0];
    bool IsMasked = !Used.Checked.empty();
    if (keepsBase()) {
      Lines New;
      for (unsigned Dimension = 0; Dimension < Rank; ++Dimension)
        if (isCarried(Dimension))
          New.push_back(indicesOf(Dimension) + " = " + startOf(Dimension) +
                        " + " + rangeOf(Made, Dimension));
      if (IsMasked)
        New.push_back(maskNameFor(Used.Checked) + " = " +
                      maskOf(Made, Used.Checked));
      insertBefore(Used.Statement, New);
      // The pointer may be the object of a method.
      std::string Addresses = addressesFrom(Pointer, Made);
      Edits.push_back({Used.Pointer, Source.substr(Used.Pointer.End, 1) == "."
                                         ? "(" + Addresses + ")"
                                         : Addresses});
    }
    auto Replace = [&](const std::optional<BlockPointer::Keyword> &Keyword,
                       bool Stays, const std::string &Text) {
      if (Keyword)
        Edits.push_back(Stays ? Edit{Keyword->Text, Text}
                              : Edit{Keyword->WithComma, ""});
    };
    Replace(Used.CheckKeyword, IsMasked, "mask=" + maskNameFor(Used.Checked));
    Replace(Used.PaddingKeyword, IsMasked && !Used.Padding.empty(),
            Used.Padding == "nan" ? "other=float(\"nan\")" : "other=0");
  }

  const BlockPointer &Old;
  std::string Language;
  StringRef Source;
  unsigned Rank;
  std::string Pointer;
  std::vector<Edit> Edits;
};

class BlockPointers : public Rule {
public:
  explicit BlockPointers(const RuleSettings &Settings)
      : Rule({.Name = "block-pointers",
              .Summary = "writes plain pointers and masks in place of "
                         "tl.make_block_ptr, which Triton 3.9 has dropped",
              .Languages = {Language::Triton}},
             {.Agreement = "the result and the original",
              .Kept = {Settings.Reference}},
             Settings) {}

  Error findSites(SiteFinder &Build, const FileTexts &Texts) const override {
    return Build.match(Pattern{Pattern::BlockPointers}, Texts);
  }

  std::optional<Plan> plan(const Candidate &C) const override {
    const TritonSite &Own = *C.Site.Triton;
    Plan P = planFor("Triton 3.9 has no block pointers");
    P.Advice = "write its pointers and masks by hand, and confirm them with "
               "`fpin verify`";
    P.Obstacle = Own.Language.empty()
                     ? Reason{Cause::NoExactSpelling,
                              "its file has no name for triton.language"}
                     : Own.Block.Obstacle;
    if (!P.Obstacle)
      P.Choices.push_back(
          {.Edits = PointerWriter(Own.Block, Own.Language, C.Source).run()});
    return P;
  }
};

} // namespace

std::unique_ptr<Rule> blockPointersRule(const RuleSettings &Settings) {
  return std::make_unique<BlockPointers>(Settings);
}

} // namespace fpin

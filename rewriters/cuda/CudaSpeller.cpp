#include "rewriters/cuda/CudaSpeller.h"
#include "rewriters/cuda/ClangFormat.h"
#include "rewriters/cuda/CudaFma.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

namespace {

/// The lines to stand before the loop at \p Loop. g++ warns of the pragma.
std::string unrollPragma(const Decision &D, StringRef Source, unsigned Loop) {
  std::string Break =
      (lineEndingOf(Source) + indentationAt(Source, Loop)).str();
  std::string Pragma =
      "#pragma unroll " + std::to_string(D.Choice.Unroll) + Break;
  return D.Site->Function.RunsOnHost
             ? "#ifdef __CUDA_ARCH__" + Break + Pragma + "#endif" + Break
             : Pragma;
}

/// \p Excepted are the decisions that round in their other way here.
Error applyAll(ArrayRef<const Decision *> Decisions,
               const std::set<const Decision *> &Excepted, EditSet &Edits,
               HelperSet &Helpers) {
  auto ChoiceOf = [&](const Decision *D) {
    Choice C = D->Choice;
    if (C.Exception == Choice::Caller) {
      C.Exception = Choice::None;
      C.Usual = Excepted.contains(D) ? C.Other : C.Usual;
    }
    return C;
  };
  FmaRewriter Sums(Edits);
  for (const Decision *D : Decisions)
    Sums.announce(*D->Site, ChoiceOf(D));
  for (const Decision *D : Decisions)
    FPIN_CHECK(Sums.rewrite(*D->Site, ChoiceOf(D)));
  Sums.finish();
  std::set<unsigned> HeldLoops;
  for (const Decision *D : Decisions)
    if (std::optional<unsigned> Loop = D->Site->LoopStart;
        Loop && D->Choice.Unroll && HeldLoops.insert(*Loop).second)
      Edits.insert(*Loop, unrollPragma(*D, Edits.source(), *Loop));
  Helpers.insert(Sums.helpers().begin(), Sums.helpers().end());
  return Error::success();
}

/// Gives the calls that round in another way a copy of their function.
Error copyFunctions(DraftFile &F, Draft &All) {
  std::map<CallSite, std::set<const Decision *>> Exceptions;
  for (const Decision *D : F.Decisions)
    for (const CallSite &Call : D->Choice.Calls)
      Exceptions[Call].insert(D);
  std::map<std::set<const Decision *>, std::string> Copies;
  std::set<std::string> Names;
  StringRef Source = F.Edits.source();
  for (const auto &[Call, Excepted] : Exceptions) {
    std::string &Name = Copies[Excepted];
    if (Name.empty()) {
      const Decision &Any = **Excepted.begin();
      const EnclosingFunction &Function = Any.Site->Function;
      std::string Stem =
          Function.Name.in(Source).str() +
          (Any.Choice.Other.Form == Rounding::Fused ? "_variant" : "_unfused");
      Name = Stem;
      for (unsigned Count = 2;
           Source.contains(Name) || !Names.insert(Name).second; ++Count)
        Name = Stem + std::to_string(Count);
      EditSet Copy(Source);
      FPIN_CHECK(applyAll(F.Decisions, Excepted, Copy, F.Helpers));
      Copy.add({Function.Name, Name});
      // The end of the line may hold a comment on the original.
      size_t LineEnd = Source.find_first_of("\r\n", Function.Definition.End);
      StringRef Rest = Source.slice(Function.Definition.End, LineEnd).ltrim();
      StringRef Ending = lineEndingOf(Source);
      std::string Start =
          (Ending + indentationAt(Source, Function.Definition.Begin)).str();
      F.Edits.insert(
          Function.Definition.End +
              (Rest.starts_with("//")
                   ? Source.slice(Function.Definition.End, LineEnd).size()
                   : 0),
          Ending.str() + Start + "// As " + Function.Name.in(Source).str() +
              ", for the calls that round in another way." + Start +
              Copy.render(Function.Definition));
    }
    All.file(Call.File).Edits.add({Call.Name, Name});
  }
  return Error::success();
}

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
    if (F && F->Source.Kind == Product::Quotient && Uses[0]->Math.Fast)
      return {{{Rounding::Fused, R.Side, /*OpaqueReciprocal=*/true}}};
    return {};
  }

  Expected<HelperSet> trySpelling(const Site &S, const Choice &C,
                                  StringRef Source) const override {
    EditSet Scratch(Source);
    FmaRewriter Trial(Scratch);
    Trial.announce(S, C);
    FPIN_CHECK(Trial.rewrite(S, C));
    return Trial.helpers();
  }

  Error spellSums(DraftFile &File, const HelperFile *,
                  Draft &All) const override {
    FPIN_CHECK(applyAll(File.Decisions, {}, File.Edits, File.Helpers));
    return copyFunctions(File, All);
  }

  std::string finish(const std::string &Path, DraftFile &File,
                     const HelperFile *Helpers) const override {
    std::vector<Span> Changed;
    std::string Text = File.Edits.apply(&Changed);
    // An edit may have replaced the one that needed a helper.
    if (!StringRef(Text).contains("fpin::") &&
        !StringRef(Text).contains("FPIN_"))
      File.Helpers.clear();
    Text = formatChanges(Path, Text, Changed);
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

#include "rewriters/Rewrite.h"
#include "rewriters/cuda/ClangFormat.h"
#include "rewriters/cuda/CudaFma.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

/// \p Excepted are the decisions that round in their other way here.
Error applyAll(ArrayRef<const Decision *> Decisions,
               const std::set<const Decision *> &Excepted, EditSet &Edits,
               HelperSet &Helpers) {
  auto ChoiceOf = [&](const Decision *D) {
    Choice C = D->What;
    if (C.Exception == Choice::Caller) {
      C.Exception = Choice::None;
      C.Usual = Excepted.contains(D) ? C.Other : C.Usual;
    }
    return C;
  };
  FmaRewriter Rule(Edits);
  for (const Decision *D : Decisions)
    Rule.announce(*D->Where, ChoiceOf(D));
  for (const Decision *D : Decisions)
    FPIN_CHECK(Rule.rewrite(*D->Where, ChoiceOf(D)));
  Rule.finish();
  std::set<unsigned> HeldLoops;
  for (const Decision *D : Decisions)
    if (std::optional<unsigned> Loop = D->Where->LoopStart;
        Loop && D->What.Unroll && HeldLoops.insert(*Loop).second)
      Edits.insert(*Loop, ("#pragma unroll " + Twine(D->What.Unroll) +
                           lineEndingOf(Edits.source()) +
                           indentationAt(Edits.source(), *Loop))
                              .str());
  Helpers.insert(Rule.helpers().begin(), Rule.helpers().end());
  return Error::success();
}

class Rewriter {
public:
  Rewriter(ArrayRef<Decision> Decisions, const FileTexts &Texts)
      : Texts(Texts) {
    for (const Decision &D : Decisions)
      file(D.Where->Where.File).Decisions.push_back(&D);
  }

  Expected<Rewritten> run(ArrayRef<Decision> Decisions,
                          const HelperPlacement &Placement) {
    auto ModuleOf = [&](const std::string &Path) {
      auto It = Placement.Modules.find(Path);
      return It == Placement.Modules.end() ? nullptr : &It->second;
    };
    for (auto &[Path, F] : Files) {
      if (!F.Decisions.empty() && F.Decisions[0]->Where->Match) {
        for (const Decision *D : F.Decisions) {
          for (const Edit &Each : D->What.Edits)
            F.Edits.add(Each);
          F.Helpers.insert(D->What.Helpers.begin(), D->What.Helpers.end());
        }
        continue;
      }
      if (F.isPython()) {
        FPIN_CHECK(
            rewriteTriton(F.Decisions, ModuleOf(Path), F.Edits, F.Helpers));
        continue;
      }
      FPIN_CHECK(applyAll(F.Decisions, {}, F.Edits, F.Helpers));
      FPIN_CHECK(copyFunctions(F));
    }
    Rewritten Result;
    for (const Decision &D : Decisions)
      Result.Replacements.push_back(
          file(D.Where->Where.File).Edits.render(D.Where->Text));
    HelperSet AllHelpers;
    std::map<std::string, std::pair<StringRef, HelperSet>> Modules;
    for (auto &[Path, F] : Files) {
      std::vector<Span> Changed;
      std::string Text = F.Edits.apply(&Changed);
      if (F.isPython()) {
        Result.Files[Path] = std::move(Text);
        if (const HelperModule *Module = ModuleOf(Path);
            Module && !F.Helpers.empty()) {
          auto &[Existing, Wanted] = Modules[Module->Path];
          Existing = Module->Existing;
          Wanted.merge(F.Helpers);
        }
        continue;
      }
      // An edit may have replaced the one that needed a helper.
      if (!StringRef(Text).contains("fpin::") &&
          !StringRef(Text).contains("FPIN_"))
        F.Helpers.clear();
      Text = formatChanges(Path, Text, Changed);
      if (!F.Helpers.empty())
        provideHelpers(Path, F.Helpers, Placement, Text);
      AllHelpers.insert(F.Helpers.begin(), F.Helpers.end());
      Result.Files[Path] = std::move(Text);
    }
    for (const auto &[Path, Module] : Modules)
      if (std::string Text = helperModuleWith(Module.second, Module.first);
          Text != Module.first)
        Result.Files[Path] = std::move(Text);
    if (!AllHelpers.empty() && !Placement.Path.empty())
      if (std::string Text = helperFileWith(AllHelpers, Placement.Existing);
          Text != Placement.Existing)
        Result.Files[Placement.Path] = std::move(Text);
    return Result;
  }

private:
  struct File {
    EditSet Edits;
    std::vector<const Decision *> Decisions = {};
    HelperSet Helpers = {};

    bool isPython() const {
      return !Decisions.empty() && Decisions[0]->Where->Triton;
    }
  };

  File &file(const std::string &Path) {
    return Files.try_emplace(Path, File{EditSet(Texts.at(Path))}).first->second;
  }

  /// Gives the calls that round in another way a copy of their function.
  Error copyFunctions(File &F) {
    std::map<CallSite, std::set<const Decision *>> Exceptions;
    for (const Decision *D : F.Decisions)
      for (const CallSite &Call : D->What.Calls)
        Exceptions[Call].insert(D);
    std::map<std::set<const Decision *>, std::string> Copies;
    std::set<std::string> Names;
    StringRef Source = F.Edits.source();
    for (const auto &[Call, Excepted] : Exceptions) {
      std::string &Name = Copies[Excepted];
      if (Name.empty()) {
        const Decision &Any = **Excepted.begin();
        const EnclosingFunction &Function = Any.Where->Function;
        std::string Stem =
            Function.Name.in(Source).str() +
            (Any.What.Other.Form == Rounding::Fused ? "_variant" : "_unfused");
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
      file(Call.File).Edits.add({Call.Name, Name});
    }
    return Error::success();
  }

  static void provideHelpers(StringRef Path, const HelperSet &Wanted,
                             const HelperPlacement &Placement,
                             std::string &Text) {
    std::string Addition;
    unsigned Offset = placeForInclude(Path, Text);
    if (Placement.Path.empty()) {
      Addition = missingHelpers(Wanted, Text);
      // Later sections need the earlier ones.
      if (size_t Last = Text.rfind(InlineHelpersEnd); Last != std::string::npos)
        Offset = Last;
      else
        Addition += InlineHelpersEnd.str() + "\n\n";
    } else {
      Addition = "#include \"" +
                 relativePath(Placement.Path, sys::path::parent_path(Path)) +
                 "\"";
      if (StringRef(Text).contains(Addition))
        return;
      bool FollowsInclude = lineOf(StringRef(Text).drop_front(lineStart(
                                       Text, Offset ? Offset - 1 : 0)),
                                   1)
                                .ltrim()
                                .starts_with("#");
      Addition += FollowsInclude && Offset ? "\n" : "\n\n";
    }
    Text.insert(Offset, withLineEndings(Addition, lineEndingOf(Text)));
  }

  static constexpr StringLiteral InlineHelpersEnd = "// End of fpin's helpers.";

  const FileTexts &Texts;
  std::map<std::string, File> Files;
};

} // namespace

Expected<Rewritten> rewrite(ArrayRef<Decision> Decisions,
                            const FileTexts &Texts,
                            const HelperPlacement &Helpers) {
  return Rewriter(Decisions, Texts).run(Decisions, Helpers);
}

} // namespace fpin

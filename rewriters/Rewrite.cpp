#include "rewriters/Rewrite.h"

using namespace llvm;

namespace fpin {

const HelperFile *HelperPlacement::of(const std::string &File) const {
  auto It = ByFile.find(File);
  return It == ByFile.end() ? nullptr : &It->second;
}

std::string HelperPlacement::existingAt(const std::string &Path) const {
  for (const HelperFile &Each : make_second_range(ByFile))
    if (Each.Path == Path)
      return Each.Existing;
  return "";
}

Expected<Rewritten> rewrite(ArrayRef<Decision> Decisions,
                            const FileTexts &Texts,
                            const HelperPlacement &Helpers,
                            const Spellers &Languages,
                            ArrayRef<HeldLoop> HeldLoops) {
  auto SpellerOf = [&](StringRef Path) {
    return Languages.at(languageOf(Path));
  };
  Draft All(Texts, Helpers);
  All.HeldLoops = HeldLoops;
  std::map<Language, std::vector<const Decision *>> Sums;
  for (const Decision &D : Decisions) {
    DraftFile &File = All.file(D.Site->Where.File);
    File.Decisions.push_back(&D);
    if (!D.Site->Match) {
      Sums[languageOf(D.Site->Where.File)].push_back(&D);
      continue;
    }
    // The choice for a match holds its edits ready.
    for (const Edit &Each : D.Choice.Edits)
      File.Edits.add(Each);
    File.Helpers.insert(D.Choice.Helpers.begin(), D.Choice.Helpers.end());
  }
  for (const auto &[Kind, Own] : Sums)
    FPIN_CHECK(Languages.at(Kind)->spellSums(Own, All));

  Rewritten Result;
  for (const Decision &D : Decisions)
    Result.Replacements.push_back(
        All.InCopies.contains(&D)
            ? All.InCopies[&D]
            : All.file(D.Site->Where.File)
                  .Edits.render(Snippet::valueOf(D.Site->Text)));

  std::map<std::string, HelperSet> Wanted;
  for (auto &[Path, File] : All.Files) {
    const HelperFile *Own = Helpers.of(Path);
    if (!File.Edits.empty())
      Result.Files[Path] = SpellerOf(Path)->finish(Path, File, Own);
    if (Own && !File.Helpers.empty())
      Wanted[Own->Path].merge(File.Helpers);
  }
  // Python's modules of one name stand in for each other in one process.
  HelperSet InModules;
  for (const auto &[Path, Sections] : Wanted)
    if (languageOf(Path) == Language::Triton)
      InModules.insert(Sections.begin(), Sections.end());
  for (const auto &[Path, Own] : Wanted) {
    const HelperSet &Sections =
        languageOf(Path) == Language::Triton ? InModules : Own;
    std::string Existing = Helpers.existingAt(Path);
    if (std::string Text = SpellerOf(Path)->helperFileWith(Sections, Existing);
        Text != Existing)
      Result.Files[Path] = std::move(Text);
  }
  return Result;
}

} // namespace fpin

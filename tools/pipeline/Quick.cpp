#include "tools/pipeline/Quick.h"
#include "tools/project/Tree.h"

using namespace llvm;

namespace fpin {

namespace {

/// Keeps the sites of the user's own files that show a product.
class Collector final : public SiteReader {
public:
  Collector(bool LacksCompiler, const Workspace &Tree, RunContext &Run)
      : LacksCompiler(LacksCompiler), Tree(Tree), Run(Run) {}

  void take(const std::string &Source, ArrayRef<Site> Sites,
            const FileTexts &Texts) override {
    std::map<std::string, bool> IsOwn{{Source, true}};
    std::scoped_lock Guard(Lock);
    Result.Read.insert(Source);
    for (const Site &S : Sites) {
      const std::string &File = S.Where.File;
      bool OnLeft = Language->mayFuse(S, 0);
      if ((!OnLeft && !Language->mayFuse(S, 1)) || Found.contains(S.Where))
        continue;
      if (!IsOwn.contains(File))
        IsOwn[File] =
            !Tree.isOffLimits(File) && belongsTo(File, projectRootOf(Source));
      if (!IsOwn[File])
        continue;
      Found.emplace(S.Where, Candidates::Entry{S, !OnLeft});
      Result.Texts.try_emplace(File, Texts.at(File));
    }
  }

  void fail(const std::string &Source, Error Failure) override {
    Run.Store.markUnrepeatable();
    if (LacksCompiler)
      Run.Log.notCovered(Source, toString(std::move(Failure)));
    else
      Run.Log.error(Source, std::move(Failure));
  }

  /// That of the files being read.
  const Speller *Language = nullptr;
  std::map<Position, Candidates::Entry> Found;
  /// Without its entries.
  Candidates Result;

private:
  bool LacksCompiler;
  const Workspace &Tree;
  RunContext &Run;
  std::mutex Lock;
};

} // namespace

Candidates listCandidates(const std::set<std::string> &Files,
                          bool LacksCompiler, StringRef RuleName,
                          const Frontends &Languages, const Workspace &Tree,
                          Exemptions &Exempt, RunContext &Run) {
  Collector Sites(LacksCompiler, Tree, Run);
  for (const std::unique_ptr<Frontend> &Each : Languages) {
    Sites.Language = &Each->speller();
    Each->read(Files, LacksCompiler, Sites);
  }

  Candidates Result = std::move(Sites.Result);
  std::vector<Candidates::Entry *> Open;
  std::vector<BaselineEntry> Entries;
  for (auto &[Where, Each] : Sites.Found) {
    const std::string &Text = Result.Texts.at(Where.File);
    Exemption Kind = Exempt.of(Each.Site, RuleName, Text);
    Result.Skipped.Ignored += Kind == Exemption::Ignored;
    if (Kind != Exemption::None)
      continue;
    Open.push_back(&Each);
    Entries.push_back(baselineEntryOf(Each.Site, RuleName.str(), Text));
  }
  for (auto [Each, IsAccepted] : zip(Open, Exempt.Accepted.covers(Entries))) {
    if (IsAccepted)
      ++Result.Skipped.Baselined;
    else
      Result.Entries.push_back(std::move(*Each));
  }
  return Result;
}

} // namespace fpin

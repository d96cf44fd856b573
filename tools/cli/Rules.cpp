#include "tools/cli/Rules.h"
#include "rewriters/rules/BuiltInRules.h"
#include "rewriters/rules/UserRules.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace fpin {

/// The built-in rules, then those of \p Files, each with its contract in words.
static Expected<std::vector<std::pair<RuleInfo, std::string>>>
allRules(ArrayRef<std::string> Files) {
  std::vector<std::pair<RuleInfo, std::string>> All;
  FPIN_TRY(Own, readUserRules(Files, {}));
  auto Add = [&](const Rule &R) {
    for (RuleInfo &Each : R.members())
      All.emplace_back(std::move(Each), R.Terms.Agreement);
  };
  for (const std::unique_ptr<Rule> &Each : builtInRules())
    Add(*Each);
  Add(*Own);
  return All;
}

Error checkRuleNames(ArrayRef<std::string> Names, ArrayRef<std::string> Files) {
  FPIN_TRY(All, allRules(Files));
  SmallVector<StringRef> Known(
      map_range(make_first_range(All),
                [](const RuleInfo &R) { return StringRef(R.Name); }));
  for (StringRef Name : Names)
    if (!is_contained(Known, Name))
      return fail("unknown rule '" + Name + "'; the nearest is " +
                  nearestTo(Name, Known) +
                  (Files.empty() ? ", and --rules FILE reads your own" : ""));
  return Error::success();
}

Expected<std::vector<Options>> splitByRule(Options Opts) {
  Opts.Rules.KnownFiles = Opts.Rules.Files;
  if (Opts.Given.contains("--rules") ||
      (Opts.Command != CommandKind::Check && !Opts.Rules.AreStanding &&
       Opts.Rules.Names.size() > 1))
    return std::vector{Opts};
  FPIN_CHECK(checkRuleNames(Opts.Rules.Names, Opts.Rules.Files));
  std::vector<Options> Runs;
  Options Own = Opts;
  Own.Rules.Names.clear();
  for (const std::string &Name : Opts.Rules.Names.empty()
                                     ? std::vector{builtInRules()[0]->Info.Name}
                                     : Opts.Rules.Names) {
    if (!builtInRule(Name)) {
      Own.Rules.Names.push_back(Name);
      continue;
    }
    Runs.push_back(Opts);
    Runs.back().Rules.Names = {Name};
    Runs.back().Rules.Files.clear();
  }
  if (!Own.Rules.Files.empty() &&
      (Opts.Rules.Names.empty() || !Own.Rules.Names.empty()))
    Runs.push_back(Own);
  auto NeedsCompiler = [](const Options &Each) {
    return !Each.Rules.Files.empty() ||
           !builtInRule(Each.Rules.Names[0])->Info.HasCandidates;
  };
  if (Opts.Quick && Opts.Rules.AreStanding && !all_of(Runs, NeedsCompiler))
    erase_if(Runs, NeedsCompiler);
  for (Options &Each : Runs)
    Each.Rules.IsOneOfSeveral = Runs.size() > 1;
  // The first has made the recording.
  for (Options &Each : drop_begin(Runs))
    Each.Launches.RunCommand.clear();
  return Runs;
}

static Expected<std::unique_ptr<Rule>> ruleNamed(const Options &Opts,
                                                 const RuleSettings &Settings) {
  if (Opts.Rules.Names.size() > 1 &&
      any_of(Opts.Rules.Names,
             [](StringRef Name) { return builtInRule(Name) != nullptr; }) &&
      !Opts.Given.contains("--rules"))
    return fail("each built-in rule has its own builds to compare, so give one "
                "--rule at a time");
  if (!Opts.Rules.Files.empty())
    return readUserRules(Opts.Rules.Files, Opts.Rules.Names, Settings);
  FPIN_CHECK(checkRuleNames(Opts.Rules.Names, {}));
  return Opts.Rules.Names.empty() ? std::move(builtInRules(Settings)[0])
                                  : builtInRule(Opts.Rules.Names[0], Settings);
}

Expected<std::unique_ptr<Rule>> chooseRule(const Options &Opts) {
  RuleSettings Settings{Opts.referenceFusion(),
                        Opts.isNarrowed(),
                        !Opts.Edits.Helpers.AreForbidden,
                        Opts.Edits.UnsafeFixes,
                        Opts.aim(),
                        Opts.Command == CommandKind::Fix &&
                            !Opts.Triton.NewPython.empty()};
  FPIN_TRY(Chosen, ruleNamed(Opts, Settings));
  if (Settings.Upgrades && !Chosen->Terms.upgrades())
    return fail("--new-python is for the rule fma, and not for " +
                Chosen->Info.Name);
  if (Opts.Edits.UnsafeFixes && !Chosen->Info.HasUnsafeFixes)
    return fail(Chosen->Info.Name + " has no unsafe fixes");
  if (Opts.Given.contains(("--" + nameOf(Opts.aim())).str()) &&
      Chosen->Terms.Aim != Opts.aim())
    return fail("--" + nameOf(Opts.aim()) +
                " is for the rule fma, and not for " + Chosen->Info.Name);
  if (Opts.Quick && !Chosen->Info.HasCandidates)
    return fail("--quick lists sums only, so it does not serve " +
                Chosen->Info.Name);
  return std::move(Chosen);
}

Expected<ExitStatus> runRules(const Options &Opts, raw_ostream &Out) {
  FPIN_TRY(All, allRules(Opts.Rules.Files));
  json::Array Items;
  for (const auto &[R, Agreement] : All) {
    std::vector<std::string> Languages;
    Languages.reserve(R.Languages.size());
    for (Language Each : R.Languages)
      Languages.emplace_back(factsOf(Each).Name);
    bool IsDefault = &R == &All[0].first;
    Items.push_back(json::Object{{"name", R.Name},
                                 {"summary", jsonText(R.Summary)},
                                 {"must_agree", Agreement},
                                 {"languages", Languages},
                                 {"default", IsDefault},
                                 {"changes_bits", R.ChangesBits},
                                 {"has_unsafe_fixes", R.HasUnsafeFixes}});
    if (Opts.Output.Format == OutputOptions::Text)
      Out << R.Name << " (" << join(Languages, ", ")
          << (IsDefault ? "; the default" : "")
          << (R.ChangesBits ? "; changes bits" : "") << ")\n  " << R.Summary
          << "\n  must agree: " << Agreement << "\n";
  }
  if (Opts.Output.Format == OutputOptions::Json)
    printDocument(CommandKind::ListRules,
                  json::Object{{"rules", std::move(Items)}, {"exit_status", 0}},
                  Out);
  return ExitClean;
}

} // namespace fpin

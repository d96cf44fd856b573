#include "tools/cli/Rules.h"
#include "tools/report/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace fpin {

static std::optional<Rule> builtInNamed(StringRef Name) {
  for (Rule &Each : builtInRules())
    if (Each.Name == Name)
      return std::move(Each);
  return std::nullopt;
}

Error checkRuleNames(ArrayRef<std::string> Names, ArrayRef<std::string> Files) {
  FPIN_TRY(Own, readUserRules(Files, {}));
  std::vector<Rule> All = builtInRules();
  SmallVector<StringRef> Known(
      map_range(All, [](const Rule &R) { return StringRef(R.Name); }));
  for (const Pattern &Each : Own.Patterns)
    Known.push_back(Each.Name);
  for (StringRef Name : Names)
    if (!is_contained(Known, Name))
      return fail("unknown rule '" + Name + "'; the nearest is " +
                  nearestTo(Name, Known) +
                  (Files.empty() ? ", and --rules FILE reads your own" : ""));
  return Error::success();
}

Expected<std::vector<Options>> splitByRule(Options Opts) {
  Opts.KnownRuleFiles = Opts.RuleFiles;
  if (Opts.Given.contains("--rules") ||
      (Opts.Command != Options::Check && !Opts.HasStandingRules &&
       Opts.Rules.size() > 1))
    return std::vector{Opts};
  FPIN_CHECK(checkRuleNames(Opts.Rules, Opts.RuleFiles));
  std::vector<Options> Runs;
  Options Own = Opts;
  Own.Rules.clear();
  for (const std::string &Name :
       Opts.Rules.empty() ? std::vector{fmaRule().Name} : Opts.Rules) {
    std::optional<Rule> BuiltIn = builtInNamed(Name);
    if (!BuiltIn) {
      Own.Rules.push_back(Name);
      continue;
    }
    Runs.push_back(Opts);
    Runs.back().Rules = {Name};
    Runs.back().RuleFiles.clear();
  }
  if (!Own.RuleFiles.empty() && (Opts.Rules.empty() || !Own.Rules.empty()))
    Runs.push_back(Own);
  auto NeedsCompiler = [](const Options &Each) {
    return !Each.RuleFiles.empty() ||
           !builtInNamed(Each.Rules[0])->looksAtSums();
  };
  if (Opts.Quick && Opts.HasStandingRules && !all_of(Runs, NeedsCompiler))
    erase_if(Runs, NeedsCompiler);
  for (Options &Each : Runs)
    Each.IsOneOfSeveral = Runs.size() > 1;
  // The first has made the recording.
  for (Options &Each : drop_begin(Runs))
    Each.RunCommand.clear();
  return Runs;
}

static Expected<Rule> ruleNamed(const Options &Opts) {
  if (Opts.Rules.size() > 1 &&
      any_of(Opts.Rules,
             [](StringRef Name) { return builtInNamed(Name).has_value(); }) &&
      !Opts.Given.contains("--rules"))
    return fail("each built-in rule has its own builds to compare, so give one "
                "--rule at a time");
  if (!Opts.RuleFiles.empty())
    return readUserRules(Opts.RuleFiles, Opts.Rules);
  FPIN_CHECK(checkRuleNames(Opts.Rules, {}));
  return Opts.Rules.empty() ? fmaRule() : *builtInNamed(Opts.Rules[0]);
}

Expected<Rule> chooseRule(const Options &Opts) {
  FPIN_TRY(Chosen, ruleNamed(Opts));
  if (Opts.UnsafeFixes && !Chosen.HasUnsafeFixes)
    return fail(Chosen.Name + " has no unsafe fixes");
  if (Opts.Quick && !Chosen.looksAtSums())
    return fail("--quick lists sums only, so it does not serve " + Chosen.Name);
  return std::move(Chosen);
}

ExitStatus runRules(const Options &Opts, raw_ostream &Out) {
  std::vector<Rule> All = builtInRules();
  if (!Opts.RuleFiles.empty()) {
    Expected<Rule> Own = readUserRules(Opts.RuleFiles, {});
    if (!Own) {
      errs() << "fpin: error: " << toString(Own.takeError()) << "\n";
      return ExitError;
    }
    for (const Pattern &Each : Own->Patterns)
      All.push_back({.Name = Each.Name,
                     .Summary = "yours, at " + Each.Origin,
                     .Agreement = Own->Agreement,
                     .ForCuda = Each.Kind == Pattern::Query,
                     .ForTriton = Each.Kind == Pattern::Python});
  }
  json::Array Items;
  for (const Rule &R : All) {
    std::vector<std::string> Languages{"cuda", "triton"};
    erase_if(Languages, [&](StringRef Name) {
      return !(Name == "cuda" ? R.ForCuda : R.ForTriton);
    });
    bool IsDefault = &R == All.data();
    Items.push_back(json::Object{{"name", R.Name},
                                 {"summary", jsonText(R.Summary)},
                                 {"must_agree", R.Agreement},
                                 {"languages", Languages},
                                 {"default", IsDefault},
                                 {"changes_bits", R.ChangesBits},
                                 {"has_unsafe_fixes", R.HasUnsafeFixes}});
    if (Opts.Format == Options::Text)
      Out << R.Name << " (" << join(Languages, ", ")
          << (IsDefault ? "; the default" : "")
          << (R.ChangesBits ? "; changes bits" : "") << ")\n  " << R.Summary
          << "\n  must agree: " << R.Agreement << "\n";
  }
  if (Opts.Format == Options::Json)
    printDocument(Options::ListRules,
                  json::Object{{"rules", std::move(Items)}, {"exit_status", 0}},
                  Out);
  return ExitClean;
}

} // namespace fpin

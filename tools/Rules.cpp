#include "tools/Rules.h"
#include "tools/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace fpin {

static Expected<Rule> ruleNamed(const Options &Opts) {
  if (!Opts.RuleFiles.empty())
    return readUserRules(Opts.RuleFiles, Opts.Rules);
  std::vector<Rule> All = builtInRules();
  if (Opts.Rules.size() > 1)
    return fail("each built-in rule has its own builds to compare, so give one "
                "--rule at a time");
  SmallVector<StringRef> Names(
      map_range(All, [](const Rule &R) { return StringRef(R.Name); }));
  StringRef Wanted = Opts.Rules.empty() ? Names[0] : Opts.Rules[0];
  if (!is_contained(Names, Wanted))
    return fail("unknown rule '" + Wanted + "'; the nearest is " +
                nearestTo(Wanted, Names) + ", and --rules FILE reads your own");
  return All[find(Names, Wanted) - Names.begin()];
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
    if (!Opts.Json)
      Out << R.Name << " (" << join(Languages, ", ")
          << (IsDefault ? "; the default" : "")
          << (R.ChangesBits ? "; changes bits" : "") << ")\n  " << R.Summary
          << "\n  must agree: " << R.Agreement << "\n";
  }
  if (Opts.Json)
    printDocument(Options::ListRules,
                  json::Object{{"rules", std::move(Items)}, {"exit_status", 0}},
                  Out);
  return ExitClean;
}

} // namespace fpin

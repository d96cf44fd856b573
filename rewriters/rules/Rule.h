// A rule says what to look for, what to write there, and which builds must
// agree afterwards. The pipeline does what it is told, and knows no rule by
// name.
#ifndef FPIN_REWRITERS_RULES_RULE_H
#define FPIN_REWRITERS_RULES_RULE_H

#include "rewriters/Speller.h"
#include "verify/Variant.h"
#include "llvm/ADT/STLExtras.h"
#include <functional>

namespace fpin {

/// What `fix` is to make of the fusion switch.
enum class Switching : uint8_t {
  /// Every bit stays, with fusion on and off.
  Either,
  /// Fusion goes off in the files in which every bit then stays.
  FusionOff,
  /// Fusion goes off everywhere, and the bits stay wherever they can.
  Settle,
};

inline llvm::StringRef nameOf(Switching Aim) {
  return std::array{"either", "fusion-off", "settle"}[static_cast<size_t>(Aim)];
}

/// What the user asks of whichever rule runs.
struct RuleSettings {
  /// How the reference sets the fusion switch.
  Fusion Reference = Fusion::AsConfigured;
  /// Only some sites were asked for.
  bool IsNarrowed = false;
  bool AllowsHelpers = true, AllowsUnsafe = false;
  Switching Aim = Switching::Either;
  /// The compiler's new release must give the same bits too.
  bool Upgrades = false;
};

/// How a report speaks of a rule's edits.
struct Wording {
  /// As in "the patch rewrites", "Rewrote 2 sites" and "note: rewritten".
  std::string Present = "rewrites", Past = "Rewrote", Participle = "rewritten";
  /// The state of a kernel in which nothing is left to do.
  std::string Finished = "done";
  std::string AdviceLabel = "what to do";
  std::string WhatFixDoes = "`fpin fix` with the same rule rewrites them";
  /// Of a line that was asked for in vain, which is {0}.
  std::string NoSiteThere = "nothing on line {0} is a site of this rule";
};

struct RuleInfo {
  std::string Name, Summary;
  std::set<Language> Languages{AllLanguages.begin(), AllLanguages.end()};
  bool ChangesBits = false, HasUnsafeFixes = false;
  /// Its edits touch floating arithmetic alone.
  bool KeepsIndices = false;
  /// `check --quick` can list its candidates with no compiler.
  bool HasCandidates = false;
  Wording Words = {};
};

/// The builds of the edited source that must give the reference's bits.
struct Contract {
  /// The same in words.
  std::string Agreement;
  /// Every edit must keep the bits in this one.
  Variant Kept;
  std::string KeptName = "same flags";
  /// In the end these should give them too.
  std::vector<Variant> Others = {};
  std::string OthersName = {};
  /// The reference is the original with the chosen sums split. No cubin is, so
  /// there is only the proof.
  bool SplitsChosenSums = false;
  /// Unless it is `Either`, a file that takes the flag is judged in the other
  /// build alone.
  Switching Aim = Switching::Either;

  /// It answers whether fusion can be turned off.
  bool asksAboutFusion() const {
    return !Others.empty() && llvm::all_of(Others, [](const Variant &Each) {
      return Each.Switch == Fusion::Off;
    });
  }
  bool upgrades() const {
    return !Others.empty() && Others.back().InNewRelease;
  }
};

/// Tells whether the toolkit declares a device function.
using IsDeclared = llvm::function_ref<bool(llvm::StringRef Name)>;
/// For a match: its own statement on `float *x`, then others that may mean the
/// same.
using SpellingsOf = llvm::function_ref<std::vector<std::string>(
    const Site &, llvm::StringRef Source, IsDeclared)>;

/// What a rule can have one build do, to find its sites there.
class SiteFinder {
public:
  virtual MathMode math() const = 0;
  /// The setting that keeps the reference from fusing; empty if it fuses.
  virtual std::string whyNoFusion() const = 0;

  /// The sums become the sites, each with what the compiler did to it.
  virtual llvm::Error observeSums(const FileTexts &Texts) = 0;
  /// The matches become the sites, each with the kernels that reach it.
  virtual llvm::Error match(llvm::ArrayRef<Pattern> Patterns,
                            const FileTexts &Texts) = 0;
  /// Forgets a match in the kernels where its line has no arithmetic in double.
  virtual llvm::Error keepUsesInDouble() = 0;
  /// Each match learns the first of its spellings that gives the reference's
  /// bits when it is built as \p Other.
  virtual llvm::Error trySpellings(SpellingsOf Spellings, Variant Other,
                                   const FileTexts &Texts) = 0;
  /// From now on, edits are compared with this build of the original.
  virtual llvm::Error takeAsReference(Variant Wanted) = 0;

protected:
  ~SiteFinder() = default;
};

/// One place, with all that the builds say of it.
struct Candidate {
  const fpin::Site &Site;
  llvm::ArrayRef<Sighting> Sightings;
  /// The text of its file, and what spells its language.
  llvm::StringRef Source;
  const fpin::Speller &Speller;
  /// All that the builds read, since a rewrite may reach other files.
  const FileTexts &Texts;
};

/// Some uses of a place, which are to have a rewrite of their own.
struct Portion {
  /// See Site::Route.
  std::vector<Caller> Route;
  /// Indices into the sightings.
  std::vector<unsigned> Uses;
};

class Rule {
public:
  virtual ~Rule() = default;

  /// Why there is nothing to do in this build; empty if there may be.
  virtual std::string whyInert(const SiteFinder &Build) const { return ""; }
  virtual llvm::Error findSites(SiteFinder &Build,
                                const FileTexts &Texts) const = 0;

  /// Nothing if one rewrite serves all the uses of the place.
  virtual std::vector<Portion> divide(const Candidate &Place) const {
    return {};
  }
  /// Nothing if the place is no site.
  virtual std::optional<Plan> plan(const Candidate &Place) const = 0;
  /// For a place that the run was not asked about, whose plan would be \p Own.
  virtual std::optional<Plan> planUnasked(const Candidate &Place,
                                          std::optional<Plan> Own) const {
    return Own;
  }

  /// Whether this use makes the site one of its kernel's.
  virtual bool concernsKernel(const Site &S, const SumUse &Use,
                              const Speller &Language) const {
    return true;
  }
  /// Whether this use is known to round otherwise in the other builds of the
  /// original, which then need not be made.
  virtual bool movesInOtherBuilds(const Site &S, const SumUse &Use,
                                  const Speller &Language) const {
    return false;
  }

  /// The rules that this one stands for; users' rules run as one.
  virtual std::vector<RuleInfo> members() const { return {Info}; }

  const RuleInfo Info;
  const Contract Terms;

protected:
  Rule(RuleInfo Info, Contract Terms, RuleSettings Settings)
      : Info(std::move(Info)), Terms(std::move(Terms)), Settings(Settings) {}

  /// Drops the choices of a match that need a helper, if none is allowed.
  void settleHelpers(Plan &P) const;

  const RuleSettings Settings;
};

/// A plan for a match, with no choice yet.
Plan planFor(std::string Message);
/// Why a choice is dropped under --no-helpers.
Reason helperIsForbidden();

} // namespace fpin

#endif

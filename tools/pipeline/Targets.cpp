// The part of Project that merges what the builds say of each site, and plans
// its edits.
#include "support/Commit.h"
#include "tools/project/Tree.h"
#include "tools/report/Findings.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {
namespace {

bool covers(const Position &Asked, const Site &S, StringRef Text) {
  if (Asked.File != S.Where.File)
    return false;
  unsigned First =
      S.Where.Line - Text.slice(S.Text.Begin, S.Offset).count('\n');
  unsigned Last = S.Where.Line + Text.slice(S.Offset, S.Text.End).count('\n');
  return Asked.Column ? Asked == S.Where
                      : First <= Asked.Line && Asked.Line <= Last;
}

/// All that the builds say of one place.
struct Merged {
  Site Where;
  std::vector<Sighting> Sightings;
  std::map<KernelId, std::vector<SumUse>> Uses;
};

/// In `tl.sum(x).sum()`, two sites start at one offset.
using Places = std::map<std::pair<std::string, Span>, Merged>;

void gather(const Unit &U, unsigned UnitIndex, Places &Into) {
  std::vector<Merged *> ByNumber;
  for (const Site &S : U.Sites) {
    auto [It, IsNew] = Into.try_emplace(
        {S.Where.File, {S.Offset, S.Triton || S.Match ? S.Text.End : 0}},
        Merged{S, {}, {}});
    if (!IsNew)
      It->second.Where.merge(S);
    ByNumber.push_back(&It->second);
  }
  unsigned Number = 0;
  StringRef(U.build().architecture()).drop_front(3).consumeInteger(10, Number);
  MathMode Math = U.math();
  for (auto [Index, K] : enumerate(U.Kernels)) {
    KernelId Id{UnitIndex, static_cast<unsigned>(Index)};
    std::string Label = U.labelOf(K);
    for (const SumUse &Use : K.Seen.Uses) {
      ByNumber[Use.Site]->Sightings.push_back({Use, 10 * Number, Math, Label});
      ByNumber[Use.Site]->Uses[Id].push_back(Use);
    }
    for (const auto &[Statement, Sums] : K.Seen.ProductsBeyondSites)
      for (auto [S, Entry] : zip(U.Sites, ByNumber))
        if (S.Kind == Site::LoneProduct && !S.InMacro &&
            S.Where.File == Statement.File &&
            S.StatementLine <= Statement.Line && Statement.Line <= S.Where.Line)
          for (const InstructionRef &Sum : Sums)
            Entry->Uses[Id].emplace_back().Instruction = Sum;
  }
}

} // namespace

bool Project::isEditable(const std::string &File) {
  auto [It, IsNew] = Editable.try_emplace(File, Asked->Named.contains(File));
  if (IsNew && !It->second)
    It->second = !Run->isOffLimits(File) &&
                 any_of(Asked->Roots, [&](const std::string &Root) {
                   return belongsTo(File, Root);
                 });
  return It->second;
}

bool Project::isAskedFor(const Target &T) const {
  const Options &Opts = Run->Opts;
  const std::string &File = T.Where.Where.File;
  auto IsChosenKernel = [&](KernelId Id) {
    StringRef Symbol = Units[Id.Unit]->Kernels[Id.Kernel].Function->Name;
    return any_of(Opts.Kernels,
                  [&](StringRef Name) { return isKernelNamed(Symbol, Name); });
  };
  return Scope.contains(File) &&
         (Opts.At.empty() || any_of(Opts.At,
                                    [&](const Position &Place) {
                                      return covers(Place, T.Where,
                                                    Texts.at(File));
                                    })) &&
         (Opts.Kernels.empty() ||
          any_of(make_first_range(T.Uses), IsChosenKernel));
}

void Project::withholdEdits(Target &T) {
  const Options &Opts = Run->Opts;
  const std::string &File = T.Where.Where.File;
  auto Withhold = [&](std::string Reason, std::string Advice) {
    T.How.Choices.clear();
    T.How.Reason = std::move(Reason);
    T.How.Advice = std::move(Advice);
  };
  if (!isEditable(File))
    return Withhold(
        "its file is outside the project, or a third party's",
        "name the file on the command line if it is yours to change");
  if (Opts.writesSources() && !T.How.Choices.empty() && isReadOnly(File)) {
    if (!T.Unwanted)
      Run->error(File, fail("it is read-only, and was left alone"));
    return Withhold("its file is read-only",
                    "make the file writable, or take the patch of --diff");
  }
  if (Broken.contains(File))
    return Withhold("another build of its file failed",
                    "mend that build, or leave it out");
  if (auto It = WidelyIncluded.find(File); It != WidelyIncluded.end())
    return Withhold(counted(It->second, "file") +
                        " outside this run may include its header",
                    "run fpin on the header or on the whole folder, or give it "
                    "the build with -p");
  if (Opts.Command == Options::Fix && !Opts.Infer && !T.How.Choices.empty() &&
      all_of(make_first_range(T.Uses),
             [&](KernelId Id) { return Units[Id.Unit]->IsInferred; }))
    Withhold("it was seen only in signatures that fpin inferred",
             "record the real ones with --run, give them with --signature, or "
             "accept these with --infer");
}

void Project::plan() {
  Places All;
  for (auto [Index, U] : enumerate(Units))
    gather(*U, Index, All);
  const Options &Opts = Run->Opts;
  for (const FileProblem &Problem : Run->Out.Errors)
    Broken.insert(Problem.File);
  Targets.clear();
  Run->Out.Ignored = 0;
  for (Merged &M : make_second_range(All)) {
    if (all_of(make_first_range(M.Uses),
               [&](KernelId Id) { return Units[Id.Unit]->Companion; }))
      continue;
    Target T{std::move(M.Where), {}, std::move(M.Uses)};
    const std::string &File = T.Where.Where.File, &Text = Texts.at(File);
    Candidate Place{T.Where, M.Sightings, Text, !Opts.NoHelpers,
                    Opts.UnsafeFixes};
    std::optional<Plan> How = Run->Active.Decide(Place);
    if (How && How->RuleName.empty())
      How->RuleName = Run->Active.Name;
    Exemption Kind = How && isAskedFor(T)
                         ? Exempt->of(T.Where, How->RuleName, Text)
                         : Exemption::OutOfScope;
    // A hook has nothing to say of what nobody here can change.
    bool IsForeign = !isEditable(File) && (Opts.Hook || Run->isOffLimits(File));
    T.Unwanted = Kind != Exemption::None || IsForeign;
    T.IsExcused = Kind == Exemption::Ignored || IsForeign;
    Run->Out.Ignored += Kind == Exemption::Ignored;
    // A neighbour of an unfused site may have to be pinned.
    if (T.Unwanted && !T.IsExcused && Run->unfusesChosenSites()) {
      How = fmaRule().Decide(Place);
      if (How)
        How->RuleName = fmaRule().Name;
    }
    if (!How)
      continue;
    T.How = std::move(*How);
    if (T.IsExcused)
      T.How.Choices.clear();
    withholdEdits(T);
    Targets.push_back(std::move(T));
  }
  applyBaseline();
}

void Project::applyBaseline() {
  if (Exempt->Accepted.Entries.empty())
    return;
  std::vector<Target *> Open;
  std::vector<BaselineEntry> Entries;
  for (Target &T : Targets)
    if (!T.Unwanted) {
      Open.push_back(&T);
      Entries.push_back(BaselineEntry::of(describeTarget(*this, T)));
    }
  Run->Out.Baselined = 0;
  for (auto [T, IsAccepted] : zip(Open, Exempt->Accepted.covers(Entries))) {
    T->Unwanted = T->IsExcused = IsAccepted;
    Run->Out.Baselined += IsAccepted;
  }
}

std::set<unsigned> Project::targetsAt(KernelId In,
                                      ArrayRef<InstructionRef> Moved) const {
  std::set<InstructionRef> Sums(Moved.begin(), Moved.end());
  std::set<unsigned> Found;
  for (auto [Index, T] : enumerate(Targets))
    if (auto It = T.Uses.find(In);
        It != T.Uses.end() && any_of(It->second, [&](const SumUse &Use) {
          return Sums.contains(Use.Instruction);
        }))
      Found.insert(Index);
  return Found;
}

} // namespace fpin

#include "tools/pipeline/Targets.h"
#include "support/Commit.h"
#include "tools/project/Tree.h"
#include "verify/isa/Symbols.h"
#include "llvm/Support/TimeProfiler.h"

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
  fpin::Site Site;
  const fpin::Speller *Speller;
  std::vector<Sighting> Sightings;
  /// The kernel of each sighting.
  std::vector<KernelId> Kernels;
  std::map<KernelId, std::vector<SumUse>> Uses;

  Merged only(Portion Part) const {
    Merged Own{Site, Speller};
    Own.Site.Route = std::move(Part.Route);
    for (unsigned Index : Part.Uses) {
      Own.Sightings.push_back(Sightings[Index]);
      Own.Uses[Kernels[Index]].push_back(Sightings[Index].Use);
    }
    return Own;
  }
};

using Places = std::map<std::pair<std::string, Span>, Merged>;

void gather(const Unit &U, unsigned UnitIndex, Places &Into) {
  std::vector<Merged *> ByNumber;
  for (const Site &S : U.Sites) {
    auto [It, IsNew] =
        Into.try_emplace({S.Where.File, S.identity()}, Merged{S, &U.speller()});
    if (!IsNew)
      It->second.Site.merge(S);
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
      ByNumber[Use.Site]->Kernels.push_back(Id);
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

void addHostReaders(const HostLines &Read, Site &S) {
  // The preprocessor may put all of a macro's arguments on its first line.
  for (unsigned Line : {S.StatementLine, S.Where.Line})
    if (auto It = Read.find({S.Where.File, Line}); It != Read.end()) {
      S.Function.RunsOnHost = true;
      S.Function.IsReadAsC |= It->second;
    }
}

} // namespace

bool Planner::isEditable(const std::string &File) {
  auto [It, IsNew] = Editable.try_emplace(File, Files.Given.contains(File));
  if (IsNew && !It->second)
    It->second = !Tree.isOffLimits(File) &&
                 any_of(Files.Roots, [&](const std::string &Root) {
                   return belongsTo(File, Root);
                 });
  return It->second;
}

bool Planner::isAskedFor(const Project &P, const Target &T) const {
  const std::string &File = T.Site.Where.File;
  auto IsChosenPlace = [&](const Position &Place) {
    return covers(Place, T.Site, P.Texts.at(File));
  };
  auto IsChosenKernel = [&](KernelId Id) {
    return any_of(Opts.Only.Kernels, [&](StringRef Name) {
      return isKernelNamed(P.kernel(Id).Function->Name, Name);
    });
  };
  return P.Scope.contains(File) &&
         (Opts.Only.At.empty() || any_of(Opts.Only.At, IsChosenPlace)) &&
         (Opts.Only.Kernels.empty() ||
          any_of(make_first_range(T.Uses), IsChosenKernel));
}

Reason Planner::whyWithheld(const Project &P, const Target &T,
                            const std::set<std::string> &Broken) {
  const std::string &File = T.Site.Where.File;
  bool HasEdit = !T.Plan.Choices.empty();
  if (!isEditable(File))
    return {Cause::ForeignFile,
            displayPath(File) +
                " is excluded, outside the project, or a third party's"};
  for (const std::string &Edited : T.Site.files()) {
    if (Opts.Writes && HasEdit && isReadOnly(Edited))
      return {Cause::ReadOnlyFile, displayPath(Edited) + " is read-only"};
    if (Broken.contains(Edited))
      return {Cause::OtherBuildFailed, "another build of its file failed"};
    if (auto It = P.WidelyRead.find(Edited); It != P.WidelyRead.end())
      return {Cause::WidelyIncluded,
              counted(It->second, "file") +
                  " outside this run may use the code of " +
                  displayPath(Edited)};
  }
  if (!Opts.TrustsInferred && HasEdit &&
      all_of(make_first_range(T.Uses),
             [&](KernelId Id) { return P.Units[Id.Unit]->isInferred(); }))
    return {Cause::InferredSignature,
            "it was seen only in signatures that fpin inferred"};
  return {};
}

Planning Planner::plan(const Project &P, const std::set<std::string> &Broken) {
  TimeTraceScope Step("plan");
  Places All;
  for (auto [Index, U] : enumerate(P.Units))
    gather(*U, Index, All);

  std::vector<Merged> Parts;
  for (Merged &M : make_second_range(All)) {
    if (all_of(make_first_range(M.Uses),
               [&](KernelId Id) { return P.Units[Id.Unit]->IsCompanion; }))
      continue;
    addHostReaders(P.ReadOnHost, M.Site);
    M.Site.confineTo([&](const std::string &File) { return isEditable(File); });
    std::vector<Portion> Portions =
        Active.divide({M.Site, M.Sightings, P.Texts.at(M.Site.Where.File),
                       *M.Speller, P.Texts});
    M.Site.Function.Callers.clear();
    for (Portion &Each : Portions)
      if (!Each.Uses.empty())
        Parts.push_back(M.only(std::move(Each)));
    if (Portions.empty())
      Parts.push_back(std::move(M));
  }

  Planning Result;
  for (Merged &M : Parts) {
    Target T{std::move(M.Site), {}, std::move(M.Uses)};
    const std::string &File = T.Site.Where.File, &Text = P.Texts.at(File);
    Candidate Place{T.Site, M.Sightings, Text, *M.Speller, P.Texts};
    std::optional<Plan> Made = Active.plan(Place);
    if (Made && Made->RuleName.empty())
      Made->RuleName = Active.Info.Name;

    Exemption Kind = Made && isAskedFor(P, T)
                         ? Exempt.of(T.Site, Made->RuleName, Text)
                         : Exemption::OutOfScope;
    bool IsForeign =
        !isEditable(File) && (Opts.HidesForeignFiles || Tree.isOffLimits(File));
    T.Unwanted = Kind != Exemption::None || IsForeign;
    T.IsExcused = Kind == Exemption::Ignored || IsForeign;
    Result.Skipped.Ignored +=
        Kind == Exemption::Ignored &&
        (Result.Targets.empty() || !T.isSamePlaceAs(Result.Targets.back()));
    if (T.Unwanted && !T.IsExcused)
      Made = Active.planUnasked(Place, std::move(Made));
    if (!Made)
      continue;

    T.Plan = std::move(*Made);
    if (T.IsExcused) {
      T.Plan.Choices.clear();
      T.Plan.Obstacle = {Cause::Ignored, "the site has an ignore comment"};
    }
    if (Reason Why = whyWithheld(P, T, Broken)) {
      T.Plan.Choices.clear();
      T.Plan.Obstacle = std::move(Why);
    }
    Result.Targets.push_back(std::move(T));
  }
  applyBaseline(P, Result);
  return Result;
}

void Planner::applyBaseline(const Project &P, Planning &Planned) const {
  if (Exempt.Accepted.Entries.empty())
    return;
  // The portions of one place have one entry.
  std::vector<std::vector<Target *>> Open;
  std::vector<BaselineEntry> Entries;
  for (Target &T : Planned.Targets) {
    if (T.Unwanted)
      continue;
    if (Open.empty() || !T.isSamePlaceAs(*Open.back()[0])) {
      Open.emplace_back();
      Entries.push_back(baselineEntryOf(T.Site, T.Plan.RuleName,
                                        P.Texts.at(T.Site.Where.File)));
    }
    Open.back().push_back(&T);
  }
  for (auto [Portions, IsAccepted] :
       zip(Open, Exempt.Accepted.covers(Entries))) {
    for (Target *T : Portions)
      T->Unwanted = T->IsExcused = IsAccepted;
    Planned.Skipped.Baselined += IsAccepted;
  }
}

std::set<unsigned> targetsAt(ArrayRef<Target> Targets, KernelId In,
                             ArrayRef<InstructionRef> Moved) {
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

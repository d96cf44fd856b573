#include "tools/report/Blockers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

static Reason insideLibrary(const std::string &Callee) {
  return {Cause::SumInLibrary,
          "a sum inside the library function " + Callee + " fuses"};
}

/// A part of the library that is not inlined has no lines, and a name such as
/// `__internal_accurate_pow`. Only a single call of it gives a place.
static std::pair<Position, Reason> callOfInternal(const Unit &U,
                                                  StringRef Function) {
  if (!Function.consume_front("__internal_"))
    return {};
  std::string Name = Function.str();
  std::vector<Position> Calls;
  for (const auto &[Where, Callees] : U.Library)
    for (const std::string &Callee : Callees)
      if (is_contained(split(Function, '_'), Callee)) {
        Name = Callee;
        Calls.push_back(Where);
      }
  return {Calls.size() == 1 ? Calls[0] : Position(), insideLibrary(Name)};
}

std::pair<Position, Reason> originOf(const Project &P, const Unit &U,
                                     const Unit::Kernel &K,
                                     const InstructionRef &Sum) {
  auto It = K.Seen.Sums.find(Sum);
  if (It == K.Seen.Sums.end())
    return {};
  ArrayRef<Position> Chain = It->second.Positions;
  const auto *Own = find_if(
      Chain, [&](const Position &Each) { return P.Texts.contains(Each.File); });
  if (Own == Chain.end())
    return callOfInternal(U, Sum.Function);
  // The probe's tags have shifted the columns.
  Position Where{Own->File, Own->Line};
  auto Calls = U.Library.find(Where);
  std::string Callee =
      Calls == U.Library.end() ? "" : join(Calls->second, " or ");
  if (any_of(It->second.Sites,
             [&](unsigned Site) { return U.Sites[Site].Library; }))
    return {Where, {}};
  if (Own != Chain.begin())
    return {Where,
            {Cause::SumInToolkitHeader,
             "a sum inside " + (Callee.empty() ? "" : Callee + ", in ") +
                 sys::path::filename(Chain[0].File).str() +
                 (Callee.empty() ? "" : ",") +
                 " fuses, and fpin does not edit toolkit headers"}};
  if (!It->second.Sites.empty())
    return {Where, {}};
  if (!Callee.empty())
    return {Where, insideLibrary(Callee)};
  return {Where,
          {Cause::SumWithoutSite,
           "a sum fuses here that fpin did not match" +
               (U.ParseErrors.empty()
                    ? ""
                    : " (Clang says: " + U.ParseErrors[0] + ")")}};
}

namespace {

class BlockerRanking {
public:
  BlockerRanking(const Analysis &Work, const Report &R) : Work(Work), R(R) {}

  std::vector<Blocker> run() {
    for (const SiteReport &S : R.Sites)
      for (unsigned Row : S.Kernels)
        // A sum that did not fuse stays so with fusion off.
        if (S.Why && S.Why.Kind != Cause::FileKeepsFusion &&
            S.Why.Kind != Cause::KernelLost && S.Finding != Plan::Unfused)
          add(Row, S.Where, S.Why);
    unsigned Row = 0;
    for (auto [UnitIndex, U] : enumerate(Work.Reference.Units))
      for (unsigned Index = 0; Index < U->Kernels.size(); ++Index)
        addBeyondSites({static_cast<unsigned>(UnitIndex), Index}, Row++);

    std::vector<Blocker> All;
    for (Blocker &Each : make_second_range(ByCause)) {
      Each.Frees = count_if(
          Each.Kernels, [&](unsigned Kernel) { return Causes[Kernel] == 1; });
      All.push_back(std::move(Each));
    }
    stable_sort(All, [](const Blocker &A, const Blocker &B) {
      return std::pair(A.Frees, A.Kernels.size()) >
             std::pair(B.Frees, B.Kernels.size());
    });
    return All;
  }

private:
  void add(unsigned Row, const Position &Where, const Reason &Why) {
    if (!R.blocks(R.Kernels[Row]))
      return;
    Blocker &Into = ByCause.try_emplace({Why.Kind, Why.Message}, Blocker{Why})
                        .first->second;
    if (Where)
      Into.Places.insert({Where.File, Where.Line});
    Causes[Row] += Into.Kernels.insert(Row).second;
  }

  /// Adds the sums that move, and that the report has no site for.
  void addBeyondSites(KernelId Id, unsigned Row) {
    const KernelReport &K = R.Kernels[Row];
    if (!R.blocks(K) || !K.OtherBuild)
      return;
    const Project &P = Work.Reference;
    ArrayRef<Target> Targets = Work.Planned.Targets;
    for (unsigned Index : targetsAt(Targets, Id, K.OtherBuild->Moved))
      if (const Target &T = Targets[Index]; T.Unwanted && T.Plan.Obstacle)
        add(Row, T.Site.Where, T.Plan.Obstacle);
    for (const InstructionRef &Sum : K.OtherBuild->Moved)
      if (auto [Where, Why] = originOf(P, *P.Units[Id.Unit], P.kernel(Id), Sum);
          Why)
        add(Row, Where, Why);
    if (!Causes[Row] && !K.SitesLeft && !K.OtherBuild->holds())
      add(Row, K.OtherBuild->Where, K.OtherBuild->Why);
  }

  const Analysis &Work;
  const Report &R;
  std::map<std::pair<Cause, std::string>, Blocker> ByCause;
  /// How many block each kernel.
  std::map<unsigned, size_t> Causes;
};

} // namespace

std::vector<Blocker> rankBlockers(const Analysis &Work,
                                  const Report &Described) {
  return BlockerRanking(Work, Described).run();
}

} // namespace fpin

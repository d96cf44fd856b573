#include "tools/pipeline/Companions.h"

using namespace llvm;

namespace fpin {

std::vector<std::vector<unsigned>> unprobedBatchesOf(const Project &P) {
  std::map<unsigned, size_t> Sizes;
  size_t Total = 0;
  for (auto [Index, U] : enumerate(P.Units))
    if (U->DefersProbe) {
      for (const ptx::Function &F : U->Reference->ptx().Functions)
        Sizes[Index] += F.Instructions.size();
      Total += Sizes[Index];
    }
  std::vector<std::vector<unsigned>> Batches(2);
  for (auto [Index, Size] : Sizes)
    Batches[Size * Sizes.size() > Total].push_back(Index);
  erase_if(Batches, std::mem_fn(&std::vector<unsigned>::empty));
  return Batches;
}

std::vector<unsigned> unprobedWithASay(const Project &P,
                                       ArrayRef<Target> Targets) {
  std::set<std::pair<std::string, Span>> Disputed;
  for (const Target &T : Targets)
    if (!T.Unwanted && !T.IsWithheld &&
        T.Plan.Obstacle.Kind == Cause::UsesDisagree)
      Disputed.emplace(T.Site.Where.File, T.Site.identity());
  std::vector<unsigned> Found;
  for (auto [Index, U] : enumerate(P.Units))
    if (U->DefersProbe && any_of(U->Sites, [&](const Site &S) {
          return Disputed.contains({S.Where.File, S.identity()});
        }))
      Found.push_back(Index);
  return Found;
}

Error probeCompanions(ArrayRef<unsigned> Chosen, const Rule &Active,
                      Fusion Reference, RunContext &Run, Project &P) {
  return Run.Pool.tryEachPart(Chosen.size(), [&](size_t Rank) -> Error {
    Unit &U = *P.Units[Chosen[Rank]];
    auto Observe = [&](bool Probes) -> Error {
      U.DefersProbe = !Probes;
      FPIN_CHECK(U.compile(Reference));
      return U.findSites(Active, P.Texts, Run.Pool);
    };
    if (errorToBool(Observe(true)))
      FPIN_CHECK(Observe(false));
    U.DefersProbe = false;
    U.Reference->release();
    return Error::success();
  });
}

} // namespace fpin

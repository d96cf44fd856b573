#include "rewriters/triton/TritonWays.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

bool Way::takes(const Origin &Turn) const { return is_contained(Turns, &Turn); }

std::string Way::test() const {
  SmallVector<StringRef> Tests;
  for (const Origin *Each : Turns)
    if (!Each->Test.empty() && !is_contained(Tests, Each->Test))
      Tests.push_back(Each->Test);
  return join(Tests, " and ");
}

bool Way::isTakenIn(const std::set<unsigned> *Instances) const {
  return Turns.empty() || any_of(Turns[0]->TakenIn, [&](unsigned Key) {
           return (!Instances || Instances->contains(Key)) &&
                  all_of(Turns, [&](const Origin *Each) {
                    return Each->TakenIn.contains(Key);
                  });
         });
}

static void addWays(const Origin &O, Way SoFar, std::vector<Way> &Into) {
  if (O.Kind == Origin::Arm || O.Kind == Origin::Argument)
    SoFar.Turns.push_back(&O);
  // The forks beyond an argument are its caller's, and the others have none.
  bool Ends = O.Inner.empty() || O.Kind == Origin::Argument ||
              O.Kind == Origin::Result || O.Kind == Origin::Merge ||
              (O.Kind == Origin::Variable && O.Inner.size() > 1);
  if (!Ends) {
    for (const Origin &Inner : O.Inner)
      addWays(Inner, SoFar, Into);
    return;
  }
  SoFar.HasProduct = O.Kind <= Origin::Sigmoid || !O.Inner.empty();
  Into.push_back(std::move(SoFar));
}

std::vector<Way> waysOf(const Origin &From) {
  std::vector<Way> All;
  addWays(From, {}, All);
  return All;
}

/// The `if` whose arm is the way's last turn, and the kind of product there.
static std::optional<std::pair<unsigned, Origin::KindType>>
branchingOf(const Way &Of) {
  if (!Of.HasProduct || Of.Turns.empty())
    return std::nullopt;
  const Origin &Last = Of.Turns.back()->Inner[0];
  if (!Last.Branching || Last.Inner[0].Kind > Origin::Sigmoid)
    return std::nullopt;
  return std::pair(Last.Branching, Last.Inner[0].Kind);
}

WaySet waysTakenIn(ArrayRef<Way> Ways, const std::set<unsigned> *Instances) {
  WaySet Found = 0;
  for (auto [Index, Each] : enumerate(Ways.take_front(MaxWays))) {
    auto IsTakenTwin = [&, &Each = Each](const Way &Other) {
      return branchingOf(Each) && branchingOf(Other) == branchingOf(Each) &&
             Other.isTakenIn(Instances);
    };
    if (Each.HasProduct && (Each.isTakenIn(Instances) ||
                            (!Each.isTakenIn() && any_of(Ways, IsTakenTwin))))
      Found |= WaySet(1) << Index;
  }
  return Found;
}

} // namespace fpin

#include "tools/launches/LaunchChanges.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

/// A call lists only the arguments that its callee's launches need. If those
/// are other ones now, the change shows in the callee.
std::vector<std::string> differingSettings(const HostLaunch &Old,
                                           const HostLaunch &New) {
  std::vector<std::string> Names;
  if (Old.IsMoot && New.IsMoot)
    return Names;
  for (const LaunchSetting &Each :
       concat<const LaunchSetting>(Old.Settings, New.Settings)) {
    const LaunchSetting *A = settingOf(Old, Each.Name),
                        *B = settingOf(New, Each.Name);
    if ((A && B ? A->Meaning != B->Meaning : !Old.IsIndirect) &&
        !is_contained(Names, Each.Name))
      Names.push_back(Each.Name);
  }
  return Names;
}

bool shareAKernel(const HostLaunch &A, const HostLaunch &B) {
  return A.Kernels == B.Kernels || set_intersects(A.Kernels, B.Kernels);
}

/// -1 if \p A is made before \p B, 1 if after it, and 0 if that is not known.
int orderOf(const HostLaunch &A, const HostLaunch &B) {
  if (A.Host != B.Host || A.Kernels == B.Kernels)
    return 0;
  const LaunchSetting *First = settingOf(A, LaunchCondition),
                      *Second = settingOf(B, LaunchCondition);
  if (!First || !Second || First->Meaning != Second->Meaning)
    return 0;
  return (B.Where < A.Where) - (A.Where < B.Where);
}

/// The launches, or the calls that lead to them, that have no partner yet.
class LaunchPairing {
public:
  LaunchPairing(ArrayRef<HostLaunch> Old, ArrayRef<HostLaunch> New,
                bool Indirect) {
    for (auto [All, Own] : zip(std::array{Old, New}, Left))
      for (const HostLaunch &Each : All)
        if (Each.IsIndirect == Indirect && !settingOf(Each, AllHostCode))
          Own.push_back(&Each);
    for (std::vector<const HostLaunch *> &Own : Left)
      stable_sort(Own, [](const HostLaunch *A, const HostLaunch *B) {
        return A->Where < B->Where;
      });
  }

  /// Pairs those that \p Fit, and adds a change for each pair that has one.
  void pair(function_ref<bool(const HostLaunch &, const HostLaunch &)> Fit,
            std::vector<LaunchChange> &Into) {
    erase_if(Left[0], [&](const HostLaunch *Old) {
      auto It = find_if(Left[1],
                        [&](const HostLaunch *New) { return Fit(*Old, *New); });
      if (It == Left[1].end())
        return false;
      if (auto Names = differingSettings(*Old, **It); !Names.empty())
        Into.push_back({Old->Kernels, *Old, **It, std::move(Names)});
      else if (!shareAKernel(*Old, **It))
        Into.push_back({Old->Kernels, *Old, **It});
      else
        Same.emplace_back(Old, *It);
      Left[1].erase(It);
      return true;
    });
  }

  /// Adds the launches that are the same, but have passed another kernel's.
  void addReordered(std::vector<LaunchChange> &Into) const {
    for (auto [Old, New] : Same)
      if (any_of(Same, [&](const auto &Other) {
            return orderOf(*Old, *Other.first) * orderOf(*New, *Other.second) <
                   0;
          }))
        Into.push_back({Old->Kernels, *Old, *New, {"order"}});
  }

  std::array<std::vector<const HostLaunch *>, 2> Left;

private:
  std::vector<std::pair<const HostLaunch *, const HostLaunch *>> Same;
};

/// The kernels that each function leads to.
std::map<std::string, std::set<std::string>>
kernelsByHost(ArrayRef<HostLaunch> All) {
  std::map<std::string, std::set<std::string>> Found;
  for (const HostLaunch &Each : All)
    set_union(Found[Each.Host], Each.Kernels);
  return Found;
}

/// Adds a change for each launch in doubt whose host code is not the same.
void addDoubted(ArrayRef<HostLaunch> Old, ArrayRef<HostLaunch> New,
                std::vector<LaunchChange> &Into) {
  std::array<std::map<std::string, const HostLaunch *>, 2> Code;
  for (auto [All, Own] : zip(std::array{Old, New}, Code))
    for (const HostLaunch &Each : All)
      if (settingOf(Each, AllHostCode))
        Own[Each.Host] = &Each;
  auto HasChanged = [&](const std::string &Name) {
    return Code[0].contains(Name) && Code[1].contains(Name) &&
           !differingSettings(*Code[0][Name], *Code[1][Name]).empty();
  };
  auto Before = kernelsByHost(Old);
  std::set<std::set<std::string>> Reported;
  for (const HostLaunch &Each : concat<const HostLaunch>(New, Old)) {
    auto Name = find_if(Each.Doubt.Code, HasChanged);
    if (Name == Each.Doubt.Code.end() || !Before.contains(Each.Host) ||
        !Reported.insert(Each.Kernels).second)
      continue;
    auto Side = [&](const HostLaunch &Whole) {
      return HostLaunch{.Kernels = Each.Kernels,
                        .Host = Each.Host,
                        .IsIndirect = true,
                        .Where = Each.Where,
                        .Text = Each.Text,
                        .Settings = Whole.Settings,
                        .Doubt = Each.Doubt};
    };
    Into.push_back({Each.Kernels,
                    Side(*Code[0][*Name]),
                    Side(*Code[1][*Name]),
                    {AllHostCode.str()}});
  }
}

/// The setting to show: one that reads differently in the two, if there is one.
StringRef clearestOf(const LaunchChange &Change) {
  for (const std::string &Name : Change.Settings) {
    const LaunchSetting *A = settingOf(*Change.Old, Name),
                        *B = settingOf(*Change.New, Name);
    if (!A || !B || A->Shown != B->Shown)
      return Name;
  }
  return Change.Settings.empty() ? StringRef() : Change.Settings[0];
}

/// The first line of \p Own's setting whose value \p Other's does not have.
Mismatch::Side sideOf(const std::optional<HostLaunch> &Own,
                      const std::optional<HostLaunch> &Other, StringRef Name) {
  if (!Own)
    return {};
  Mismatch::Side Side{"this launch", {Own->Where, Own->Text}};
  const LaunchSetting *Setting = settingOf(*Own, Name),
                      *Twin = Other ? settingOf(*Other, Name) : nullptr;
  if (Setting || Twin)
    Side.Term = (Name + ": " + (Setting ? Setting->Shown : "not given")).str();
  for (const HostStep &Step :
       Setting ? ArrayRef(Setting->Steps) : ArrayRef<HostStep>())
    if (!Twin || none_of(Twin->Steps, [&](const HostStep &Each) {
          return Each.Meaning == Step.Meaning;
        })) {
      Side.Source = {Step.Where, Step.Text};
      break;
    }
  return Side;
}

} // namespace

const LaunchSetting *settingOf(const HostLaunch &Launch, StringRef Name) {
  auto It = find_if(Launch.Settings, [&](const LaunchSetting &Each) {
    return Each.Name == Name;
  });
  return It == Launch.Settings.end() ? nullptr : &*It;
}

std::vector<LaunchChange> compareLaunches(ArrayRef<HostLaunch> Old,
                                          ArrayRef<HostLaunch> New) {
  auto Before = kernelsByHost(Old), After = kernelsByHost(New);
  auto SameHost = [](const HostLaunch &A, const HostLaunch &B) {
    return A.Host == B.Host;
  };
  auto Alike = [](const HostLaunch &A, const HostLaunch &B) {
    return shareAKernel(A, B) && differingSettings(A, B).empty();
  };
  // A function that was renamed, or a launch that went to another one.
  auto MayHaveMoved = [&](const HostLaunch &A, const HostLaunch &B) {
    return !After.contains(A.Host) || !Before.contains(B.Host);
  };

  std::vector<LaunchChange> Changes;
  for (bool Indirect : {false, true}) {
    LaunchPairing All(Old, New, Indirect);
    All.pair([&](auto &A, auto &B) { return SameHost(A, B) && Alike(A, B); },
             Changes);
    All.pair(
        [&](auto &A, auto &B) { return MayHaveMoved(A, B) && Alike(A, B); },
        Changes);
    All.pair(
        [&](auto &A, auto &B) { return SameHost(A, B) && shareAKernel(A, B); },
        Changes);
    All.pair(SameHost, Changes);
    All.pair(
        [&](auto &A, auto &B) {
          return shareAKernel(A, B) &&
                 (Indirect ? !After.contains(A.Host) && !Before.contains(B.Host)
                           : MayHaveMoved(A, B));
        },
        Changes);

    All.addReordered(Changes);
    for (const HostLaunch *Gone : All.Left[0])
      if (!Indirect || After.contains(Gone->Host))
        Changes.push_back({Gone->Kernels, *Gone, std::nullopt});
    for (const HostLaunch *Added : All.Left[1])
      if (auto It = Before.find(Added->Host); It != Before.end())
        Changes.push_back({set_intersects(It->second, Added->Kernels)
                               ? Added->Kernels
                               : It->second,
                           std::nullopt, *Added});
  }
  addDoubted(Old, New, Changes);
  return Changes;
}

Comparison LaunchChange::describe() const {
  std::string Message;
  if (!New)
    Message = "the new version does not make one of its launches";
  else if (!Old)
    Message = "the new version makes a launch that the old one does not";
  else if (!shareAKernel(*Old, *New))
    Message = "the host launches another kernel in its place";
  else if (is_contained(Settings, AllHostCode))
    Message = "host code changed, and may reach its launch in a way that "
              "cannot be followed from " +
              Position{New->Doubt.Where.File, New->Doubt.Where.Line}.str();
  else
    Message = (Old->IsIndirect ? "a call that leads to its launch changed: "
                               : "its launch changed: ") +
              join(Settings, ", ");
  StringRef First = clearestOf(*this);
  Mismatch Sides{Mismatch::Launch, sideOf(Old, New, First),
                 sideOf(New, Old, First)};
  return {.Kind = Verdict::Unproven,
          .Why = {Cause::LaunchChanged, Message},
          .Where = New ? New->Where : Position(),
          .Parting = std::move(Sides)};
}

} // namespace fpin

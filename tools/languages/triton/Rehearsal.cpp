#include "tools/languages/triton/Rehearsal.h"
#include "tools/languages/triton/Recording.h"
#include "tools/scenarios/GivenScenarios.h"

using namespace llvm;

namespace fpin {
namespace {

bool areAlike(const json::Object &A, const json::Object &B) {
  return objectAt(A, "arguments") == objectAt(B, "arguments") &&
         objectAt(A, "options") == objectAt(B, "options");
}

struct Rehearsed {
  const Specialisation *Of;
  const json::Object *Outline;
};

/// Those on the same tensors as \p Like, in the order in which they were made.
std::vector<Rehearsed> launchesLike(const json::Object &Like,
                                    ArrayRef<Specialisation> All,
                                    const Specialisation &Kernel) {
  std::vector<Rehearsed> Found;
  for (const Specialisation &Each : All)
    for (const json::Object &Outline : Each.Outlines)
      if (Each.Kernel == Kernel.Kernel &&
          objectAt(Outline, "tensors") == objectAt(Like, "tensors"))
        Found.push_back({&Each, &Outline});
  // An autotuner makes each of them once for every config.
  auto IsOther = [&](const Rehearsed &Each) {
    return !areAlike(Each.Of->Settings, Kernel.Settings);
  };
  if (!all_of(Found, IsOther))
    erase_if(Found, IsOther);
  stable_sort(Found, [](const Rehearsed &A, const Rehearsed &B) {
    return A.Outline->getInteger("number") < B.Outline->getInteger("number");
  });
  return Found;
}

/// Whether these two launches, which differ, show all that \p Change does.
bool isShownBy(const LaunchChange &Change,
               std::array<const json::Object *, 2> Outlines) {
  if (!Change.Old || !Change.New || Change.Settings.empty() ||
      any_of(Change.Settings, [&](StringRef Name) {
        return is_contained({AllHostCode, LaunchCondition,
                             StringLiteral("order"), StringLiteral("kernel")},
                            Name) ||
               any_of(objectAt(*Outlines[0], "tensors"),
                      [&](const auto &Tensor) {
                        return Name.rsplit(' ').second ==
                                   StringRef(Tensor.first) ||
                               Name == StringRef(Tensor.first);
                      });
      }))
    return false;
  return all_of(zip(std::array{&*Change.Old, &*Change.New}, Outlines),
                [](const auto &Side) {
                  const Position &Where = std::get<0>(Side)->Where;
                  return is_contained(textsAt(*std::get<1>(Side), "lines"),
                                      Where.File + ":" +
                                          std::to_string(Where.Line));
                });
}

/// One launch of a build, from an outline of fpin_capture.py's.
Expected<Script> scriptFrom(const json::Object &Outline, Compiled &Built,
                            KernelCodes &Codes) {
  FPIN_TRY(Launch, launchIn(Outline));
  const auto &Triton = static_cast<const TritonBuild &>(Built.build());
  GpuRequest Kernel{.Reference = &Built,
                    .Kernel = Built.entryPoints()[0],
                    .Fields = Triton.fields()};
  if (Kernel.Fields.size() != Launch.Values.size())
    return refuse(
        Cause::UnknownInstruction,
        "fpin cannot run a launch with clusters or tensor descriptors");
  return scriptOf(Kernel, Launch, Codes, Built);
}

} // namespace

Expected<std::vector<Specialisation>> rehearse(Python &Triton,
                                               const std::string &File) {
  FPIN_TRY(Answer,
           Triton.ask(json::Object{{"do", "rehearse"}, {"file", File}}));
  std::vector<Specialisation> Launched, All;
  for (const json::Value &Item : itemsAt(Answer, "launches"))
    if (std::optional<Specialisation> Found =
            specialisationIn(fieldsIn(Item), ""))
      Launched.push_back(std::move(*Found));
  mergeRecordings(std::move(Launched), All);
  return All;
}

/// The builds that only the new version's launches need go into `Extra`.
Expected<Scenarios> TritonUnit::scenariosWith(Unit &Other, Contest &Of,
                                              bool RunsNothing) {
  if (!Of.Kernels[1])
    return Scenarios();
  const TritonUnit &Old = *this, &New = static_cast<TritonUnit &>(Other);
  const Specialisation &Spec = Old.build().spec(),
                       &NewSpec = New.build().spec();
  // Where no launch has changed, what one version has launched serves both.
  bool IsShared = New.LaunchChanges.empty() && !Spec.Outlines.empty() &&
                  NewSpec.Outlines.empty();
  std::array<std::vector<Specialisation>, 2> Known{
      std::vector{Spec}, std::vector{IsShared ? Spec : NewSpec}};
  for (auto [Own, Version] : zip(Known, std::array{&Old, &New}))
    if (!RunsNothing && !IsShared && NewSpec.Outlines.empty())
      Own = expectedToOptional(
                rehearse(Version->build().python(), Version->build().source()))
                .value_or(std::vector<Specialisation>());

  Scenarios All;
  std::vector<const LaunchChange *> Open = Of.Changes;
  for (const Specialisation &Each : Known[0]) {
    if (Each.Kernel != Spec.Kernel || !areAlike(Each.Settings, Spec.Settings))
      continue;
    for (const json::Object &Outline : Each.Outlines) {
      std::vector<Rehearsed> Before = launchesLike(Outline, Known[0], Spec),
                             After = launchesLike(Outline, Known[1], NewSpec);
      if (Before.size() != After.size())
        return refuse(Cause::LaunchUnknown,
                      "the two versions do not launch it on the same tensors");
      Rehearsed Twin = After[find_if(Before,
                                     [&](const Rehearsed &One) {
                                       return One.Outline == &Outline;
                                     }) -
                             Before.begin()];
      Compiled *Built = Of.Builds[1];
      if (!IsShared && !areAlike(Twin.Of->Settings, NewSpec.Settings)) {
        FPIN_TRY(Made, TritonBuild::create(
                           {NewSpec.File, NewSpec.Kernel, Twin.Of->Settings,
                            Specialisation::Recorded},
                           New.build().architecture(), New.build().python(),
                           New.build().cache()));
        TritonUnit &Own =
            *Extra.emplace_back(std::make_unique<TritonUnit>(std::move(Made)));
        FPIN_CHECK(Own.compile(Built->variant().Switch));
        Built = Own.Reference.get();
      }
      FPIN_TRY(First, scriptFrom(Outline, *Of.Builds[0], Of.Codes));
      FPIN_TRY(Second, scriptFrom(*Twin.Outline, *Built, Of.Codes));
      if (!areAlike(Each.Settings, Twin.Of->Settings) ||
          itemsAt(Outline, "grid") != itemsAt(*Twin.Outline, "grid") ||
          itemsAt(Outline, "values") != itemsAt(*Twin.Outline, "values"))
        erase_if(Open, [&](const LaunchChange *Change) {
          return isShownBy(*Change, {&Outline, Twin.Outline});
        });
      std::vector<std::string> Lines = textsAt(*Twin.Outline, "lines");
      Sizes Shown = integersOf(First);
      All.push_back(fixedScenario({std::move(First), std::move(Second)},
                                  Lines.empty() ? "a recorded launch"
                                                : "the launch at " +
                                                      displayPath(Lines[0]),
                                  Shown));
    }
  }
  if (!Open.empty() && !All.empty())
    All.back()->Uncovered = Open[0]->describe().Why;
  return All;
}

} // namespace fpin

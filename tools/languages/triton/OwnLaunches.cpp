#include "tools/languages/triton/OwnLaunches.h"
#include "matchers/triton/TritonMatcher.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {
namespace {

/// The Python files in which a launch may stand.
std::set<std::string> hostFilesOf(const Versions &Both, bool IsNew) {
  const std::string &Root = Both.Past ? Both.Past->Root
                            : IsNew   ? Both.New
                                      : Both.Old;
  if (!sys::fs::is_directory(Root))
    return {};
  std::set<std::string> Files;
  for (const std::string &File : listSources(Root))
    Files.insert(File);
  if (Both.Past && !IsNew) {
    // A renamed file is there under its new name.
    const FileTexts &Then = Both.Past->Then.Texts;
    for (const std::string &File : Both.Past->Deleted)
      if (auto It = Then.find(File);
          It != Then.end() && count(make_second_range(Then), It->second) == 1)
        Files.insert(File);
    for (const std::string &File : Both.Past->Added)
      Files.erase(File);
  }
  return filesIn(Language::Triton, Files);
}

/// The entry that a specialisation has for \p Setting.
json::Value entryOf(const LaunchSetting &Setting) {
  json::Value Constant = cantFail(json::parse(Setting.Constant));
  if (Setting.Part == "options")
    return Constant;
  return json::Object{{"value", std::move(Constant)}};
}

/// \p Spec as \p Own would launch it, where it may have come from \p Other.
json::Object launchedBy(json::Object Spec, const HostLaunch &Own,
                        const HostLaunch &Other) {
  Spec.try_emplace("options", json::Object());
  for (const LaunchSetting &Each : Other.Settings)
    if (Each.Part == "options" && !settingOf(Own, Each.Name))
      Spec.getObject(Each.Part)->erase(Each.Key);
  for (const LaunchSetting &Each : Own.Settings)
    if (!Each.Part.empty())
      (*Spec.getObject(Each.Part))[Each.Key] = entryOf(Each);
  return Spec;
}

/// Whether the source gives both values of each setting that differs, and only
/// the compiler reads them.
bool isForTheCompiler(const LaunchChange &Change) {
  return all_of(Change.Settings, [&](StringRef Name) {
    return all_of(std::array{&*Change.Old, &*Change.New},
                  [&](const HostLaunch *Side) {
                    const LaunchSetting *Own = settingOf(*Side, Name);
                    return !Own || (!Own->Part.empty() && !Own->IsReadBack);
                  });
  });
}

/// Most changes stay inside Triton functions, and reading every launch of a
/// large project takes seconds.
Expected<bool> haveSameHostCode(ArrayRef<std::unique_ptr<Python>> Readers,
                                const Revision &Past) {
  std::set<std::string> Files = Past.Added;
  for (const std::string &File : make_first_range(Past.Then.Texts))
    Files.insert(File);
  Files = filesIn(Language::Triton, Files);
  if (set_intersects(Files, Past.Added))
    return false;
  std::set<std::string> Digests;
  for (const std::unique_ptr<Python> &Reader : Readers) {
    FPIN_TRY(Answer, Reader->ask(json::Object{{"do", "outline"},
                                              {"files", json::Array(Files)}}));
    Digests.insert(textAt(Answer, "digest"));
  }
  return Digests.size() == 1;
}

} // namespace

Expected<TritonLaunchChanges>
readLaunchChanges(const std::string &Program, const Versions &Both,
                  const std::set<std::string> &Modules,
                  std::array<const FileTexts *, 2> Revised, bool IsRun) {
  std::array<std::unique_ptr<Python>, 2> Readers;
  for (auto [Reader, Texts] : zip(Readers, Revised))
    FPIN_CHECK(startPython(Program, *Texts).moveInto(Reader));
  if (Both.Past && Revised[1]->empty()) {
    FPIN_TRY(IsSame, haveSameHostCode(Readers, *Both.Past));
    if (IsSame)
      return TritonLaunchChanges();
  }
  json::Array Changed;
  if (IsRun)
    for (const std::string &File : make_first_range(*Revised[0]))
      Changed.push_back(File);
  std::array<std::vector<HostLaunch>, 2> Launches;
  for (bool IsNew : {false, true}) {
    // By the old version's names, so that both versions speak of one kernel.
    json::Object Named;
    for (const std::string &File : Modules)
      Named[File] = IsNew ? Both.twinOf(File) : File;
    FPIN_TRY(Answer, Readers[IsNew]->ask(json::Object{
                         {"do", "launches"},
                         {"modules", std::move(Named)},
                         {"changed", json::Array(Changed)},
                         {"root", IsNew ? Both.New : Both.Old},
                         {"files", json::Array(hostFilesOf(Both, IsNew))}}));
    for (const json::Value &Item : itemsAt(Answer, "launches"))
      Launches[IsNew].push_back(readTritonLaunch(fieldsIn(Item)));
  }
  TritonLaunchChanges Found;
  for (const LaunchChange &Change : compareLaunches(Launches[0], Launches[1]))
    for (StringRef Kernel : Change.Kernels) {
      auto [File, Name] = Kernel.rsplit(':');
      Found[{File.str(), Name.str()}].emplace_back(Change).Kernels.clear();
    }
  return Found;
}

bool concerns(const LaunchChange &Change, const Specialisation &Spec) {
  // As fpin_host.py names it.
  if (is_contained(Change.Settings, "host code that may launch it"))
    return Spec.WasLaunched;
  return !Change.IsCompiledIn || Spec.NewSettings != Spec.Settings;
}

bool hasChangedData(const Versions &Both) {
  return Both.Past &&
         (!Both.Past->Added.empty() ||
          !all_of(make_first_range(Both.Past->Then.Texts), isPython));
}

std::optional<LaunchChange>
changedInputAmong(const std::set<std::string> &Opened, const Versions &Both) {
  for (const std::string &File : Opened) {
    if (!Both.Past || !Both.Past->hasChanged(File))
      continue;
    auto Then = Both.Past->Then.Texts.find(File);
    std::array Texts{Then == Both.Past->Then.Texts.end() ? std::string()
                                                         : Then->second,
                     expectedToOptional(readFile(File)).value_or("")};
    unsigned Line =
        1 + std::count(Texts[0].begin(),
                       std::ranges::mismatch(Texts[0], Texts[1]).in1, '\n');
    std::string Name = "a file that the command reads";
    auto Side = [&](StringRef Text) {
      return HostLaunch{.Where = {File, Line, 1},
                        .Text = lineOf(Text, Line).trim().str(),
                        .Settings = {{Name, "", displayPath(File)}}};
    };
    return LaunchChange{{}, Side(Texts[0]), Side(Texts[1]), {Name}};
  }
  return std::nullopt;
}

std::vector<Specialisation>
underOwnLaunches(ArrayRef<Specialisation> Known,
                 MutableArrayRef<LaunchChange> Changes) {
  std::vector<Specialisation> Pairs;
  auto Add = [&](Specialisation Pair) {
    auto It = find_if(Pairs, [&](const Specialisation &Each) {
      return Each.Settings == Pair.Settings &&
             Each.NewSettings == Pair.NewSettings;
    });
    if (It == Pairs.end())
      return Pairs.push_back(std::move(Pair));
    It->WasLaunched |= Pair.WasLaunched;
    append_range(It->Launches, Pair.Launches);
  };

  std::vector<LaunchChange *> Applied;
  for (const Specialisation &Spec : Known) {
    // One launch may take its constants from a config and its options from the
    // call, so each change is also made on top of the others.
    std::vector<Specialisation> Own{Spec};
    Own[0].NewSettings = Spec.Settings;
    for (LaunchChange &Change : Changes) {
      if (!Change.Old || !Change.New || Change.Old->IsIndirect)
        continue;
      const HostLaunch &Old = *Change.Old, &New = *Change.New;
      if (Spec.Origin != Specialisation::Inferred &&
          launchedBy(Spec.Settings, Old, New) != Spec.Settings &&
          launchedBy(Spec.Settings, New, Old) != Spec.Settings)
        continue;
      Applied.push_back(&Change);
      for (size_t From : std::set<size_t>{0, Own.size() - 1}) {
        Specialisation Next = Own[From];
        Next.Settings = launchedBy(Next.Settings, Old, New);
        Next.NewSettings = launchedBy(*Next.NewSettings, New, Old);
        Own.push_back(std::move(Next));
      }
    }
    for (Specialisation &Each : drop_begin(Own, Own.size() > 1)) {
      // It may then have an argument that only one of the kernels takes.
      if (Own.size() > 1)
        Each.Settings["of_both_versions"] =
            (*Each.NewSettings)["of_both_versions"] = true;
      Add(std::move(Each));
    }
  }
  for (LaunchChange *Change : Applied)
    Change->IsCompiledIn = isForTheCompiler(*Change);
  return Pairs;
}

} // namespace fpin

#include "tools/cli/Config.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Yaml.h"
#include "tools/cli/Rules.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fnmatch.h>

using namespace llvm;

namespace fpin {
namespace {

constexpr unsigned ConfigVersion = 1;

std::string configAbove(StringRef Folder) {
  for (; !Folder.empty(); Folder = sys::path::parent_path(Folder)) {
    if (std::string Path = (Folder + "/" + ConfigFile).str();
        sys::fs::exists(Path))
      return Path;
    if (sys::fs::exists(Folder + "/.git"))
      break;
  }
  return "";
}

/// The nearest above all the paths; else the current folder's, if it is above
/// one of them.
std::string findConfig(const Options &Opts) {
  std::vector<std::string> Paths;
  transform(Opts.Paths, std::back_inserter(Paths),
            [](StringRef Given) { return realPath(Given); });
  std::string Here = configAbove(realPath("."));
  if (Paths.empty())
    return Here;
  StringRef Common = Paths[0];
  for (const std::string &Path : Paths)
    while (!liesIn(Path, Common))
      Common = sys::path::parent_path(Common);
  std::string Found = configAbove(Common);
  return Found.empty() && !Here.empty() &&
                 any_of(Paths,
                        [&](StringRef Path) {
                          return liesIn(Path, sys::path::parent_path(Here));
                        })
             ? Here
             : Found;
}

/// Whether the pattern matches the path, or a folder of it. `**` stands for any
/// number of folders.
bool matchesFrom(StringRef Pattern, StringRef Path) {
  if (Pattern.empty() || Path.empty())
    return Pattern.empty();
  auto [Wanted, RestOfPattern] = Pattern.split('/');
  auto [Name, RestOfPath] = Path.split('/');
  if (Wanted == "**")
    return matchesFrom(RestOfPattern, Path) || matchesFrom(Pattern, RestOfPath);
  return !fnmatch(Wanted.str().c_str(), Name.str().c_str(), 0) &&
         matchesFrom(RestOfPattern, RestOfPath);
}

class ConfigReader {
public:
  explicit ConfigReader(Options &Opts) : Opts(Opts) {}

  Error read(const YamlNode &Root) {
    FPIN_CHECK(Root.allowOnly({"version", "rules", "rule_files", "paths",
                               "exclude", "flags", "architectures", "build_dir",
                               "reference", "python", "signatures", "recording",
                               "baseline", "helper_path", "timeout"}));
    for (const YamlNode &Entry : Root.Items) {
      bool IsList =
          StringRef(Entry.Key).ends_with("s") || Entry.Key == "exclude";
      if (Entry.Kind == YamlNode::Null)
        continue;
      for (const YamlNode &Item : IsList ? Entry.asList() : ArrayRef(Entry)) {
        FPIN_CHECK(Item.expect(YamlNode::Scalar));
        if (Error Failure = take(Entry.Key, Item.Text, &Item == &Entry))
          return Item.complain(toString(std::move(Failure)));
      }
    }
    if (const YamlNode *Names = Root.find("rules"))
      if (Error Failure = checkRuleNames(Own.Rules, Own.RuleFiles))
        return Names->complain(toString(std::move(Failure)));
    merge();
    return Error::success();
  }

private:
  Error take(StringRef Key, const std::string &Text, bool IsAlone) {
    std::string Path = realPath(Text, Opts.Home);
    if (Key == "paths" && !sys::fs::exists(Path))
      return fail(Text + ": no such file or directory");
    if (Key == "paths" || Key == "exclude")
      Key == "paths" ? Opts.DefaultPaths.push_back(Path)
                     : Opts.Excluded.push_back(Text);
    else if (Key == "flags")
      append_range(Own.CompilerFlags,
                   IsAlone ? splitShellWords(Text) : std::vector{Text});
    else if (Key == "python")
      // A link into a virtual environment must stay one.
      Own.Python =
          StringRef(Text).contains('/') ? absolutePath(Text, Opts.Home) : Text;
    for (auto [Name, Flag, IsPath] : {std::tuple{"rules", "--rule", false},
                                      {"rule_files", "--rules", true},
                                      {"architectures", "--arch", false},
                                      {"build_dir", "-p", true},
                                      {"reference", "--reference", false},
                                      {"signatures", "--signature", false},
                                      {"recording", "--recording", true},
                                      {"baseline", "--baseline", true},
                                      {"helper_path", "--helper-path", true},
                                      {"timeout", "--timeout", false}})
      if (Key == Name)
        return Own.set(Flag, IsPath ? Path : Text);
    return Error::success();
  }

  void merge() {
    auto Default = [&](StringRef Flag, auto Options::*Field) {
      if (!Opts.Given.contains(Flag.str()))
        Opts.*Field = Own.*Field;
    };
    Default("--arch", &Options::Architectures);
    Default("-p", &Options::BuildDirectory);
    Default("--reference", &Options::FusedReference);
    Default("--python", &Options::Python);
    Default("--recording", &Options::RecordingPath);
    Default("--baseline", &Options::BaselinePath);
    Default("--timeout", &Options::TimeLimit);
    if (!Opts.InlineHelpers && !Opts.NoHelpers)
      Default("--helper-path", &Options::HelperPath);
    for (const auto &Each : Own.Signatures)
      if (!is_contained(make_first_range(Opts.Signatures), Each.first))
        Opts.StandingSignatures.push_back(Each);
    mapIncludePaths(Own.CompilerFlags, [&](StringRef Path) {
      // `-include cmath` is found along the search path.
      std::string Full = realPath(Path, Opts.Home);
      return sys::fs::exists(Full) ? Full : Path.str();
    });
    Opts.CompilerFlags.insert(Opts.CompilerFlags.begin(),
                              Own.CompilerFlags.begin(),
                              Own.CompilerFlags.end());

    if (!is_contained({Options::Check, Options::Fix, Options::Explain,
                       Options::ListRules},
                      Opts.Command) ||
        !Opts.RuleFiles.empty())
      return;
    Opts.RuleFiles = Own.RuleFiles;
    Opts.HasStandingRules = Opts.Rules.empty();
    if (Opts.Rules.empty())
      Opts.Rules = Own.Rules;
  }

  Options &Opts;
  Options Own;
};

} // namespace

Error applyConfig(Options &Opts) {
  std::string Path = Opts.NoConfig             ? ""
                     : Opts.ConfigPath.empty() ? findConfig(Opts)
                                               : absolutePath(Opts.ConfigPath);
  if (Path.empty())
    return Error::success();
  Opts.ConfigPath = Path;
  Opts.Home = realPath(sys::path::parent_path(Path));
  FPIN_TRY(Root, readYaml(Path, ConfigVersion, /*MayLackVersion=*/true));
  return ConfigReader(Opts).read(Root);
}

bool isExcluded(const Options &Opts, StringRef File) {
  if (Opts.Excluded.empty() || !isUnder(File, Opts.Home))
    return false;
  std::string Path = relativePath(File, Opts.Home);
  return any_of(Opts.Excluded, [&](StringRef Given) {
    Given = Given.rtrim('/');
    bool IsAnchored = !Given.consume_front("**/") && Given.contains('/');
    Given.consume_front("./");
    return matchesFrom((IsAnchored ? "" : "**/") + Given.ltrim('/').str(),
                       Path);
  });
}

} // namespace fpin

#include "tools/cli/Config.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Yaml.h"
#include "tools/cli/Rules.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

class ConfigReader {
public:
  explicit ConfigReader(Options &Opts) : Opts(Opts) {}

  Error read(const YamlNode &Root) {
    FPIN_CHECK(Root.allowOnly({"version", "rules", "rule_files", "paths",
                               "exclude", "flags", "architectures", "build_dir",
                               "reference", "python", "signatures", "recording",
                               "baseline", "helper_path", "timeout", "aim"}));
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
      if (Error Failure = checkRuleNames(Own.Rules.Names, Own.Rules.Files))
        return Names->complain(toString(std::move(Failure)));
    merge();
    return Error::success();
  }

private:
  Error take(StringRef Key, const std::string &Text, bool IsAlone) {
    std::string Path = realPath(Text, Opts.Tree.Home);
    if (Key == "paths" && !sys::fs::exists(Path))
      return fail(Text + ": no such file or directory");
    if (Key == "paths" || Key == "exclude")
      Key == "paths" ? Opts.Tree.DefaultPaths.push_back(Path)
                     : Opts.Tree.Excluded.push_back(Text);
    else if (Key == "flags")
      append_range(Own.Cuda.CompilerFlags,
                   IsAlone ? splitShellWords(Text) : std::vector{Text});
    else if (Key == "aim")
      return takeAim(Text);
    else if (Key == "python")
      // A link into a virtual environment must stay one.
      Own.Triton.Python = StringRef(Text).contains('/')
                              ? absolutePath(Text, Opts.Tree.Home)
                              : Text;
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

  /// A hook, or a run on some sites, cannot turn a file's flag off.
  Error takeAim(StringRef Name) {
    using enum Switching;
    if (!is_contained({nameOf(Either), nameOf(FusionOff), nameOf(Settle)},
                      Name))
      return fail("aim is either, fusion-off or settle, not '" + Name + "'");
    if (Opts.Command == CommandKind::Fix && Opts.aim() == Either &&
        !Opts.Hook && !Opts.isNarrowed()) {
      Opts.Edits.TurnsFusionOff = Name == nameOf(FusionOff);
      Opts.Edits.Settles = Name == nameOf(Settle);
    }
    return Error::success();
  }

  void merge() {
    auto Default = [&](StringRef Flag, auto &Field, const auto &Value) {
      if (!Opts.Given.contains(Flag.str()))
        Field = Value;
    };
    Default("--arch", Opts.Architectures, Own.Architectures);
    Default("-p", Opts.Cuda.BuildDirectory, Own.Cuda.BuildDirectory);
    Default("--reference", Opts.FusedReference, Own.FusedReference);
    Default("--python", Opts.Triton.Python, Own.Triton.Python);
    Default("--recording", Opts.Triton.RecordingPath, Own.Triton.RecordingPath);
    Default("--baseline", Opts.Exempt.BaselinePath, Own.Exempt.BaselinePath);
    Default("--timeout", Opts.TimeLimit, Own.TimeLimit);
    if (!Opts.Edits.Helpers.AreInline && !Opts.Edits.Helpers.AreForbidden)
      Default("--helper-path", Opts.Edits.Helpers.Path, Own.Edits.Helpers.Path);
    for (const auto &Each : Own.Triton.Signatures)
      if (!is_contained(make_first_range(Opts.Triton.Signatures), Each.first))
        Opts.Triton.StandingSignatures.push_back(Each);
    mapIncludePaths(Own.Cuda.CompilerFlags, [&](StringRef Path) {
      // `-include cmath` is found along the search path.
      std::string Full = realPath(Path, Opts.Tree.Home);
      return sys::fs::exists(Full) ? Full : Path.str();
    });
    Opts.ConfigFlags = Own.Cuda.CompilerFlags.size();
    Opts.Cuda.CompilerFlags.insert(Opts.Cuda.CompilerFlags.begin(),
                                   Own.Cuda.CompilerFlags.begin(),
                                   Own.Cuda.CompilerFlags.end());

    if (!is_contained({CommandKind::Check, CommandKind::Fix,
                       CommandKind::Explain, CommandKind::ListRules},
                      Opts.Command) ||
        !Opts.Rules.Files.empty())
      return;
    Opts.Rules.Files = Own.Rules.Files;
    Opts.Rules.AreStanding = Opts.Rules.Names.empty();
    if (Opts.Rules.Names.empty())
      Opts.Rules.Names = Own.Rules.Names;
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
  Opts.Tree.Home = realPath(sys::path::parent_path(Path));
  FPIN_TRY(Root, readYaml(Path, ConfigVersion, /*MayLackVersion=*/true));
  return ConfigReader(Opts).read(Root);
}

Expected<std::vector<std::string>> flagsUnder(StringRef Text, Options Opts) {
  FPIN_TRY(Scratch, ScratchDirectory::create());
  FPIN_CHECK(writeFile(Scratch / ConfigFile, Text));
  FPIN_TRY(Root, readYaml(Scratch / ConfigFile, ConfigVersion,
                          /*MayLackVersion=*/true));
  // Its other keys may name files that are gone.
  erase_if(Root.Items,
           [](const YamlNode &Entry) { return Entry.Key != "flags"; });
  Opts.Cuda.CompilerFlags =
      ArrayRef(Opts.Cuda.CompilerFlags).drop_front(Opts.ConfigFlags).vec();
  FPIN_CHECK(ConfigReader(Opts).read(Root));
  return Opts.Cuda.CompilerFlags;
}

} // namespace fpin

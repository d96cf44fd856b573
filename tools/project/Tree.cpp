#include "tools/project/Tree.h"
#include "support/Files.h"
#include "support/Source.h"
#include "tools/project/Git.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

bool isCheckout(const Twine &Directory) {
  return sys::fs::exists(Directory + "/.git");
}

bool isIgnored(const std::string &Path, const std::string &Directory) {
  return !errorToBool(
      git(Directory, {"check-ignore", "-q", "--", Path}).takeError());
}

} // namespace

bool isCudaSource(StringRef Path) { return Path.ends_with(".cu"); }

bool isHostSource(StringRef Path) {
  return is_contained({".c", ".cc", ".cpp", ".cxx", ".c++", ".C"},
                      sys::path::extension(Path));
}

bool isPython(StringRef Path) { return Path.ends_with(".py"); }

bool isProse(StringRef Path) {
  return is_contained({".md", ".rst", ".adoc", ".pdf", ".png", ".jpg", ".svg"},
                      sys::path::extension(Path));
}

bool mayHoldTriton(const std::string &Path, const std::set<StringRef> &Words) {
  std::string Text =
      isPython(Path) ? expectedToOptional(readFile(Path)).value_or("") : "";
  // Another module may apply the decorator.
  return ((StringRef(Text).contains("triton") &&
           (hasWord(Text, "jit") || hasWord(Text, "JITFunction"))) ||
          StringRef(Text).contains("tl.store(") ||
          StringRef(Text).contains("tl.atomic_")) &&
         any_of(Words, [&](StringRef Word) { return hasWord(Text, Word); });
}

bool isHeader(StringRef Path) {
  return is_contained({".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc",
                       ".ipp", ".tpp", ".tcc", ".txx", ".h++", ".cuinc"},
                      sys::path::extension(Path));
}

bool isForeignFolder(StringRef Name) {
  return is_contained({"third_party", "third-party", "thirdparty", "3rdparty",
                       "vendor", "external", "extern", "_deps", "site-packages",
                       "dist-packages", "node_modules"},
                      StringRef(Name.lower()));
}

std::vector<std::string> walkFolder(const std::string &Directory) {
  std::vector<std::string> Files;
  std::error_code Code;
  for (sys::fs::recursive_directory_iterator
           It(Directory, Code, /*follow_symlinks=*/false),
       End;
       It != End; It.increment(Code)) {
    StringRef Name = sys::path::filename(It->path());
    if (Name.starts_with(".") || isForeignFolder(Name))
      It.no_push();
    if (!Name.starts_with("."))
      Files.push_back(relativePath(It->path(), Directory));
  }
  return Files;
}

Listing listFolder(const std::string &Directory) {
  // A folder that was asked for by name counts, even if git ignores it.
  std::optional<std::vector<std::string>> Names =
      isIgnored(Directory, Directory)
          ? std::nullopt
          : expectedToOptional(
                gitList(Directory, {"ls-files", "-z", "--cached", "--others",
                                    "--exclude-standard"}));
  return {Names ? std::move(*Names) : walkFolder(Directory), Names.has_value()};
}

static std::vector<std::string>
listFiles(const std::string &Directory,
          function_ref<bool(StringRef)> IsWanted) {
  std::set<std::string> Files;
  for (const std::string &Name : listFolder(Directory).Names)
    if (IsWanted(Name) && none_of(split(Name, '/'), isForeignFolder))
      if (std::string Path = realPath(Name, Directory);
          sys::fs::is_regular_file(Path))
        Files.insert(Path);
  return {Files.begin(), Files.end()};
}

std::vector<std::string> listSources(const std::string &Directory) {
  return listFiles(Directory, [](StringRef Name) {
    return isCudaSource(Name) || isHeader(Name) || isPython(Name);
  });
}

std::string projectRootOf(const std::string &Path) {
  std::string Own =
      sys::fs::is_directory(Path) ? Path : sys::path::parent_path(Path).str();
  if (std::string Checkout = checkoutAround(Own);
      !Checkout.empty() && !isIgnored(Path, Checkout))
    return Checkout;
  std::string Here = realPath(".");
  return isUnder(Path, Here) && !isCheckout(Here) && Here != "/" ? Here : Own;
}

bool belongsTo(const std::string &File, const std::string &Root) {
  if (!isUnder(File, Root))
    return false;
  for (StringRef Up = sys::path::parent_path(File); isUnder(Up, Root);
       Up = sys::path::parent_path(Up))
    if (isCheckout(Up) || isForeignFolder(sys::path::filename(Up)))
      return false;
  return !isCheckout(Root) || !isIgnored(File, Root);
}

namespace {
struct Inclusion {
  std::string Includer, Spelled;
  bool IsAngled;
};
} // namespace

static bool mayMean(const Inclusion &Line, const std::string &Header,
                    ArrayRef<std::string> Namesakes,
                    const std::set<std::string> &SearchPath) {
  auto Nearness = [&](const std::string &Path) {
    return std::pair(Path.ends_with("/" + Line.Spelled),
                     std::ranges::mismatch(Path, Line.Includer).in1 -
                         Path.begin());
  };
  bool IsSystem =
      Line.IsAngled && sys::fs::exists("/usr/include/" + Line.Spelled);
  return (!IsSystem && none_of(Namesakes,
                               [&](const std::string &Other) {
                                 return Nearness(Other) > Nearness(Header);
                               })) ||
         any_of(SearchPath, [&](const std::string &Folder) {
           return realPath(Line.Spelled, Folder) == Header;
         });
}

static std::vector<std::string>
includersAmong(bool (*IsSource)(StringRef),
               const std::set<std::string> &Headers, const std::string &Root,
               NamesakeGuess *Guess) {
  // By the path of a header, or where that is not known, by its file name.
  StringMap<std::vector<Inclusion>> Includers;
  StringMap<std::vector<std::string>> ByName;
  for (const std::string &File : listFiles(Root, [&](StringRef Name) {
         return IsSource(Name) || isHeader(Name);
       })) {
    ByName[sys::path::filename(File)].push_back(File);
    std::string Text = expectedToOptional(readFile(File)).value_or("");
    for (StringRef Line : split(Text, '\n')) {
      Line = Line.ltrim(" \t\xEF\xBB\xBF");
      if (!Line.consume_front("#") || !Line.ltrim().starts_with("include"))
        continue;
      StringRef Quoted = Line.substr(Line.find_first_of("\"<")),
                Name = Quoted.slice(1, Quoted.find_first_of("\">", 1));
      // A compiler looks beside the includer first, whatever its flags say.
      std::string Beside = realPath(Name, sys::path::parent_path(File));
      bool IsBeside = Quoted.starts_with("\"") &&
                      !Line.contains("include_next") &&
                      sys::fs::is_regular_file(Beside);
      Includers[IsBeside ? Beside : sys::path::filename(Name)].push_back(
          {File, Name.str(), Quoted.starts_with("<")});
    }
  }
  std::set<std::string> Reached;
  for (std::vector<std::string> Work(Headers.begin(), Headers.end());
       !Work.empty();) {
    std::string File = std::move(Work.back());
    Work.pop_back();
    for (StringRef Key : {StringRef(File), sys::path::filename(File)})
      for (const Inclusion &Each : Includers[Key])
        if (Guess && Key != File &&
            !mayMean(Each, File, ByName[Key], Guess->SearchPath))
          Guess->PassedOver[File].insert(Each.Includer);
        else if (Reached.insert(Each.Includer).second)
          Work.push_back(Each.Includer);
  }
  std::vector<std::string> Sources;
  copy_if(Reached, std::back_inserter(Sources), IsSource);
  return Sources;
}

std::vector<std::string> possibleIncluders(const std::set<std::string> &Headers,
                                           const std::string &Root,
                                           NamesakeGuess *Guess) {
  return includersAmong(isCudaSource, Headers, Root, Guess);
}

std::vector<std::string>
possibleHostIncluders(const std::set<std::string> &Headers,
                      const std::string &Root, NamesakeGuess *Guess) {
  return includersAmong(isHostSource, Headers, Root, Guess);
}

} // namespace fpin

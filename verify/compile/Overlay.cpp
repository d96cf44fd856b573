#include "verify/compile/Overlay.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

/// The real path of a link itself, and not of its target.
static std::string placeOf(StringRef Path) {
  return realPath(sys::path::parent_path(Path)) + "/" +
         sys::path::filename(Path).str();
}

bool Snapshot::lacks(const std::string &Path) const {
  return !Missing.empty() &&
         (Missing.contains(placeOf(Path)) || Missing.contains(realPath(Path)));
}

std::vector<Dependency> dependenciesOf(StringRef Preprocessed,
                                       StringRef Directory) {
  std::vector<Dependency> Found;
  StringSet<> Seen;
  // Hundreds of headers share a few folders.
  StringMap<std::string> Folders;
  auto RealPathOf = [&](const std::string &Path) {
    auto [It, IsNew] = Folders.try_emplace(sys::path::parent_path(Path));
    if (IsNew)
      It->second = StringRef(realPath(It->first())).rtrim('/');
    return sys::fs::is_symlink_file(Path)
               ? realPath(Path)
               : It->second + "/" + sys::path::filename(Path).str();
  };
  for (StringRef Line : split(Preprocessed, '\n')) {
    // # 1 "path" 1 3, where 1 enters a file and 3 marks a system header.
    if (!Line.starts_with("# 1 \"") && !Line.starts_with("# 0 \""))
      continue;
    auto [Quoted, Marks] = Line.drop_front(5).rsplit('"');
    if ((!Found.empty() && !Marks.contains('1')) || Quoted.starts_with("<") ||
        !Seen.insert(Quoted).second)
      continue;
    std::string Path;
    for (size_t I = 0; I < Quoted.size(); ++I)
      Path += Quoted[I += Quoted[I] == '\\' && I + 1 < Quoted.size()];
    Path = absolutePath(Path, Directory);
    Found.push_back({Path, RealPathOf(Path), Marks.contains('3')});
  }
  return Found;
}

/// \p Visit is given each line's real file, its number and its text.
static void forEachLineOfCode(
    StringRef Preprocessed, StringRef Directory,
    function_ref<void(const std::string &, unsigned, StringRef)> Visit) {
  StringMap<std::string> RealPaths;
  const std::string *File = &RealPaths[""];
  unsigned Number = 0;
  for (StringRef Line : split(Preprocessed, '\n')) {
    if (StringRef Rest = Line;
        Rest.consume_front("# ") && !Rest.consumeInteger(10, Number)) {
      auto [It, IsNew] =
          RealPaths.try_emplace(Rest.split('"').second.rsplit('"').first);
      if (IsNew)
        It->second = realPath(It->first(), Directory);
      File = &It->second;
      continue;
    }
    if (!Line.trim().empty())
      Visit(*File, Number, Line);
    ++Number;
  }
}

std::set<Position> linesWithCode(StringRef Preprocessed, StringRef Directory,
                                 const std::set<std::string> &Files) {
  std::set<Position> Lines;
  forEachLineOfCode(Preprocessed, Directory,
                    [&](const std::string &File, unsigned Number, StringRef) {
                      if (Files.contains(File))
                        Lines.insert({File, Number});
                    });
  return Lines;
}

std::vector<StringRef> codeOutside(StringRef Preprocessed, StringRef Directory,
                                   const FileTexts &Files) {
  std::vector<StringRef> Lines;
  forEachLineOfCode(Preprocessed, Directory,
                    [&](const std::string &File, unsigned, StringRef Line) {
                      if (!Files.contains(File))
                        Lines.push_back(Line);
                    });
  return Lines;
}

std::set<std::string> inputsOf(ArrayRef<Dependency> Read,
                               std::set<std::string> SearchPath) {
  std::set<std::string> Inputs, Folders, Below, Sought;
  for (const Dependency &File : Read) {
    Inputs.insert(File.Spelled);
    StringRef Folder = sys::path::parent_path(File.Spelled);
    Folders.emplace(Folder);
    // A quoted name is first looked for beside the file that has it.
    if (File.System)
      continue;
    SearchPath.emplace(Folder);
    std::string Text = expectedToOptional(readFile(File.Spelled)).value_or("");
    for (StringRef Rest : drop_begin(split(Text, "__has_include")))
      if (StringRef Name = Rest.ltrim("_next (\t");
          Name.consume_front("<") || Name.consume_front("\""))
        Sought.emplace(Name.take_front(Name.find_first_of(">\"\n")));
  }
  // A marker does not say how the name was spelled, so take every way.
  for (StringRef Folder : Folders)
    for (size_t At = 0; (At = Folder.find('/', At + 1)) != StringRef::npos;)
      if (!Folder.substr(At).contains("/.."))
        Below.emplace(Folder.substr(At));
  for (const std::string &Root : SearchPath) {
    Folders.insert(Root);
    for (const std::string &Name : Sought)
      Inputs.insert(absolutePath(Name, Root));
    for (StringRef Way : Below)
      for (size_t At = 0; At < Way.size();) {
        At = Way.find('/', At + 1);
        std::string Folder = Root + Way.substr(0, At).str();
        if (!Folders.contains(Folder) && !sys::fs::is_directory(Folder))
          break;
        Folders.insert(Folder);
      }
  }
  Inputs.merge(Folders);
  return Inputs;
}

Error mirror(const std::string &Root, ArrayRef<Dependency> Dependencies,
             const FileTexts &Edited, const Snapshot *Past) {
  for (const auto &[Path, Text] : Edited)
    FPIN_CHECK(writeFile(Root + Path, Text));
  for (const Dependency &File : Dependencies) {
    std::string Link = Root + File.Spelled;
    // Each directory on the way must exist, even one that ".." leaves again.
    std::string Way = Root;
    for (StringRef Step : split(sys::path::parent_path(File.Spelled), '/'))
      std::ignore = sys::fs::create_directory(Way += "/" + Step.str());
    if (sys::fs::exists(Link) || sys::fs::is_symlink_file(Link) ||
        (Past && Past->lacks(File.Spelled)))
      continue;
    std::string Target =
        Edited.contains(File.Real) ? Root + File.Real : File.Real;
    if (std::error_code Code = sys::fs::create_link(Target, Link))
      return fail("cannot link " + Link + ": " + Code.message());
  }
  return Error::success();
}

static Error linkTheRest(const std::string &Root, const std::string &Folder,
                         const Snapshot &Past) {
  std::error_code Code;
  for (sys::fs::directory_iterator It(Folder, Code, /*follow_symlinks=*/false),
       End;
       It != End; It.increment(Code)) {
    const std::string &Path = It->path();
    sys::fs::file_type Copy =
        sys::fs::get_file_type(Root + Path, /*Follow=*/false);
    if (Copy == sys::fs::file_type::directory_file) {
      FPIN_CHECK(linkTheRest(Root, Path, Past));
    } else if (Copy == sys::fs::file_type::status_error && !Past.lacks(Path)) {
      std::string Real = realPath(Path);
      bool HasCopy =
          isUnder(Real, Past.Checkout) && sys::fs::exists(Root + Real);
      if (std::error_code Failure =
              sys::fs::create_link(HasCopy ? Root + Real : Real, Root + Path))
        return fail("cannot link " + Path + ": " + Failure.message());
    }
  }
  return Error::success();
}

Error completeMirror(const std::string &Root, const Snapshot &Past) {
  // A link to such a folder would bring the file back.
  for (const std::string &File : Past.Missing)
    std::ignore =
        sys::fs::create_directories(Root + sys::path::parent_path(File));
  return linkTheRest(Root, Past.Checkout, Past);
}

/// What precedes a path in the mirror that was relative. Nobody spells one so.
static std::string startOfRelative(StringRef Root, StringRef Directory) {
  return (Root + Directory + "/././").str();
}

std::vector<std::string> intoMirror(const std::string &Root,
                                    ArrayRef<std::string> Arguments,
                                    StringRef Directory, StringRef Whole) {
  std::vector<std::string> Result;
  while (!Arguments.empty()) {
    StringRef Path = Arguments.consume_front(), Option;
    for (StringRef Known : {"-I", "-iquote", "-isystem", "-include"})
      if (Option.empty() && Path != "-include-pch" && Path.consume_front(Known))
        Option = Known;
    if (Option.empty()) {
      Result.emplace_back(Path);
      continue;
    }
    if (Path.empty() && !Arguments.empty())
      Path = Arguments.consume_front();
    // The preprocessor looks for it in ".", and spells it so.
    StringRef Lead = Option == "-include" ? "./" : "";
    std::string Copy =
        sys::path::is_absolute(Path)
            ? Root + Path.str()
            : (startOfRelative(Root, Directory) + Lead + Path).str();
    bool Mirrored = sys::fs::exists(Copy);
    if (Mirrored)
      append_values(Result, Option.str(), Copy);
    if (!Mirrored ||
        (Option != "-include" &&
         (Whole.empty() || !liesIn(realPath(Path, Directory), Whole))))
      append_values(Result, Option.str(), Path.str());
  }
  return Result;
}

std::string withAbsoluteMarkers(StringRef Preprocessed, StringRef Directory) {
  std::string Prefix, Text;
  for (char C : Directory)
    Prefix += (C == '"' || C == '\\' ? "\\" : "") + std::string(1, C);
  for (StringRef Line : split(Preprocessed, '\n')) {
    auto [Start, Path] = Line.split('"');
    bool IsRelative = Line.starts_with("# ") && !Path.empty() &&
                      Path[0] != '/' && Path[0] != '<';
    Text +=
        IsRelative ? (Start + "\"" + Prefix + "/" + Path).str() : Line.str();
    Text += '\n';
  }
  return Text;
}

std::string withoutRoot(StringRef Text, StringRef Root, StringRef Directory) {
  auto Without = [](StringRef Whole, StringRef Part) {
    return join(SmallVector<StringRef>(split(Whole, Part)), "");
  };
  return Without(Without(Text, startOfRelative(Root, Directory)), Root);
}

} // namespace fpin

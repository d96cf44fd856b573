#include "tools/project/CompilationDatabase.h"
#include "support/Encoding.h"
#include "support/Files.h"
#include "support/Process.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

static Expected<std::string> databaseText(const std::string &Path,
                                          const FileTexts &Revised) {
  if (!sys::fs::is_directory(Path) &&
      sys::path::filename(Path) != "build.ninja")
    return readFile(Path, Revised);
  std::string Folder =
      sys::fs::is_directory(Path) ? Path : sys::path::parent_path(Path).str();
  if (Folder == Path && sys::fs::exists(Folder + "/compile_commands.json"))
    return readFile(realPath("compile_commands.json", Folder), Revised);
  if (sys::fs::exists(Folder + "/build.ninja"))
    return runChecked({{"ninja", "-t", "compdb"}, Folder});
  return fail(displayPath(Path) +
              " has no compile_commands.json and no build.ninja "
              "(CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)");
}

Expected<std::vector<CompileCommand>>
readCompileCommands(StringRef Path, const FileTexts &Revised) {
  std::string Real = realPath(Path);
  FPIN_TRY(Text, databaseText(Real, Revised));
  auto Unreadable = [&](const std::string &Why) {
    return fail("cannot read the compile commands of " + displayPath(Real) +
                ": " + Why);
  };
  if (Error Wide = checkEncoding(Text))
    return Unreadable(toString(std::move(Wide)));
  std::string Problem;
  auto Database = clang::tooling::JSONCompilationDatabase::loadFromBuffer(
      Text, Problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!Database)
    return Unreadable(Problem);
  StringRef Folder = sys::fs::is_directory(Real) ? StringRef(Real)
                                                 : sys::path::parent_path(Real);
  std::vector<CompileCommand> Commands;
  for (clang::tooling::CompileCommand &Each :
       Database->getAllCompileCommands()) {
    std::string Directory = realPath(Each.Directory, Folder);
    if (!Each.CommandLine.empty())
      Commands.push_back({realPath(Each.Filename, Directory), Directory,
                          std::move(Each.CommandLine)});
  }
  return Commands;
}

std::vector<std::string> withoutFiles(const CompileCommand &Given) {
  std::vector<std::string> Kept;
  for (ArrayRef<std::string> Rest = Given.Arguments; !Rest.empty();) {
    StringRef Word = Rest.consume_front();
    if (is_contained({"-o", "-MF", "-MT", "-MQ", "-MJ", "--dependency-output",
                      "--serialize-diagnostics"},
                     Word))
      Rest = Rest.drop_front(!Rest.empty());
    else if (none_of(
                 std::array{"-o", "-M", "-Wp,-M", "-save-temps", "--save-temps",
                            "--generate-dependencies", "--coverage",
                            "-ftest-coverage", "-fdump-"},
                 [&](StringRef Start) { return Word.starts_with(Start); }) &&
             Word != "-c" && Word != "--" &&
             realPath(Word, Given.Directory) != Given.File)
      Kept.emplace_back(Word);
  }
  return Kept;
}

} // namespace fpin

#include "tools/batch/Checkouts.h"
#include "support/Encoding.h"
#include "support/Inputs.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "tools/cli/Config.h"
#include "tools/languages/triton/Recording.h"
#include "tools/project/Tree.h"
#include "verify/compile/NvccFlags.h"
#include "verify/compile/Toolchain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace fpin::batch {

std::string Checkout::fingerprint() const {
  std::vector<std::string> Files = listSources(Path);
  Options Settings;
  Settings.Paths = {Path};
  consumeError(applyConfig(Settings));
  append_values(Files, Settings.ConfigPath, Settings.Cuda.BuildDirectory,
                Settings.Triton.RecordingPath, DefaultRecordingFile.str(),
                ".clang-format");
  append_range(Files, Settings.Rules.Files);
  // An option may name a file, or a folder with a build database.
  for (StringRef Word : Words)
    Files.emplace_back(Word.contains('=') ? Word.split('=').second : Word);
  std::string Bytes =
      toBytes(ownStamp(), Path, Words, sys::Process::GetEnv("FPIN_PYTHON"),
              sys::Process::GetEnv(NvccFlagVariables[0]),
              sys::Process::GetEnv(NvccFlagVariables[1]),
              stampOf(expectedToOptional(findNvcc()).value_or("")));
  for (const std::string &File : Files)
    for (const char *Below : {"", "/compile_commands.json", "/build.ninja"})
      if (std::string Full = absolutePath(File + Below, Path);
          !File.empty() && sys::fs::is_regular_file(Full))
        Bytes +=
            digest({Full, expectedToOptional(readFile(Full)).value_or("")});
  // A build may also read ignored, generated and third parties' files.
  std::set<std::string> Stamps;
  std::error_code Code;
  for (sys::fs::recursive_directory_iterator
           It(Path, Code, /*follow_symlinks=*/false),
       End;
       It != End; It.increment(Code)) {
    const std::string &File = It->path();
    if (sys::path::filename(File).starts_with("."))
      It.no_push();
    else if (sys::fs::file_status Status;
             (isHeader(File) || isCudaSource(File) || isPython(File) ||
              is_contained(
                  {".c", ".cc", ".cpp", ".tpp", ".tcc", ".def", ".rsp"},
                  sys::path::extension(File))) &&
             !sys::fs::status(File, Status))
      Stamps.insert(
          toBytes(File, Status.getSize(),
                  Status.getLastModificationTime().time_since_epoch().count()));
  }
  return digest({Bytes, toBytes(Stamps)});
}

/// As in a shell, a comment starts with a word whose # is not quoted.
static StringRef withoutComment(StringRef Line) {
  for (size_t At = Line.find('#'); At != StringRef::npos;
       At = Line.find('#', At + 1))
    if ((At == 0 || isSpace(Line[At - 1])) &&
        splitShellWords(Line.take_front(At + 1)).back() == "#")
      return Line.take_front(At).rtrim();
  return Line;
}

/// The real path of a line's checkout, and then its options. None for a line
/// that names no checkout.
static std::vector<std::string> wordsOfLine(StringRef Line, StringRef Base) {
  StringRef Code = withoutComment(Line);
  if (Code.empty())
    return {};
  // A path that stands alone needs no quotes, whatever it holds.
  for (StringRef Whole : {Line, Line.split(" #").first.rtrim(), Code})
    if (sys::fs::is_directory(realPath(Whole, Base)))
      return {realPath(Whole, Base)};
  std::vector<std::string> Words = splitShellWords(Code);
  Words[0] = realPath(Words[0], Base);
  return Words;
}

Expected<std::vector<Checkout>> readCheckouts(const Options &Opts) {
  std::vector<Checkout> All;
  std::set<std::string> Names;
  auto Add = [&](const std::string &Path, ArrayRef<std::string> Own) {
    const auto *Flags = find(Own, "--");
    Checkout New{"", Path, Opts.Forwarded};
    New.Words.insert(New.Words.end(), Own.begin(), Flags);
    append_values(New.Words, "--root=" + Path, "--");
    append_range(New.Words, Opts.Cuda.CompilerFlags);
    New.Words.insert(New.Words.end(), Flags + (Flags != Own.end()), Own.end());
    if (any_of(All,
               [&](const Checkout &Other) { return Other.Words == New.Words; }))
      return;
    std::string Stem = New.Name = sys::path::filename(Path).ltrim("./");
    for (unsigned Count = 2; New.Name.empty() || !Names.insert(New.Name).second;
         ++Count)
      New.Name = Stem + "-" + utostr(Count);
    All.push_back(std::move(New));
  };
  for (const std::string &Given : Opts.Paths) {
    if (sys::fs::is_directory(Given)) {
      Add(realPath(Given), {});
      continue;
    }
    FPIN_TRY(Text, readTypedFile(Given));
    std::string Base =
        sys::fs::is_regular_file(Given)
            ? realPath(sys::path::parent_path(absolutePath(Given)))
            : "";
    for (StringRef Line : split(Text, '\n'))
      if (std::vector<std::string> Words = wordsOfLine(Line.trim(), Base);
          !Words.empty())
        Add(Words[0], ArrayRef(Words).drop_front());
  }
  if (All.empty())
    return fail("batch needs checkouts, or a file that lists some");
  return All;
}

} // namespace fpin::batch

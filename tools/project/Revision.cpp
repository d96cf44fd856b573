#include "tools/project/Revision.h"
#include "support/Source.h"
#include "tools/project/Git.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

bool isSourceName(StringRef Path) {
  return isCudaSource(Path) || isHeader(Path) || isPython(Path);
}

/// Whether a compiler may read it. Data files can be large.
bool mayBeSource(StringRef Path) {
  constexpr uint64_t MaxOtherBytes = 1 << 20;
  uint64_t Size = 0;
  return isSourceName(Path) || Path.ends_with("/compile_commands.json") ||
         sys::fs::file_size(Path, Size) || Size <= MaxOtherBytes;
}

Error readChanges(const std::string &Commit, Revision &Into) {
  FPIN_TRY(Fields,
           gitList(Into.Root, {"diff", "--raw", "-z", "--no-abbrev",
                               "--find-renames", "--no-ext-diff",
                               "--ignore-submodules=none", Commit, "--"}));
  for (size_t At = 0; At + 1 < Fields.size();) {
    // :OLD-MODE NEW-MODE OLD-BLOB NEW-BLOB STATUS, then one name or two.
    SmallVector<StringRef, 5> Record(split(Fields[At++], ' '));
    std::string Old = Into.Root + "/" + Fields[At++];
    char Status = Record.back()[0];
    std::string New = Status == 'R' && At < Fields.size()
                          ? Into.Root + "/" + Fields[At++]
                          : Old;
    if (Status == 'A') {
      Into.Added.insert(New);
      continue;
    }
    if (New != Old)
      Into.Renamed[New] = Old;
    if (!Record[0].starts_with(":100") || Record[1] == "120000") {
      Into.Unreadable.insert(Old);
      continue;
    }
    if (Status == 'D')
      Into.Deleted.insert(Old);
    if (!mayBeSource(New)) {
      Into.Unreadable.insert(New);
      continue;
    }
    FPIN_TRY(Text, git(Into.Root, {"cat-file", "blob", Record[2].str()}));
    Into.Then.Texts[Old] = Into.Then.Texts[New] = Text;
  }
  return Error::success();
}

/// Git does not look at a file that is marked assume-unchanged or
/// skip-worktree, as those outside a sparse checkout are. It goes by the index
/// instead.
Error readUnwatched(const std::string &Commit, Revision &Into) {
  FPIN_TRY(Entries, gitList(Into.Root, {"ls-files", "-z", "-v"}));
  for (StringRef Entry : Entries) {
    std::string Name = Entry.drop_front(2).str(), File = Into.Root + "/" + Name;
    if (!isLower(Entry[0]) && Entry[0] != 'S')
      continue;
    if (!sys::fs::exists(File)) {
      if (Into.hasChanged(File) && isSourceName(File))
        Into.Absent.insert(File);
      continue;
    }
    if (Into.hasChanged(File) || !mayBeSource(File))
      continue;
    std::optional<std::string> Then = expectedToOptional(
        git(Into.Root, {"cat-file", "blob", Commit + ":" + Name}));
    if (Then && Then != expectedToOptional(readFile(File)))
      Into.Then.Texts[File] = *Then;
  }
  return Error::success();
}

Snapshot exactTreeOf(const Revision &Past) {
  Snapshot Exact = Past.Then;
  Exact.Missing = Past.Added;
  for (const std::string &File : make_first_range(Past.Renamed)) {
    Exact.Texts.erase(File);
    Exact.Missing.insert(File);
  }
  return Exact;
}

} // namespace

Expected<Revision> Revision::read(const std::string &Name,
                                  const std::string &Path) {
  std::string Folder =
      sys::fs::is_directory(Path) ? Path : sys::path::parent_path(Path).str();
  std::optional<std::string> Top =
      expectedToOptional(git(Folder, {"rev-parse", "--show-toplevel"}));
  if (!Top)
    return fail("a revision needs git and a checkout, and " +
                displayPath(Path) + " is in none");
  Revision Result{realPath(StringRef(*Top).rtrim('\n'))};
  std::optional<std::string> Commit = expectedToOptional(
      git(Result.Root, {"rev-parse", "--verify", "--quiet", "--end-of-options",
                        Name + "^{commit}"}));
  if (!Commit)
    return fail("git knows no revision '" + Name + "'");
  for (auto Read : {readChanges, readUnwatched})
    FPIN_CHECK(Read(StringRef(*Commit).trim().str(), Result));
  Result.Then.Checkout = Result.Root;
  Result.Then.Missing = Result.Added;
  FPIN_TRY(Untracked, gitList(Result.Root, {"ls-files", "-z", "--others",
                                            "--exclude-standard"}));
  for (const std::string &File : Untracked)
    if (!Result.Deleted.erase(Result.Root + "/" + File))
      Result.Added.insert(Result.Root + "/" + File);
  FPIN_TRY(Tracked, gitList(Result.Root, {"ls-files", "-z", "--cached",
                                          "--recurse-submodules"}));
  for (const std::string &File : Tracked)
    if (std::string Full = Result.Root + "/" + File;
        isHeader(File) || isCudaSource(File))
      Result.Then.Headers.push_back({Full, Full});
  Result.Exact = exactTreeOf(Result);
  return Result;
}

std::set<std::string> Revision::touched() const {
  std::set<std::string> Files = Added;
  Files.insert(Unreadable.begin(), Unreadable.end());
  for (const std::string &File : make_first_range(Then.Texts))
    Files.insert(File);
  return Files;
}

bool Revision::hasChangedIn(const std::string &Place) const {
  auto IsInside = [&](const std::string &File) {
    return isUnder(File, Place) && isSourceName(File);
  };
  return hasChanged(Place) || any_of(make_first_range(Then.Texts), IsInside) ||
         any_of(Added, IsInside);
}

std::set<std::string> Revision::reachedModules() const {
  std::vector<std::string> Work;
  copy_if(make_first_range(Then.Texts), std::back_inserter(Work), isPython);
  std::set<std::string> Reached(Work.begin(), Work.end());
  FileTexts Others;
  for (const std::string &File : Work.empty() ? Work : listSources(Root))
    if (isPython(File) && !Reached.contains(File))
      Others[File] = expectedToOptional(readFile(File)).value_or("");
  while (!Work.empty()) {
    std::string File = std::move(Work.back());
    Work.pop_back();
    StringRef Folder = sys::path::parent_path(File),
              Name = sys::path::stem(File);
    bool IsPackage = Name == "__init__";
    for (const auto &[Other, Text] : Others)
      if (!Reached.contains(Other) &&
          ((IsPackage && isUnder(Other, Folder)) ||
           hasWord(Text, IsPackage ? sys::path::filename(Folder) : Name))) {
        Reached.insert(Other);
        Work.push_back(Other);
      }
  }
  return Reached;
}

} // namespace fpin

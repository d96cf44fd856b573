#include "tools/project/Baseline.h"
#include "support/Inputs.h"
#include "support/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

constexpr int64_t BaselineVersion = 1;

BaselineEntry BaselineEntry::ofSite(std::string File, std::string Rule,
                                    StringRef Expression, StringRef Line) {
  constexpr size_t ContextDigits = 8;
  return {std::move(File), std::move(Rule), asUtf8(withoutSpaces(Expression)),
          "", digest({withoutSpaces(Line)}).substr(0, ContextDigits)};
}

BaselineEntry BaselineEntry::ofKernel(std::string File, std::string Rule,
                                      StringRef Kernel) {
  return {std::move(File), std::move(Rule), "", asUtf8(Kernel)};
}

Expected<Baseline> Baseline::read(const std::string &Path) {
  FPIN_TRY(Text, readFile(Path));
  std::string Name = displayPath(Path);
  StringRef Data = Text;
  Data.consume_front(ByteOrderMark);
  Expected<json::Value> Parsed = json::parse(Data);
  if (!Parsed)
    return fail(Name + " is no baseline: " + toString(Parsed.takeError()));
  const json::Object &Fields = fieldsIn(*Parsed);
  std::optional<int64_t> Version = Fields.getInteger("version");
  if (Version && Version != BaselineVersion)
    return fail(Name + " has version " + Twine(*Version) +
                ", and this fpin reads " + Twine(BaselineVersion));
  if (!Version || !Fields.getArray("entries"))
    return fail(Name + " is no baseline: it needs `version` and `entries`");
  Baseline Result;
  for (const json::Value &Item : itemsAt(Fields, "entries")) {
    const json::Object &Entry = fieldsIn(Item);
    if (!Entry.getString("file") || !Entry.getString("rule"))
      return fail(Name + ": entry " + Twine(Result.Entries.size() + 1) +
                  " needs `file` and `rule`");
    Result.Entries.push_back(
        {realPath(textAt(Entry, "file"), sys::path::parent_path(Path)),
         textAt(Entry, "rule"), withoutSpaces(textAt(Entry, "expression")),
         textAt(Entry, "kernel"), textAt(Entry, "context")});
  }
  return Result;
}

std::vector<bool> Baseline::covers(ArrayRef<BaselineEntry> Found) const {
  std::vector<bool> Covered(Found.size());
  std::vector<BaselineEntry> Left = Entries;
  // By the line's text too; then without it; then in a file that was renamed.
  for (unsigned Looseness = 0; Looseness < 3; ++Looseness) {
    auto Loosened = [&](BaselineEntry Entry) {
      if (Looseness > 0)
        Entry.Context.clear();
      if (Looseness > 1)
        Entry.File.clear();
      return Entry;
    };
    std::multiset<BaselineEntry> Spare;
    for (const BaselineEntry &Entry : Left)
      if (Looseness < 2 || !sys::fs::exists(Entry.File))
        Spare.insert(Loosened(Entry));
    for (auto [Index, Entry] : enumerate(Found))
      if (!Covered[Index])
        Covered[Index] = !Spare.extract(Loosened(Entry)).empty();
    Left.assign(Spare.begin(), Spare.end());
  }
  return Covered;
}

Expected<size_t> writeBaseline(const std::string &Path,
                               std::multiset<BaselineEntry> Found,
                               const Coverage &Checked) {
  FPIN_TRY(Old, sys::fs::exists(Path) ? Baseline::read(Path) : Baseline());
  std::multiset<BaselineEntry> All = Found;
  for (const BaselineEntry &Entry : Old.Entries)
    // That of a file which is gone may cover it under its new name.
    if (Found.extract(Entry).empty() &&
        !(Checked.Rules.contains(Entry.Rule) &&
          (Checked.Files.contains(Entry.File) ||
           (Checked.IsWhole && !sys::fs::exists(Entry.File)))))
      All.insert(Entry);

  // One entry on each line, so that the file merges and reviews well.
  std::vector<std::string> Lines;
  for (const BaselineEntry &Entry : All) {
    std::string &Line = Lines.emplace_back();
    raw_string_ostream Stream(Line);
    json::OStream Out(Stream);
    Out.object([&] {
      for (const auto &[Key, Text] :
           {std::pair{"file",
                      relativePath(Entry.File, sys::path::parent_path(Path))},
            {"rule", Entry.Rule},
            {"expression", Entry.Expression},
            {"kernel", Entry.Kernel},
            {"context", Entry.Context}})
        if (!Text.empty())
          Out.attribute(Key, jsonText(Text));
    });
  }
  FPIN_CHECK(replaceFile(Path, "{\"version\": " + itostr(BaselineVersion) +
                                   ", \"entries\": [\n" + join(Lines, ",\n") +
                                   (Lines.empty() ? "]}\n" : "\n]}\n")));
  return All.size();
}

} // namespace fpin

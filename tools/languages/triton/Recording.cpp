#include "tools/languages/triton/Recording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr int RecordingVersion = 1;

std::vector<uint64_t> numbersAt(const json::Object &Fields, StringRef Key) {
  std::vector<uint64_t> Numbers;
  for (const json::Value &Item : itemsAt(Fields, Key))
    Numbers.push_back(Item.getAsUINT64().value_or(0));
  return Numbers;
}

} // namespace

Expected<bundle::Launch> launchIn(const json::Object &Fields) {
  bundle::Launch Launch{numbersAt(Fields, "grid"),
                        {},
                        numbersAt(Fields, "values"),
                        numbersAt(Fields, "targets")};
  for (const json::Value &Item : itemsAt(Fields, "buffers")) {
    const json::Object &Buffer = fieldsIn(Item);
    std::string File = textAt(Buffer, "file");
    std::optional<bundle::Blob> Bytes =
        File.empty() ? bundle::Blob(fromHex(textAt(Buffer, "integers")))
                     : bundle::Blob::ofFile(File);
    if (!Bytes)
      return fail("cannot read a recorded launch");
    Launch.Buffers.push_back(
        {.Name = textAt(Buffer, "name"),
         .Type = textAt(Buffer, "type"),
         .Bytes = *Bytes,
         .Size = static_cast<uint64_t>(Buffer.getInteger("size").value_or(0))});
  }
  return Launch;
}

std::optional<Specialisation> specialisationIn(const json::Object &Entry,
                                               StringRef Folder) {
  const json::Object *Arguments = Entry.getObject("arguments"),
                     *Options = Entry.getObject("options");
  if (!Arguments || !Options || !Entry.getString("file") ||
      !Entry.getString("kernel"))
    return std::nullopt;
  Specialisation Found{
      realPath(textAt(Entry, "file"), Folder), textAt(Entry, "kernel"),
      json::Object{{"arguments", json::Object(*Arguments)},
                   {"options", json::Object(*Options)}},
      Specialisation::Recorded, Entry.getBoolean("optional") == true};
  if (const json::Object *Outline = Entry.getObject("outline"))
    Found.Outlines.push_back(*Outline);
  return Found;
}

Expected<std::vector<Specialisation>> readRecording(const std::string &Path) {
  std::vector<Specialisation> All;
  if (!sys::fs::exists(Path))
    return All;
  FPIN_TRY(Text, readFile(Path));
  auto Refuse = [&](const Twine &Why) {
    return fail("cannot read the recording " + displayPath(Path) + ": " + Why);
  };
  StringRef Json = Text;
  Json.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Parsed = json::parse(Json);
  if (!Parsed)
    return Refuse(toString(Parsed.takeError()));
  std::optional<int64_t> Version =
      fieldsIn(*Parsed).getInteger("fpin_recording");
  if (Version != RecordingVersion)
    return Refuse(Version ? "its format is newer than this fpin's"
                          : "it is not one of fpin's");
  for (const json::Value &Item :
       itemsAt(fieldsIn(*Parsed), "specialisations")) {
    std::optional<Specialisation> Found =
        specialisationIn(fieldsIn(Item), sys::path::parent_path(Path));
    if (!Found)
      return Refuse("entry " + Twine(All.size() + 1) +
                    " lacks its file, kernel, arguments or options");
    All.push_back(std::move(*Found));
  }
  return All;
}

Error writeRecording(const std::string &Path, ArrayRef<Specialisation> All) {
  // One sorted line for each, so that it merges well under version control.
  std::set<std::string> Lines;
  for (const Specialisation &Each : All) {
    json::Object Rest = Each.Settings;
    if (Each.Optional)
      Rest["optional"] = true;
    Lines.insert(formatv(R"({{"file":{0},"kernel":{1},)",
                         json::Value(relativePath(
                             Each.File, sys::path::parent_path(Path))),
                         json::Value(Each.Kernel))
                     .str() +
                 formatv("{0}", json::Value(std::move(Rest))).str().substr(1));
  }
  return replaceFile(
      Path, "{\"fpin_recording\": " + std::to_string(RecordingVersion) +
                ", \"specialisations\": [\n" + join(Lines, ",\n") + "\n]}\n");
}

void mergeRecordings(std::vector<Specialisation> New,
                     std::vector<Specialisation> &Into) {
  for (Specialisation &Each : New) {
    auto It = find_if(Into, [&](const Specialisation &Known) {
      return Known.Kernel == Each.Kernel && Known.File == Each.File &&
             Known.Settings == Each.Settings;
    });
    if (It == Into.end()) {
      Into.push_back(std::move(Each));
      continue;
    }
    It->Optional &= Each.Optional;
    It->WasLaunched |= Each.WasLaunched;
    for (json::Object &Outline : Each.Outlines)
      if (!is_contained(It->Outlines, Outline))
        It->Outlines.push_back(std::move(Outline));
    std::ranges::move(Each.Launches, std::back_inserter(It->Launches));
  }
}

Expected<std::vector<Specialisation>>
readTritonLog(const std::string &Path, std::set<std::string> &Opened,
              ProblemLog &Log) {
  std::vector<Specialisation> All;
  std::string Lines = expectedToOptional(readFile(Path)).value_or("");
  for (StringRef Line : split(Lines, '\n')) {
    json::Value Parsed =
        expectedToOptional(json::parse(Line)).value_or(nullptr);
    const json::Object &Entry = fieldsIn(Parsed);
    for (const std::string &File : textsAt(Entry, "opened"))
      Opened.insert(File);
    std::optional<Specialisation> Found = specialisationIn(Entry, "");
    if (std::optional<StringRef> Problem = Entry.getString("problem"))
      std::invoke(Found ? &ProblemLog::warn : &ProblemLog::notCovered, Log,
                  textAt(Entry, "file"),
                  textAt(Entry, "kernel") + ": " + *Problem);
    if (!Found)
      continue;
    if (const json::Object *Fields = Entry.getObject("launch")) {
      FPIN_TRY(Launch, launchIn(*Fields));
      Found->Launches.push_back(std::move(Launch));
    }
    Found->WasLaunched = true;
    std::vector<Specialisation> One;
    One.push_back(std::move(*Found));
    mergeRecordings(std::move(One), All);
  }
  return All;
}

} // namespace fpin

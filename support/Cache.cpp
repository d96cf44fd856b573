#include "support/Cache.h"
#include "support/Serial.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace zstd = llvm::compression::zstd;

namespace fpin {

Cache::Cache(std::string Chosen) : Directory(std::move(Chosen)) {
  if (!Directory.empty() && !sys::fs::create_directories(Directory) &&
      sys::fs::is_directory(Directory) && sys::fs::can_write(Directory))
    return;
  Directory.clear();
  if (std::optional<ScratchDirectory> Made =
          expectedToOptional(ScratchDirectory::create()))
    Temporary.emplace(std::move(*Made));
}

Cache Cache::fromEnvironment() {
  if (const char *Chosen = std::getenv("FPIN_CACHE_DIR"))
    return Cache(*Chosen ? absolutePath(Chosen) : "");
  SmallString<128> Path;
  if (sys::path::cache_directory(Path))
    sys::path::append(Path, "fpin");
  return Cache(Path.str().str());
}

std::string Cache::entryPath(StringRef Key) const {
  const std::string &Folder = Temporary ? Temporary->path() : Directory;
  // llvm::pruneCache deletes only files with this prefix.
  return Folder.empty() ? "" : Folder + "/llvmcache-v2-" + Key.str();
}

// An entry is a checksum, a line break, the value's size if it is compressed,
// a line break, and the value.
std::optional<std::string> Cache::get(StringRef Key) const {
  std::string Entry = expectedToOptional(readFile(entryPath(Key))).value_or("");
  auto [Checksum, Rest] = StringRef(Entry).split('\n');
  if (Checksum != digest({Key, Rest}))
    return std::nullopt;
  auto [Number, Stored] = Rest.split('\n');
  size_t Size = 0;
  if (Number.getAsInteger(10, Size))
    return Stored.str();
  std::string Value(Size, '\0');
  if (!zstd::isAvailable() ||
      errorToBool(zstd::decompress(arrayRefFromStringRef(Stored),
                                   reinterpret_cast<uint8_t *>(Value.data()),
                                   Size)))
    return std::nullopt;
  return Value;
}

void Cache::put(StringRef Key, StringRef Value) const {
  SmallVector<uint8_t> Packed;
  if (zstd::isAvailable())
    zstd::compress(arrayRefFromStringRef(Value), Packed,
                   zstd::BestSpeedCompression);
  std::string Rest =
      Packed.empty() ? "\n" + Value.str()
                     : utostr(Value.size()) + "\n" + toStringRef(Packed).str();
  // A reader that meets half an entry sees a wrong checksum.
  if (std::string Path = entryPath(Key); !Path.empty())
    if (errorToBool(writeFile(Path, digest({Key, Rest}) + "\n" + Rest)))
      std::ignore = sys::fs::remove(Path);
}

Expected<std::string>
Cache::getOrCompute(StringRef Key,
                    function_ref<Expected<std::string>()> Compute) const {
  auto Claim = claim(Key);
  if (std::optional<std::string> Known = get(Key))
    return std::move(*Known);
  FPIN_TRY(Value, Compute());
  put(Key, Value);
  return std::move(Value);
}

std::unique_lock<std::mutex> Cache::claim(StringRef Key) const {
  std::unique_lock Guard(Lock);
  std::mutex &Own = Claims[Key.str()];
  Guard.unlock();
  return std::unique_lock(Own);
}

void Cache::remember(StringRef Key, StringRef Value,
                     const std::set<std::string> &Paths, int64_t Start) const {
  for (const std::string &Path : Paths)
    watch(Path);
  if (std::optional<std::vector<InputState>> Inputs =
          describeInputs(Paths, Start)) {
    put(Key, toBytes(*Inputs).append(Value));
    std::scoped_lock Guard(Lock);
    Remembered.emplace(Key);
  }
}

std::optional<std::string> Cache::recall(StringRef Key) const {
  if (std::scoped_lock Guard(Lock);
      !RecallsEarlierRuns && !Remembered.contains(Key.str()))
    return std::nullopt;
  std::optional<std::string> Entry = get(Key);
  if (!Entry)
    return std::nullopt;
  StringRef Rest = *Entry;
  auto Inputs = serial::next<std::vector<InputState>>(Rest);
  if (!areUnchanged(Inputs))
    return std::nullopt;
  for (const InputState &Each : Inputs)
    watch(Each.Path);
  return Rest.str();
}

void Cache::watch(const std::string &Path) const {
  std::scoped_lock Guard(Lock);
  Watched.insert(Path);
}

std::set<std::string> Cache::watched() const {
  std::scoped_lock Guard(Lock);
  return Watched;
}

std::string Cache::pathFor(const Twine &Name) const {
  SmallString<128> Folder(Directory);
  if (Folder.empty())
    sys::path::system_temp_directory(/*erasedOnReboot=*/true, Folder);
  return (Folder + (Directory.empty() ? "/fpin-" : "/llvmcache-") + Name).str();
}

void Cache::prune() const {
  CachePruningPolicy Policy;
  Policy.MaxSizeBytes = 4ULL << 30;
  if (!Directory.empty())
    pruneCache(Directory, Policy);
}

} // namespace fpin

#include "support/Cache.h"
#include "support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

std::string digest(ArrayRef<StringRef> Parts) {
  BLAKE3 Hasher;
  for (StringRef Part : Parts) {
    Hasher.update(utostr(Part.size()) + ":");
    Hasher.update(Part);
  }
  return toHex(Hasher.final<20>(), /*LowerCase=*/true);
}

Cache Cache::fromEnvironment() {
  if (const char *Chosen = std::getenv("FPIN_CACHE_DIR"))
    return Cache(*Chosen ? absolutePath(Chosen) : "");
  SmallString<128> Path;
  if (sys::path::cache_directory(Path))
    sys::path::append(Path, "fpin");
  return Cache(Path.str().str());
}

Expected<std::string>
Cache::getOrCompute(StringRef Key,
                    function_ref<Expected<std::string>()> Compute) const {
  if (Directory.empty())
    return Compute();
  // llvm::pruneCache deletes only files with this prefix.
  std::string Path = Directory + "/llvmcache-v1-" + Key.str();
  if (std::optional<std::string> Entry = expectedToOptional(readFile(Path))) {
    auto [Checksum, Value] = StringRef(*Entry).split('\n');
    if (Checksum == digest({Key, Value}))
      return Value.str();
  }
  FPIN_TRY(Value, Compute());
  // A reader that meets half an entry sees a wrong checksum.
  consumeError(writeFile(Path, digest({Key, Value}) + "\n" + Value));
  return std::move(Value);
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

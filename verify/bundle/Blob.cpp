#include "verify/bundle/Blob.h"
#include <array>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fpin::bundle {

Blob::Blob(std::string Bytes) {
  auto Kept = std::make_shared<const std::string>(std::move(Bytes));
  View = *Kept;
  Owner = std::move(Kept);
}

std::optional<Blob> Blob::ofFile(const std::string &Path) {
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return std::nullopt;
  struct stat Status{};
  size_t Size = fstat(File, &Status) ? 0 : Status.st_size;
  void *Start = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File, 0);
  // A pipe cannot be mapped.
  std::string Read;
  std::array<char, 1 << 16> Part{};
  ssize_t Count = 0;
  while (Start == MAP_FAILED &&
         (Count = read(File, Part.data(), Part.size())) > 0)
    Read.append(Part.data(), Count);
  close(File);
  if (Start == MAP_FAILED)
    return Count ? std::nullopt : std::optional<Blob>(std::move(Read));
  return Blob(
      std::shared_ptr<void>(Start, [Size](void *At) { munmap(At, Size); }),
      {static_cast<const char *>(Start), Size});
}

} // namespace fpin::bundle

#include "support/Encoding.h"
#include "support/Files.h"
#include "support/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <set>

using namespace llvm;

namespace fpin {

constexpr size_t TellingBytes = 4;

/// With no byte order mark, two ASCII characters still have a zero byte each.
static bool startsWithWideAscii(StringRef Text) {
  return Text.size() >= TellingBytes && !Text[0] != !Text[1] &&
         !Text[0] == !Text[2] && !Text[1] == !Text[3];
}

Error checkEncoding(StringRef Text) {
  return hasUTF16ByteOrderMark(ArrayRef(Text.data(), Text.size())) ||
                 startsWithWideAscii(Text)
             ? fail("it is encoded as UTF-16; save it as UTF-8")
             : Error::success();
}

Error checkFileEncoding(const std::string &Path) {
  if (!sys::fs::is_regular_file(Path))
    return Error::success();
  auto Start = MemoryBuffer::getFileSlice(Path, TellingBytes, /*Offset=*/0);
  return Start ? checkEncoding((*Start)->getBuffer()) : Error::success();
}

Error blameEncoding(StringRef Diagnostics, StringRef Directory) {
  std::set<std::string> Seen;
  for (StringRef Line : split(Diagnostics, '\n'))
    if (std::string Path = absolutePath(Line.split(':').first, Directory);
        Line.contains("error") && Seen.insert(Path).second)
      if (Error Wide = checkFileEncoding(Path))
        return fail(displayPath(Path) + ": " + toString(std::move(Wide)));
  return fail(Diagnostics);
}

Expected<std::string> readTypedFile(const std::string &Path) {
  FPIN_TRY(Bytes, readFile(Path));
  if (Error Wide = checkEncoding(Bytes))
    return fail(displayPath(Path) + ": " + toString(std::move(Wide)));
  StringRef Text = Bytes;
  Text.consume_front(ByteOrderMark);
  return Text.str();
}

} // namespace fpin

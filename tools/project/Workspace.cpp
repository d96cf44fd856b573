#include "tools/project/Workspace.h"
#include "llvm/ADT/STLExtras.h"
#include <fnmatch.h>

using namespace llvm;

namespace fpin {

/// Whether the pattern matches the path, or a folder of it. `**` stands for any
/// number of folders.
static bool matchesFrom(StringRef Pattern, StringRef Path) {
  if (Pattern.empty() || Path.empty())
    return Pattern.empty();
  auto [Wanted, RestOfPattern] = Pattern.split('/');
  auto [Name, RestOfPath] = Path.split('/');
  if (Wanted == "**")
    return matchesFrom(RestOfPattern, Path) || matchesFrom(Pattern, RestOfPath);
  return !fnmatch(Wanted.str().c_str(), Name.str().c_str(), 0) &&
         matchesFrom(RestOfPattern, RestOfPath);
}

static bool isExcluded(const TreeOptions &Opts, StringRef File) {
  if (Opts.Excluded.empty() || !isUnder(File, Opts.Home))
    return false;
  std::string Path = relativePath(File, Opts.Home);
  return any_of(Opts.Excluded, [&](StringRef Given) {
    Given = Given.rtrim('/');
    bool IsAnchored = !Given.consume_front("**/") && Given.contains('/');
    Given.consume_front("./");
    return matchesFrom((IsAnchored ? "" : "**/") + Given.ltrim('/').str(),
                       Path);
  });
}

bool Workspace::isOffLimits(const std::string &File) const {
  return isExcluded(Bounds, File) ||
         (!Bounds.Root.empty() && !isUnder(File, Bounds.Root));
}

Expected<std::string> Workspace::resolve(const std::string &Given) const {
  std::string Path = realPath(Given);
  if (!Bounds.Root.empty() && !liesIn(Path, Bounds.Root))
    return fail(Given + " is outside the root, " + Bounds.Root);
  return Path;
}

} // namespace fpin

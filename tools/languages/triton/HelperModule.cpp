#include "tools/languages/triton/HelperModule.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin {

/// The outermost package that holds \p File; empty if none does.
static StringRef topPackageOf(StringRef File) {
  auto HasInit = [](StringRef Folder) {
    return sys::fs::exists(Folder + "/__init__.py");
  };
  StringRef Top;
  // A folder inside a package needs no __init__.py of its own.
  for (StringRef Up = sys::path::parent_path(File);
       all_of(sys::path::filename(Up), isNameCharacter) && !Up.empty() &&
       (HasInit(Up) || HasInit(sys::path::parent_path(Up)));
       Up = sys::path::parent_path(Up))
    Top = Up;
  return Top;
}

/// The file that \p Text, in \p Folder, imports as `fpin`; empty if none is
/// found.
static std::string moduleImportedBy(StringRef Text, StringRef Folder) {
  static const Regex Import("^ *(from \\.?([A-Za-z0-9_.]*) )?import "
                            "([A-Za-z0-9_]+) as fpin([^A-Za-z0-9_]|$)",
                            Regex::Newline);
  SmallVector<StringRef> Parts;
  if (!Import.match(Text, &Parts))
    return "";
  std::string Package = Parts[2].str();
  replace(Package, '.', '/');
  for (StringRef Up = Folder; !Up.empty(); Up = sys::path::parent_path(Up))
    if (std::string Path = (Up + "/" + Package + "/" + Parts[3] + ".py").str();
        sys::fs::exists(Path))
      return realPath(Path);
  return "";
}

static std::string importOf(StringRef Module, StringRef Folder,
                            StringRef Text) {
  std::string Import =
      ("import " + sys::path::stem(Module) + " as fpin\n").str();
  StringRef Top = topPackageOf(Module);
  // A file that imports from its own package by name needs no other way.
  bool NamesPackage =
      !Top.empty() &&
      Text.contains(("\nfrom " + sys::path::filename(Top) + ".").str());
  // A file with a relative import cannot be a script.
  if (sys::path::parent_path(Module) == Folder && !NamesPackage)
    return Text.contains("\nfrom .") ? "from . " + Import
                                     : "try:\n    from . " + Import +
                                           "except ImportError:\n    " + Import;
  if (Top.empty())
    return Import;
  std::string Package =
      relativePath(sys::path::parent_path(Module), sys::path::parent_path(Top));
  replace(Package, '/', '.');
  return "from " + Package + " " + Import;
}

Expected<std::optional<HelperFile>> placeHelperModule(const HelperOptions &Opts,
                                                      const std::string &File,
                                                      StringRef Text) {
  StringRef Folder = sys::path::parent_path(File);
  // A second import under that name would hide the first.
  if (std::string Known = moduleImportedBy(Text, Folder); !Known.empty())
    return placeHelperFile({.MayMakeFiles = Opts.MayMakeFiles}, Known);
  FPIN_TRY(Module,
           placeHelperFile(Opts, realPath(DefaultHelperModule, Folder)));
  if (Module)
    Module->Import = importOf(Module->Path, Folder, Text);
  return std::move(Module);
}

StringRef adviceOn(const HelperFile &Module) {
  StringRef Text = Module.Existing;
  if (!Text.contains("# fpin: SUM_V1") || Text.contains("# fpin: REORDER_V1"))
    return "";
  return "its sum_of_products can pair the wrong elements when it is given no "
         "axis; replace its section SUM_V1 with REORDER_V1 and SUM_V1 from "
         "fpin's rewriters/runtime/helpers.py";
}

} // namespace fpin

#include "tools/report/ExportedFixes.h"
#include "support/Diff.h"
#include "clang/Tooling/ReplacementsYaml.h"
#include "llvm/Support/JSON.h"

namespace fpin {

llvm::Expected<std::string> exportFixes(llvm::ArrayRef<FileChange> Changes) {
  clang::tooling::TranslationUnitReplacements All;
  for (const FileChange &Change : Changes) {
    if (All.MainSourceFile.empty())
      All.MainSourceFile = Change.Path;
    for (const Hunk &Each : hunksOf(Change.Before.value_or(""), Change.After)) {
      if (!llvm::json::isUTF8(Each.New))
        return fail("an edit of " + displayPath(Change.Path) +
                    " moves text that is not UTF-8, which YAML cannot hold; "
                    "`fpin fix --diff` gives it as a patch");
      All.Replacements.emplace_back(Change.Path, Each.Old.Begin,
                                    Each.Old.End - Each.Old.Begin, Each.New);
    }
  }
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  llvm::yaml::Output Out(Stream);
  Out << All;
  return Text;
}

} // namespace fpin

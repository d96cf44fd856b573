// Reads a project's compile commands.
#ifndef FPIN_TOOLS_PROJECT_COMPILATIONDATABASE_H
#define FPIN_TOOLS_PROJECT_COMPILATIONDATABASE_H

#include "support/Files.h"
#include <string>
#include <vector>

namespace fpin {

struct CompileCommand {
  /// `File` is a real path.
  std::string File, Directory;
  std::vector<std::string> Arguments;
};

/// \p Path is a compile_commands.json, or a folder that has one or a
/// build.ninja, such as the one that a PyTorch extension's build leaves. \p
/// Revised stands in for files on disk.
llvm::Expected<std::vector<CompileCommand>>
readCompileCommands(llvm::StringRef Path, const FileTexts &Revised = {});

/// The compiler and its flags: without the source, `-c`, and all that would
/// write a file.
std::vector<std::string> withoutFiles(const CompileCommand &Given);

} // namespace fpin

#endif

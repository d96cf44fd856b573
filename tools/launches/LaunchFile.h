// Reads launch files. docs/launches.md gives the format.
#ifndef FPIN_TOOLS_LAUNCHES_LAUNCHFILE_H
#define FPIN_TOOLS_LAUNCHES_LAUNCHFILE_H

#include "support/Yaml.h"
#include "verify/bundle/Bundle.h"

namespace fpin {

constexpr unsigned LaunchFileVersion = 1;

class LaunchFile {
public:
  static llvm::Expected<LaunchFile> read(const std::string &Path);

  llvm::ArrayRef<YamlNode> entries() const { return Entries; }
  /// An entry may name a kernel by its symbol, or by its name with or without
  /// its scope and template arguments.
  std::vector<const YamlNode *> entriesFor(llvm::StringRef Symbol) const;

private:
  std::vector<YamlNode> Entries;
};

/// The launch that \p Entry describes, with its random numbers drawn.
llvm::Expected<bundle::Launch> declaredLaunch(const YamlNode &Entry,
                                              const bundle::Job &J);

/// The bits of \p Value in a field's type.
uint64_t bitsOf(double Value, llvm::StringRef Type);
inline bool isFloatType(llvm::StringRef Type) {
  return Type.starts_with("f") || Type == "bf16";
}

} // namespace fpin

#endif

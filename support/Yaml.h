// Reads a YAML file into a tree whose errors name their line.
#ifndef FPIN_SUPPORT_YAML_H
#define FPIN_SUPPORT_YAML_H

#include "support/Error.h"
#include "llvm/ADT/ArrayRef.h"
#include <string>
#include <vector>

namespace fpin {

struct YamlNode {
  enum KindType : uint8_t { Null, Scalar, List, Map };
  KindType Kind = Null;
  /// FILE:LINE.
  std::string Where;
  std::string Text = {};
  /// Of a list; or the values of a map, each with its `Key`.
  std::vector<YamlNode> Items = {};
  std::string Key = {};

  /// Null if the map lacks the key.
  const YamlNode *find(llvm::StringRef Name) const;
  llvm::Expected<const YamlNode &> need(llvm::StringRef Name,
                                        KindType Wanted) const;
  /// Fails unless this is a map that has none but these keys.
  llvm::Error allowOnly(llvm::ArrayRef<llvm::StringRef> Names) const;
  llvm::Error expect(KindType Wanted) const;
  /// A list's items, or else this node alone.
  llvm::ArrayRef<YamlNode> asList() const {
    return Kind == List ? llvm::ArrayRef(Items) : llvm::ArrayRef(*this);
  }
  llvm::Error complain(const llvm::Twine &Problem) const {
    return fail(Where + ": " + Problem);
  }
};

/// The file must be a map whose `version` is \p Version. With \p
/// MayLackVersion, a file without one is of version 1, and may be empty.
llvm::Expected<YamlNode> readYaml(const std::string &Path, unsigned Version,
                                  bool MayLackVersion = false);

} // namespace fpin

#endif

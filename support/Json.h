// Reads the fields of JSON that may lack them, and writes text as JSON takes
// it.
#ifndef FPIN_SUPPORT_JSON_H
#define FPIN_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace fpin {

/// The string at \p Key; empty if there is none.
std::string textAt(const llvm::json::Object &Fields, llvm::StringRef Key);
/// The items at \p Key; none if there is no array.
llvm::ArrayRef<llvm::json::Value> itemsAt(const llvm::json::Object &Fields,
                                          llvm::StringRef Key);
std::vector<std::string> textsAt(const llvm::json::Object &Fields,
                                 llvm::StringRef Key);
/// An empty object if there is none at \p Key.
const llvm::json::Object &objectAt(const llvm::json::Object &Fields,
                                   llvm::StringRef Key);
/// An empty object if \p Item is none.
const llvm::json::Object &fieldsIn(const llvm::json::Value &Item);

/// Source files need not be UTF-8, but JSON must.
inline std::string asUtf8(llvm::StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

/// An empty text is null.
inline llvm::json::Value jsonText(llvm::StringRef Text) {
  if (Text.empty())
    return nullptr;
  return asUtf8(Text);
}

} // namespace fpin

#endif

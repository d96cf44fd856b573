// What every JSON document of fpin's has in common.
#ifndef FPIN_TOOLS_REPORT_JSON_H
#define FPIN_TOOLS_REPORT_JSON_H

#include "tools/cli/Options.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace fpin {

/// Fields may be added within a version, but never changed or removed.
constexpr int JsonSchemaVersion = 1;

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

inline void printDocument(Options::CommandType Command,
                          llvm::json::Object Fields, llvm::raw_ostream &Out) {
  Fields["schema_version"] = JsonSchemaVersion;
  Fields["fpin_version"] = FPIN_VERSION;
  Fields["command"] = nameOf(Command);
  Out << llvm::formatv("{0:2}\n", llvm::json::Value(std::move(Fields)));
}

} // namespace fpin

#endif

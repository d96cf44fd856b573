// What every JSON document of fpin's has in common.
#ifndef FPIN_TOOLS_REPORT_DOCUMENT_H
#define FPIN_TOOLS_REPORT_DOCUMENT_H

#include "support/Json.h"
#include "tools/report/Command.h"
#include "llvm/Support/FormatVariadic.h"

namespace fpin {

/// Fields may be added within a version, but never changed or removed.
constexpr int JsonSchemaVersion = 1;

inline void printDocument(CommandKind Command, llvm::json::Object Fields,
                          llvm::raw_ostream &Out) {
  Fields["schema_version"] = JsonSchemaVersion;
  Fields["fpin_version"] = FPIN_VERSION;
  Fields["command"] = nameOf(Command);
  Out << llvm::formatv("{0:2}\n", llvm::json::Value(std::move(Fields)));
}

} // namespace fpin

#endif

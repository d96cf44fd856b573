// The specialisations that a user's command launches: taking them down, and the
// file that keeps them. docs/triton.md gives the format.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_RECORDING_H
#define FPIN_TOOLS_LANGUAGES_TRITON_RECORDING_H

#include "support/Problems.h"
#include "verify/compile/TritonBuild.h"

namespace fpin {

constexpr llvm::StringLiteral DefaultRecordingFile = "fpin-recording.json";

/// One entry of a recording, whose file is relative to \p Folder. Nothing if it
/// lacks a field.
std::optional<Specialisation> specialisationIn(const llvm::json::Object &Entry,
                                               llvm::StringRef Folder);

/// A "launch" or an "outline" of fpin_capture.py's.
llvm::Expected<bundle::Launch> launchIn(const llvm::json::Object &Fields);

/// Nothing if there is no such file.
llvm::Expected<std::vector<Specialisation>>
readRecording(const std::string &Path);
llvm::Error writeRecording(const std::string &Path,
                           llvm::ArrayRef<Specialisation> All);

/// What the recorder in the program of --run wrote; nothing if it wrote no
/// file. \p Opened gets the files that the program read before a launch.
llvm::Expected<std::vector<Specialisation>>
readTritonLog(const std::string &Path, std::set<std::string> &Opened,
              ProblemLog &Log);

/// Adds those of \p New that \p Into lacks, and the launches of the others.
void mergeRecordings(std::vector<Specialisation> New,
                     std::vector<Specialisation> &Into);

} // namespace fpin

#endif

// The files and variables through which fpin and its library in the user's
// program speak. They last for one run.
#ifndef FPIN_VERIFY_CAPTURE_FOLDER_H
#define FPIN_VERIFY_CAPTURE_FOLDER_H

namespace fpin::capture {

constexpr const char *FolderVariable = "FPIN_RECORD";
/// The most bytes that all launches together may take there.
constexpr const char *LimitVariable = "FPIN_RECORD_BYTES";
constexpr const char *CuptiVariable = "FPIN_CUPTI";

/// A bundle with a job for each kernel to look out for, labelled with its
/// stable name.
constexpr const char *WantedFile = "wanted";
/// Each line has a job's label, a tab, and why a launch of it was not kept.
/// With no label, it says why none was; with no reason, that there was a
/// launch.
constexpr const char *LogFile = "cuda-log";
/// Each such file is a bundle of one of those jobs, with one launch.
constexpr const char *LaunchSuffix = ".launch";

} // namespace fpin::capture

#endif

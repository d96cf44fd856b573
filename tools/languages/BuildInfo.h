// What a report says of one build: plain data.
#ifndef FPIN_TOOLS_LANGUAGES_BUILDINFO_H
#define FPIN_TOOLS_LANGUAGES_BUILDINFO_H

#include "matchers/Language.h"
#include <string>
#include <vector>

namespace fpin {

struct BuildInfo {
  Language Kind = Language::Cuda;
  std::string File, Architecture, Compiler, CompilerVersion;
  std::vector<std::string> Flags = {};
  /// The setting that keeps it from fusing; empty if it fuses.
  std::string WhyNoFusion = {};
  /// It is a debug build, which no switch makes fuse.
  bool IsDebug = false;
  /// Why the rule has nothing to do in it; empty if it may have.
  std::string WhyInert = {};
  /// It was not asked for, but reads a file that has edits.
  bool IsCompanion = false;
  /// For a build of one specialisation: the kernel, its signature, and how fpin
  /// came by that.
  std::string Kernel = {}, Signature = {}, SignatureOrigin = {};
  /// If an autotuner chooses a part of that: the part, and the rest.
  std::string Config = {}, Untuned = {};
  /// fpin made up the signature.
  bool IsInferred = false;
  /// Its launch asks for fusion; and what the environment lacks for a launch to
  /// get it.
  bool OptsIn = false;
  std::string Gate = {};
  /// The patch is for this build with fusion off, and no longer as it is.
  bool TakesFlag = false;

  /// For `fix --new-python`: the release that was checked too.
  std::string NewRelease = {};

  bool isSpecialisation() const { return !Kernel.empty(); }
};

} // namespace fpin

#endif

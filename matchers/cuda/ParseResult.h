// What Clang found in a CUDA translation unit: plain data.
#ifndef FPIN_MATCHERS_CUDA_PARSERESULT_H
#define FPIN_MATCHERS_CUDA_PARSERESULT_H

#include "matchers/HostLaunch.h"
#include "matchers/HostProgram.h"
#include "matchers/Site.h"
#include "support/Files.h"

namespace fpin {

/// An `#include` of a file that is nowhere on the search path.
struct MissingInclude {
  /// The real path of the file that has the directive.
  std::string Includer;
  /// As in ParseResult::Errors.
  std::string Message;
};

/// An error of Clang's inside a device function of the user's.
struct UnreadCode {
  Position Where;
  std::string Function, Message;
};

struct ParseResult {
  /// In order of file and offset.
  std::vector<Site> Sites;
  std::vector<KernelSignature> Kernels;
  std::vector<SourceLoop> Loops;
  LibraryCalls Library;
  /// Clang reads on past what only nvcc accepts, but may miss sites there.
  std::vector<std::string> Errors;
  /// Those of the errors that are for want of a header.
  std::vector<MissingInclude> MissingIncludes;
  /// The first in each function.
  std::vector<UnreadCode> Unread;
  /// With `FindsTexts`: those files, and the paths of the others.
  FileTexts Texts;
  std::vector<std::string> SystemHeaders;
  /// The lines with which those files include the others.
  std::string Includes;
  /// With `ReadsHost`.
  std::vector<HostLaunch> Launches;
  HostProgram Program;
};

} // namespace fpin

#endif

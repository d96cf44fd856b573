// Collects what goes wrong in a run that carries on.
#ifndef FPIN_SUPPORT_PROBLEMS_H
#define FPIN_SUPPORT_PROBLEMS_H

#include "support/Error.h"
#include <mutex>
#include <set>

namespace fpin {

struct FileProblem {
  /// Empty if it concerns the whole run.
  std::string File;
  std::string Message;

  auto operator<=>(const FileProblem &) const = default;
};

/// In an order that does not depend on the threads.
struct Problems {
  void merge(Problems Other);

  std::set<FileProblem> Errors, Warnings, NotCovered;
};

/// Any thread may call it.
class ProblemLog {
public:
  void error(const std::string &File, llvm::Error Failure);
  void warn(const std::string &File, const llvm::Twine &Message);
  /// Something was seen, and not checked.
  void notCovered(const std::string &File, const llvm::Twine &Message);

  bool hasErrors() const;
  Problems all() const;

private:
  mutable std::mutex Lock;
  Problems Found;
};

} // namespace fpin

#endif

// Names the copies of functions, and puts each beside its original.
#ifndef FPIN_REWRITERS_CUDA_COPIES_H
#define FPIN_REWRITERS_CUDA_COPIES_H

#include "rewriters/Draft.h"

namespace fpin {

struct Copy {
  /// Stands for its name in `Declarations`.
  static constexpr llvm::StringLiteral Unnamed = "\x01";

  /// One for each of the original's.
  std::vector<std::string> Declarations;
  /// The name that it should have, and the end of a sentence on what it is for.
  std::string Name, Purpose;
};

class Copies {
public:
  /// Returns the name by which \p Call gets it. Equal copies are one.
  std::string add(const CallSite &Call, Copy New, Draft &All);
  /// Notes a call of the original's text that no longer reaches the original.
  void redirect(const CallSite &Call);
  void insertInto(
      llvm::function_ref<EditSet &(const std::string &File)> EditsOf) const;

private:
  struct Original {
    Callable Of;
    std::vector<Copy> Made = {};
    std::set<Span> Redirected = {};
  };
  Original &originalOf(const Callable &Callee);

  std::map<std::pair<std::string, Span>, Original> Originals;
  std::set<std::string> Names;
};

} // namespace fpin

#endif

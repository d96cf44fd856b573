#include "support/Problems.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

void Problems::merge(Problems Other) {
  Errors.merge(Other.Errors);
  Warnings.merge(Other.Warnings);
  NotCovered.merge(Other.NotCovered);
}

void ProblemLog::error(const std::string &File, Error Failure) {
  constexpr size_t MaxLines = 20;
  std::string Message = toString(std::move(Failure));
  SmallVector<StringRef> Lines(split(Message, '\n'));
  if (Lines.size() > MaxLines) {
    Lines.resize(MaxLines);
    Lines.emplace_back("...");
  }
  std::scoped_lock Guard(Lock);
  Found.Errors.insert({File, join(Lines, "\n")});
}

void ProblemLog::warn(const std::string &File, const Twine &Message) {
  std::scoped_lock Guard(Lock);
  Found.Warnings.insert({File, Message.str()});
}

void ProblemLog::notCovered(const std::string &File, const Twine &Message) {
  std::scoped_lock Guard(Lock);
  Found.NotCovered.insert({File, Message.str()});
}

bool ProblemLog::hasErrors() const {
  std::scoped_lock Guard(Lock);
  return !Found.Errors.empty();
}

Problems ProblemLog::all() const {
  std::scoped_lock Guard(Lock);
  return Found;
}

} // namespace fpin

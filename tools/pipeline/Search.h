// Finds as many edits as can be shown to keep every bit. Where a kernel fails,
// the guilty sites get their next choice or are dropped, and the rest stay.
#ifndef FPIN_TOOLS_PIPELINE_SEARCH_H
#define FPIN_TOOLS_PIPELINE_SEARCH_H

#include "rewriters/Choice.h"
#include "tools/pipeline/Project.h"
#include "verify/Verdict.h"

namespace fpin {

/// For each target that is edited, the index of its choice.
using Selection = std::map<unsigned, unsigned>;

/// Why a set of edits was refused.
struct Refusal {
  Reason Why;
  Selection Edits = {};
  /// The kernel that was not kept, and its verdict; unless a build failed.
  KernelId Kernel = {};
  std::optional<Comparison> Verdict = std::nullopt;
  Variant Setting = {};
};

/// A kernel that is not kept, or a build that failed.
struct Objection {
  /// The edited targets that may be the cause, and those seen to be.
  std::set<unsigned> Suspects, Guilty;
  std::shared_ptr<Refusal> Evidence;
  /// The suspects that also serve a kernel which is kept.
  std::set<unsigned> Shared = {};
  /// Those whose sums seem to have moved.
  std::set<unsigned> Doubted = {};
};

/// What the search asks of the verifier.
class Referee {
public:
  virtual llvm::Expected<std::vector<Objection>>
  objectionsTo(const Selection &Edits) = 0;
  /// The same for less, and only as good as a hint.
  virtual llvm::Expected<std::vector<Objection>>
  likelyObjectionsTo(const Selection &Edits) = 0;
  /// If not, the search settles for the edits that have had no objection.
  virtual bool hasRoundsLeft() const = 0;
  /// Takes back what only the refused edits needed.
  virtual llvm::Error simplify(const Selection &Edits) = 0;
  /// The last test of edits that have no objection, which may give them some.
  virtual llvm::Error confirm(const Selection &Edits) = 0;

protected:
  ~Referee() = default;
};

struct SearchResult {
  /// These have no objection, taken together.
  Selection Edits;
  /// The first refusal of each target that has had one.
  std::map<unsigned, std::shared_ptr<Refusal>> Refusals = {};
};

/// \p Choices are those of each target to edit. One that is not in \p Start
/// begins with its first.
llvm::Expected<SearchResult>
searchEdits(const std::map<unsigned, llvm::ArrayRef<Choice>> &Choices,
            Referee &Verifier, Selection Start = {});

} // namespace fpin

#endif

// What the builds say of a site, and the rewrites to try there: plain data.
#ifndef FPIN_REWRITERS_PLAN_H
#define FPIN_REWRITERS_PLAN_H

#include "rewriters/Choice.h"
#include "verify/Observation.h"

namespace fpin {

/// One use of a site in one kernel of one build.
struct Sighting {
  SumUse Use;
  /// As __CUDA_ARCH__ counts it.
  unsigned Architecture = 0;
  MathMode Math;
  /// The kernel and the architecture, for messages.
  std::string Build;
};

struct Plan {
  enum FindingType : uint8_t {
    Fused,
    /// A product is free to fuse, and did not.
    Unfused,
    /// Its uses do not all round alike.
    Mixed,
    /// The source has a product there, and no compiler was asked.
    Candidate,
    /// A rule's pattern matches.
    Matched,
  };
  FindingType Finding = Unfused;
  /// The operand that holds the product.
  unsigned Side = 0;
  /// The best first. Only the verifier can tell which of them is right.
  std::vector<Choice> Choices;
  bool UsesHelpers = false;
  /// Why the site stays if none is; unset if the verifier is to say.
  Reason Obstacle;
  /// What the user can do, where the cause has no advice of its own.
  std::string Advice;
  /// For a match: what to tell the user. And the rule that made the plan.
  std::string Message = {}, RuleName = {};
  fpin::Fragility Fragility = fpin::Fragility::None;
  /// Nobody asked for the site, but another's edit may call for this one.
  bool StandsBy = false;
};

} // namespace fpin

#endif

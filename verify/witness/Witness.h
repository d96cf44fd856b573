// Looks for inputs on which the two terms of an element give different bits.
#ifndef FPIN_VERIFY_WITNESS_WITNESS_H
#define FPIN_VERIFY_WITNESS_WITNESS_H

#include "verify/execute/Execute.h"
#include "verify/witness/Samples.h"
#include "verify/witness/Valuation.h"

namespace fpin {

/// An element that ends with another term in the new version.
struct Suspect {
  unsigned Source;
  int64_t Offset;
  ElementType Type;
  std::array<TermId, 2> Terms;
  /// The latest store in each version; 0 if there is none.
  std::array<PlaceId, 2> Stores;
};

struct Witness {
  Suspect Of;
  /// The two results stand for one real number.
  bool IsRounding = false;
  std::array<Number, 2> Results = {};
  /// Those that are not zero.
  std::vector<std::pair<const Inputs::Element *, uint64_t>> Given = {};
};

class WitnessSearch final : public Oracle {
public:
  WitnessSearch(const Inputs &Data, bool IsHopper);

  std::optional<uint64_t> certainValueOf(TermId Id) override;
  std::optional<uint64_t> settle(TermId Id) override;
  /// The buffers of which inputs were settled; nothing if one of them holds
  /// other data than the user's own integers.
  std::optional<std::set<std::string>> settledBuffers() const;

  /// Another value comes before another rounding. Beyond two looks at each
  /// suspect, it evaluates about \p Budget terms. `Numbers` is left on the
  /// witness's inputs.
  std::optional<Witness> find(llvm::ArrayRef<Suspect> All, uint64_t Budget);

  Valuation Numbers;
  /// Several threads of a version meet in an atomic.
  bool HasAtomics = false;
  /// In the latest search, some suspect had no known bits, or rested on
  /// memory that the old version never wrote.
  bool MetUnknown = false, MetUndefined = false;

private:
  std::optional<uint64_t> choose(const Inputs::Element &Wanted);
  unsigned seedOf(unsigned Trial) const;
  void drawAgain(unsigned Trial);
  /// On the inputs as they are.
  std::optional<Witness> test(const Suspect &Each);
  bool survivesOtherGarbage(const Suspect &Each);
  void learnReads();
  void learnThresholds();
  Witness shrink(Witness Found);

  const Inputs &Data;
  bool HasRun = false;
  unsigned Seed = 0;
  Hints Learnt;
  llvm::MapVector<const Inputs::Element *, uint64_t> Settled;
  /// The terms whose inputs have all been settled.
  llvm::DenseSet<TermId> Fixed;
  /// While a witness shrinks: the inputs that are not zero.
  std::optional<llvm::DenseMap<const Inputs::Element *, uint64_t>> Kept;
};

} // namespace fpin

#endif

// Follows values from thread to thread, in a block of known size whose threads
// all take the same way through its shuffles and barriers, as Triton's do. What
// a thread receives becomes a term of what the others computed. So two builds
// can be proved equal although they exchange different things, or lay shared
// memory out differently.
#ifndef FPIN_VERIFY_PROVER_LOCKSTEP_H
#define FPIN_VERIFY_PROVER_LOCKSTEP_H

#include "verify/terms/Terms.h"

namespace fpin {

constexpr unsigned WarpSize = 32;

class Lockstep {
public:
  /// A term for each thread of the block. Each has one value in all threads.
  using Table = std::vector<TermId>;
  /// For each thread, a place in shared memory if it takes part.
  using Places = std::vector<std::optional<uint64_t>>;

  /// With \p OpensChains, it makes no odds whether the sender or the receiver
  /// converts a value, or combines it with one that all threads share.
  Lockstep(TermGraph &G, unsigned Threads, bool OpensChains = false)
      : G(G), Threads(Threads), OpensChains(OpensChains) {}

  /// Whether nothing in \p C is seen to depend on the thread.
  bool isUniform(Condition C) { return !traitsOf(G.predicate(C)).Varies; }

  /// Never or Always, if the threads' numbers alone make \p C so in all of
  /// them. With \p ByBits, each test of those numbers becomes one of their
  /// bits.
  Condition settled(Condition C, bool ByBits = false);

  /// What \p Value is in each thread.
  const Table &tableOf(TermId Value);
  /// The term that is `Values[N]` in thread N.
  TermId termOf(const Table &Values);
  /// \p Value as one table, if it is made of nothing but tables.
  TermId normalised(TermId Value);

  /// \p Value, with the part that the thread's number alone decides as a sum of
  /// its bits, or else of their parities, which is how a layout is swizzled.
  TermId byThreadBits(TermId Value);

  /// `shfl.sync` of a whole warp. Nothing if the lanes are not known.
  std::optional<TermId> shuffle(llvm::StringRef Mode, TermId Value,
                                TermId Lane);

  /// `redux.sync.add` of a whole warp.
  TermId sumOverWarp(TermId Value);

  /// Nothing unless the thread's number alone decides both.
  std::optional<Places> placesOf(Condition Guard, TermId Offset);
  /// Returns false if it may overtake another thread's load.
  bool store(const Places &At, const Table &Values);
  /// Threads that take no part get no term. Nothing unless a barrier lies
  /// between each byte's store and this load.
  std::optional<Table> load(const Places &At, unsigned Width);
  void barrier(bool WholeBlock);
  /// Something else has written to shared memory.
  void forget() { Bytes.clear(); }

private:
  struct Traits {
    /// It depends on the thread's number, or on a table.
    bool Varies = false;
    bool HasTable = false;
    /// It has a part that only the thread itself knows, such as a load.
    bool HasPrivatePart = false;
    /// Outside its tables, it has another input than the thread's number.
    bool HasInput = false;
  };
  struct Access {
    unsigned Thread = 0, BlockEpoch = 0, WarpEpoch = 0;
  };
  struct Byte {
    /// No term if threads raced to store values that overlap in part.
    TermId Value = NoTerm;
    unsigned Index = 0;
    /// Several threads stored it, with no barrier between them.
    bool IsShared = false;
    Access Store;
    llvm::SmallVector<Access, 1> Loads;
  };

  Traits traitsOf(TermId Id);
  /// Holds in thread N if `Values[N]` does. Their count is a power of two.
  Condition byBits(llvm::ArrayRef<TermId> Values);
  /// Whether it is a constant in each thread, and not the same in all.
  bool isOfThreadAlone(TermId Id);
  /// NoTerm if no such sum has these constant values.
  TermId sumOfBits(const Table &Values);
  bool isOrdered(Access Earlier, unsigned Thread) const;

  TermGraph &G;
  unsigned Threads;
  bool OpensChains;
  llvm::DenseMap<TermId, Traits> KnownTraits;
  std::unordered_map<TermId, Table> Tables;
  llvm::DenseMap<uint64_t, Byte> Bytes;
  unsigned BlockEpoch = 0, WarpEpoch = 0;
};

} // namespace fpin

#endif

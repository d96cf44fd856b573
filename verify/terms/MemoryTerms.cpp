#include "verify/terms/MemoryTerms.h"
#include "verify/terms/IntegerTerms.h"

using namespace llvm;

namespace fpin {
namespace {

/// How many stores an access passes before it gives up.
constexpr unsigned MaxPassed = 256;

/// How many bytes past \p Address the last store of \p Memory starts, if known.
std::optional<int64_t> gapToLastStore(TermGraph &G, StateSpace Space,
                                      TermId Memory, TermId Address) {
  const Term &Last = G[Memory];
  if (Last.Kind != Op::Store || Last.Name.split('.').first != spellingOf(Space))
    return std::nullopt;
  return IntegerTerms(G).distance(Address, Last.Args[1]);
}

int64_t bytesOf(unsigned Width) { return Width / 8; }

} // namespace

TermId initialMemory(TermGraph &G) { return G.apply("memory", 0); }

TermId loadTerm(TermGraph &G, StateSpace Space, StringRef Hints, TermId Memory,
                TermId Address, unsigned Width) {
  for (unsigned Passed = 0; Passed < MaxPassed; ++Passed) {
    std::optional<int64_t> Gap = gapToLastStore(G, Space, Memory, Address);
    if (!Gap)
      break;
    TermId Stored = G[Memory].Args[2];
    int64_t StoredBytes = bytesOf(G.width(Stored));
    // A cache operator may be there to see other threads' stores.
    if (*Gap <= 0 && *Gap + StoredBytes >= bytesOf(Width) && Hints.empty())
      return G.extract(Stored, -*Gap * 8, Width);
    if (*Gap < bytesOf(Width) && *Gap > -StoredBytes)
      break;
    Memory = G[Memory].Args[0];
  }
  return G.make({Op::Load,
                 Width,
                 0,
                 {Memory, Address},
                 (spellingOf(Space) + Hints).str()});
}

TermId storeTerm(TermGraph &G, StateSpace Space, StringRef Hints, TermId Memory,
                 TermId Address, TermId Value) {
  // Stores that cannot overlap are kept in the order of their addresses.
  SmallVector<TermId> Later;
  while (Later.size() < MaxPassed) {
    std::optional<int64_t> Gap = gapToLastStore(G, Space, Memory, Address);
    // Nobody else writes a thread's own memory, so it has this value already. A
    // local table is filled anew by each call that was inlined.
    if (Space == StateSpace::Local && Gap == 0 && G[Memory].Args[2] == Value)
      return Later.empty() ? Memory : Later[0];
    if (!Gap || *Gap < bytesOf(G.width(Value)))
      break;
    Later.push_back(Memory);
    Memory = G[Memory].Args[0];
  }
  Memory = G.make({Op::Store,
                   0,
                   0,
                   {Memory, Address, Value},
                   (spellingOf(Space) + Hints).str()});
  for (TermId Id : reverse(Later)) {
    Term Again = G[Id];
    Again.Args[0] = Memory;
    Memory = G.make(std::move(Again));
  }
  return Memory;
}

} // namespace fpin

#include "verify/execute/AtomicSums.h"

using namespace llvm;

namespace fpin {

constexpr StringLiteral AtomicSumTerm = "atomic-sum";

TermId addAtomically(TermGraph &G, FloatFormat Format, TermId Before,
                     TermId Addend) {
  unsigned Width = widthOf(Format);
  SmallVector<TermId, 2> Lanes;
  for (unsigned Low = 0; Low < G.width(Before); Low += Width)
    Lanes.push_back(G.apply(
        AtomicSumTerm.str() + static_cast<char>('0' + to_underlying(Format)),
        Width, {G.extract(Before, Low, Width), G.extract(Addend, Low, Width)}));
  return G.concat(Lanes);
}

std::optional<FloatFormat> formatOfAtomicSum(const Term &T) {
  if (!T.Name.starts_with(AtomicSumTerm))
    return std::nullopt;
  return static_cast<FloatFormat>(T.Name.back() - '0');
}

bool isPlainAddend(const Term &T) {
  StringRef Leftover = T.Name;
  return Leftover.consume_front("ptxas{") && !Leftover.contains(' ') &&
         (Leftover.starts_with("RED") || Leftover.starts_with("ATOM")) &&
         Leftover.contains(".ADD.") && Leftover.contains(".RN");
}

std::vector<uint64_t> hashesInAnyOrder(const TermGraph &G) {
  std::vector<uint64_t> Hashes(G.size());
  for (TermId Id = 1; Id < G.size(); ++Id) {
    const Term &T = G[Id];
    SmallVector<uint64_t> Parts;
    for (TermId Arg : T.Args)
      Parts.push_back(Hashes[Arg]);
    if (TermGraph::isSymmetric(T))
      std::sort(Parts.begin(), Parts.begin() + 2);
    Hashes[Id] = formatOfAtomicSum(T)
                     ? Parts[0] + hash_combine(T.Name.data(), Parts[1])
                     : static_cast<uint64_t>(
                           hash_combine(T.Kind, T.Width, T.Value, T.Name.data(),
                                        hash_combine_range(Parts)));
  }
  return Hashes;
}

} // namespace fpin

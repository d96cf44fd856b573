#include "verify/runner/MadeUp.h"

#include <algorithm>
#include <bit>

namespace fpin::runner {
namespace {

/// A kernel's integers are sizes, but nothing says which is which.
struct Guess {
  uint64_t First, Middle, Last;
  unsigned Threads, Blocks;
};

constexpr std::array<Guess, 7> Guesses{{{256, 256, 256, 256, 4},
                                        {4096, 7, 7, 256, 16},
                                        {32, 32, 32, 32, 8},
                                        {7, 7, 7, 32, 1},
                                        {2, 4, 1024, 128, 8},
                                        {64, 64, 64, 1024, 1},
                                        {2051, 3, 1, 64, 2}}};

/// Tiles that overlap would race, so one block runs, and each size is a whole
/// number of tiles.
constexpr std::array<uint64_t, 2> TileCounts{1, 2};

constexpr size_t BufferBytes = 1 << 21;
/// A launch site's constants may be large.
constexpr size_t SiteBufferBytes = 1 << 24;
/// A buffer reaches this far below its pointer, for stencils.
constexpr size_t LeadBytes = 1 << 16;
/// Random numbers are slow to make, so a buffer repeats a stretch of this size.
constexpr size_t PatternBytes = size_t(8) * 32749;

Guess guessFor(const bundle::Job &J, unsigned Shape) {
  if (Shape < J.Shapes.size())
    return {32, 32, 32, 0, 0};
  Shape -= J.Shapes.size();
  if (!J.Tile)
    return Guesses[Shape];
  // Triton may have been promised a multiple of 16.
  uint64_t Size = (J.Tile + 15) / 16 * 16 * TileCounts[Shape];
  return {Size, Size, Size, 32, 1};
}

std::string pattern(const std::string &Type, Range From, uint64_t IntegerBound,
                    uint64_t Seed) {
  std::string Bytes(PatternBytes, '\0');
  fill({reinterpret_cast<uint8_t *>(Bytes.data()), Bytes.size()},
       ElementType::named(Type), From, Type == "bool" ? 2 : IntegerBound, Seed);
  return Bytes;
}

void chooseGeometry(const bundle::Job &J, const Guess &Sizes, Limits Allowed,
                    bundle::Launch &Into) {
  Into.Grid = {Sizes.Blocks, 1, 1};
  Into.Block = {std::bit_floor(std::min(Sizes.Threads, Allowed.Threads)), 1, 1};
  while (J.BlockDimensions > 1 && Into.Block[0] >= 4 * Into.Block[1]) {
    Into.Block[0] /= 2;
    Into.Block[1] *= 2;
  }
}

} // namespace

unsigned shapeCount(const bundle::Job &J) {
  if (!J.Launches.empty())
    return J.Launches.size();
  return J.Shapes.size() + (J.Tile ? TileCounts.size() : Guesses.size());
}

MadeUpLaunch makeUpLaunch(const bundle::Job &J, unsigned Shape, Range From,
                          Limits Allowed) {
  const bundle::Shape *Site =
      Shape < J.Shapes.size() ? &J.Shapes[Shape] : nullptr;
  Guess Sizes = guessFor(J, Shape);
  bundle::Launch L{.Origin = bundle::Launch::MadeUp,
                   .SharedBytes = Allowed.SharedBytes};
  chooseGeometry(J, Sizes, Allowed, L);
  if (Site) {
    L.Grid = Site->Grid;
    L.Block = Site->Block;
    L.SharedBytes = std::max(L.SharedBytes, Site->SharedBytes);
  }

  uint64_t Seed = (Shape * AllRanges.size() + static_cast<size_t>(From)) << 16;
  uint64_t IndexBound =
      std::min({Sizes.First, Sizes.Middle, Sizes.Last, uint64_t(32)});
  std::mt19937_64 Random(Seed);
  auto IsSize = [](const bundle::Field &F) {
    return !F.IsPointer && F.Type.starts_with("i");
  };
  size_t SizesLeft = std::ranges::count_if(J.Fields, IsSize),
         SizeCount = SizesLeft;
  std::string Integers;
  for (const bundle::Field &F : J.Fields) {
    size_t Index = L.Values.size();
    // One extreme scalar would spoil every thread's result.
    uint64_t Bits =
        draw(ElementType::named(F.Type),
             From == Range::Ordinary ? From : Range::Positive, 2, Random);
    size_t Known = L.Buffers.size();
    if (F.IsPointer) {
      L.Buffers.push_back({"", "", pattern(F.Type, From, IndexBound, ++Seed),
                           bundle::Buffer::Memory,
                           Site ? SiteBufferBytes : BufferBytes});
      Bits = LeadBytes;
    } else if ((F.Type == "tex" || F.Type == "surf") && J.Sampled.Channels) {
      bundle::Texture &T =
          L.Textures.emplace_back(J.Sampled.as(F.Type == "surf"));
      T.Buffer = Known;
      L.Buffers.push_back({"", "", pattern(T.type(), From, 256, ++Seed),
                           bundle::Buffer::Memory, T.bytes()});
    } else if (IsSize(F)) {
      Bits = SizesLeft-- == SizeCount ? Sizes.First
             : SizesLeft              ? Sizes.Middle
                                      : Sizes.Last;
    }
    if (Site && Site->Known[Index] && L.Buffers.size() == Known)
      Bits = Site->Values[Index];
    if (IsSize(F))
      Integers += (Integers.empty() ? "" : "/") +
                  std::to_string(static_cast<int64_t>(Bits));
    L.Values.push_back(Bits);
    L.Targets.push_back(L.Buffers.size() == Known ? 0 : L.Buffers.size());
  }
  // Such a variable may hold sizes, so some launches leave it zero.
  for (const bundle::Variable &V : J.Variables)
    if (V.NeedsValues && Shape % 2 == 0)
      L.Buffers.push_back({V.Name, "", pattern("f32", From, 0, ++Seed),
                           bundle::Buffer::Variable, bundle::Buffer::Endless});
  return {std::move(L), Integers};
}

} // namespace fpin::runner

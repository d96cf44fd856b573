// One stretch of a launch's memory: the terms that it holds, and who has
// touched them last.
#ifndef FPIN_VERIFY_EXECUTE_REGION_H
#define FPIN_VERIFY_EXECUTE_REGION_H

#include "verify/execute/Inputs.h"

namespace fpin {

/// Numbers the instructions of all routines, from 1; see Routines.
using PlaceId = uint32_t;

struct Access {
  /// A copy that nobody has waited for yet.
  static constexpr uint32_t InFlight = UINT32_MAX;

  /// It goes up at each barrier; 0 is before all launches.
  uint32_t Time = 0;
  PlaceId Place = 0;
  /// Within its block.
  uint16_t Thread = 0;
  bool IsAtomic = false;
};

class Region {
public:
  struct Cell {
    /// It holds the bytes of this term from `Part` on. NoTerm is untouched.
    TermId Term = NoTerm;
    uint8_t Part = 0;
    bool IsWritten = false;
    /// `Other` is an earlier read, by the thread that is hardest to wait for.
    Access Write, Read, Other;
  };
  /// The furthest byte that was touched in one direction, and by whom.
  struct Reach {
    int64_t Offset;
    PlaceId Place = 0;
  };

  /// With no \p Source, it starts undefined.
  Region(Inputs &Data, unsigned Version,
         std::optional<unsigned> Source = std::nullopt)
      : Source(Source), Data(&Data), Version(Version) {}

  TermId read(int64_t Offset, unsigned Bytes,
              std::optional<FloatFormat> Format = std::nullopt);
  void write(int64_t Offset, TermId Value);
  /// Those of an aligned access. They last until the next call.
  llvm::MutableArrayRef<Cell> cellsOf(int64_t Offset, unsigned Bytes);
  /// The first byte of each cell that was written, in order.
  std::vector<int64_t> written() const;
  /// Of its cells.
  size_t bytesHeld() const {
    return Pages.size() * PageBytes / Granule * sizeof(Cell);
  }
  void clear() {
    Pages.clear();
    Latest = nullptr;
  }

  std::optional<unsigned> Source;
  Reach Lowest{INT64_MAX}, Highest{INT64_MIN};

private:
  static constexpr int64_t PageBytes = 256;

  /// Makes the cells so small.
  void split(unsigned Bytes);

  Inputs *Data;
  unsigned Version;
  /// The bytes of a cell: those of the narrowest access so far.
  unsigned Granule = 4;
  llvm::DenseMap<int64_t, std::vector<Cell>> Pages;
  int64_t LatestPage = 0;
  Cell *Latest = nullptr;
};

} // namespace fpin

#endif

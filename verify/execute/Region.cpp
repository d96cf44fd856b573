#include "verify/execute/Region.h"

using namespace llvm;

namespace fpin {

void Region::split(unsigned Bytes) {
  for (std::vector<Cell> &Page : make_second_range(Pages)) {
    std::vector<Cell> Finer;
    Finer.reserve(PageBytes / Bytes);
    for (const Cell &Whole : Page)
      for (unsigned Part = 0; Part < Granule; Part += Bytes)
        Finer.emplace_back(Whole).Part += Part;
    Page = std::move(Finer);
  }
  Granule = Bytes;
  Latest = nullptr;
}

MutableArrayRef<Region::Cell> Region::cellsOf(int64_t Offset, unsigned Bytes) {
  assert(isPowerOf2_32(Bytes) && !(Offset & (Bytes - 1)) &&
         "an access is aligned, and so lies in one page");
  if (Bytes < Granule)
    split(Bytes);
  if (int64_t Page = Offset & -PageBytes; !Latest || Page != LatestPage) {
    std::vector<Cell> &Cells = Pages[Page / PageBytes];
    Cells.resize(PageBytes / Granule);
    Latest = Cells.data();
    LatestPage = Page;
  }
  unsigned Shift = countr_zero(Granule);
  return {Latest + ((Offset - LatestPage) >> Shift), Bytes >> Shift};
}

TermId Region::read(int64_t Offset, unsigned Bytes,
                    std::optional<FloatFormat> Format) {
  TermGraph &G = Data->G;
  MutableArrayRef<Cell> Cells = cellsOf(Offset, Bytes);
  for (auto [Number, Own] : enumerate(Cells)) {
    if (Own.Term)
      continue;
    if (!Source) {
      Own.Term = Data->undefined(Version, 8 * Granule);
      Own.Part = 0;
      continue;
    }
    int64_t At = Offset + Number * Granule;
    const Inputs::Element &Found = Data->elementAt(*Source, At, Bytes, Format);
    if (Found.Type.Bytes < Granule) {
      split(Found.Type.Bytes);
      return read(Offset, Bytes, Format);
    }
    Own.Term = Found.Term;
    Own.Part = At - Found.Offset;
  }
  SmallVector<TermId, 4> Parts;
  for (size_t First = 0, End = 0; First < Cells.size(); First = End) {
    const Cell &Start = Cells[First];
    for (End = First + 1;
         End < Cells.size() && Cells[End].Term == Start.Term &&
         Cells[End].Part == Start.Part + (End - First) * Granule;
         ++End) {
    }
    Parts.push_back(
        G.extract(Start.Term, 8 * Start.Part, 8 * Granule * (End - First)));
  }
  return Parts.size() == 1 ? Parts[0] : G.concat(Parts);
}

void Region::write(int64_t Offset, TermId Value) {
  unsigned Part = 0;
  for (Cell &Each : cellsOf(Offset, Data->G.width(Value) / 8)) {
    Each.Term = Value;
    Each.Part = Part;
    Each.IsWritten = true;
    Part += Granule;
  }
}

std::vector<int64_t> Region::written() const {
  std::vector<int64_t> Offsets;
  for (const auto &[Page, Cells] : Pages)
    for (auto [Number, Each] : enumerate(Cells))
      if (Each.IsWritten)
        Offsets.push_back(Page * PageBytes + Number * Granule);
  sort(Offsets);
  return Offsets;
}

} // namespace fpin

// Whether an operation of the machine can be one of the PTX. These are all the
// respellings that are allowed, and each is exact.
#include "verify/account/Bounds.h"
#include "verify/account/Correspondence.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin::flow {

/// Whether negating an operand negates the result, and changes nothing else.
static bool passesSignsOn(const Node &N) {
  bool IsSymmetric = N.Mode.Rounding == RoundingMode::NearestTiesToEven ||
                     N.Mode.Rounding == RoundingMode::TowardZero;
  return IsSymmetric && (N.Kind == Node::Multiply || N.Kind == Node::Copy ||
                         N.Kind == Node::Convert);
}

SmallVector<Correspondence::Way, 4> Correspondence::waysOf(const Node &Made,
                                                           const Node &Wanted) {
  SmallVector<Way, 4> Ways;
  if (Made.Name != Wanted.Name)
    return Ways;
  auto Lay = [&](ArrayRef<Value> Ours, ArrayRef<Value> Theirs, Way Laid = {}) {
    if (Ours.size() != Theirs.size())
      return;
    for (auto [A, B] : zip(Ours, Theirs))
      Laid.Edges.push_back(
          {A, B, Made.Mode.FlushToZero, Made.Kind == Node::Compare,
           Made.Kind == Node::Compare || passesSignsOn(Wanted) ||
               (Made.Kind == Node::Fma && Laid.Edges.size() < 2)});
    Ways.push_back(Laid);
    if (Ours.size() < 2 || (!Made.IsSymmetric && Made.Kind != Node::Compare))
      return;
    std::swap(Laid.Edges[0].Made, Laid.Edges[1].Made);
    // a < b is -b < -a.
    Laid.Negates ^= !Made.IsSymmetric;
    Ways.push_back(Laid);
  };
  ArrayRef<Value> In = Made.Operands;
  if (Made.Kind == Wanted.Kind)
    Lay(In, Wanted.Operands);
  if (Made.Kind == Node::Add && Wanted.Kind == Node::Multiply && In[0] == In[1])
    Lay({In[0], Machine.literal(2, Made.Mode.Format)}, Wanted.Operands);
  // A square needs no `abs`.
  if (Made.Kind == Node::Multiply && Wanted.Kind == Node::Multiply &&
      In[0] == In[1]) {
    Value Size = Machine.withSign(In[0], /*Absolute=*/true, /*Negated=*/false);
    Lay({Size, Size}, Wanted.Operands);
  }
  for (unsigned Side : {0, 1}) {
    if (Made.Kind == Node::Fma && Wanted.Kind == Node::Add)
      if (auto Product = Ptx.onlySourceOf(Wanted, Side, Node::Multiply))
        Lay(In,
            {Ptx[Product->Node].Operands[0], Ptx[Product->Node].Operands[1],
             Wanted.Operands[1 - Side]},
            {.Read = {*Product, Side}, .Negates = Product->Negated});
    // Unless it is flushed, a difference is below zero just if a < b.
    if (Wanted.Kind == Node::Compare && !Wanted.Mode.FlushToZero &&
        StringRef(Wanted.Name).starts_with("SETP.LT.") &&
        Ptx.asConstant(Wanted.Operands[1 - Side]) == 0)
      if (auto Sum = Ptx.onlySourceOf(Wanted, Side, Node::Add))
        Lay(In,
            {Ptx[Sum->Node].Operands[0],
             Ptx.negated(Ptx[Sum->Node].Operands[1])},
            {.Negates = Sum->Negated != (Side == 1), .Absorbed = Sum->Node});
  }
  return Ways;
}

Correspondence::Signs Correspondence::fit(const Way &Laid, const Node &Made) {
  // The factors of a product, and both sides of a test, may trade signs.
  bool Passes = passesSignsOn(Made) ||
                (Made.Kind == Node::Add && Laid.Edges.size() == 2 &&
                 Made.Operands[0] == Made.Operands[1]);
  size_t Factors = Passes ? Laid.Edges.size() : Made.Kind == Node::Fma ? 2 : 0;
  unsigned Product = Same, Others = Either;
  for (auto [At, Operand] : enumerate(Laid.Edges)) {
    Signs Own = fit(Operand);
    if (!Own)
      return Unlike;
    if (At >= Factors)
      Others &= Own;
    else if (Own == Either || Product == Either)
      Product = Either;
    else if (Own == Opposite)
      Product ^= Either;
  }
  if (Passes)
    return Signs(Product);
  Signs Needed = Laid.Negates ? Opposite : Same;
  bool Fits = Made.Kind == Node::Fma ? Product & Needed && Others & Same
              : Made.Kind == Node::Compare && Made.IsSymmetric
                  ? Others != Unlike
                  : Others & Needed;
  return Fits ? Same : Unlike;
}

Correspondence::Signs Correspondence::fit(const Edge &Operand) {
  if (Operand.Made.size() != Operand.Wanted.size())
    return Unlike;
  // The top piece stands for the value, but two constants may differ below it.
  if (auto A = Machine.asConstant(Operand.Made),
      B = Ptx.asConstant(Operand.Wanted);
      A && B && (*A ^ *B) << (65 - PieceBits * Operand.Made.size()))
    return Unlike;
  SmallVector<Piece, 2> Theirs =
      Ptx.sourcesOf(Operand.Wanted.back(), Operand.Flushes);
  SmallVector<Piece, 2> Made =
      Machine.sourcesOf(Operand.Made.back(), Operand.Flushes);
  // No test rules out an operand of an extremum, so one that is missing shows
  // that the reader has passed the extremum by.
  if (any_of(Theirs, [&](Piece Each) { return Ptx[Each.Node].InExtremum; }))
    for (Piece Each : Theirs)
      if (none_of(Made, [&](Piece Ours) { return fitSource(Ours, Each); }))
        return Unlike;
  unsigned All = Either;
  for (Piece Ours : Made) {
    unsigned Any = Unlike;
    // Most sources are filed where they belong, which spares the search.
    for (bool AtHome : {true, false})
      for (Piece Each : Theirs)
        if ((Any & All) != All &&
            AtHome == (Machine[Ours.Node].Line == Ptx[Each.Node].Line))
          Any |= Operand.Tests ? fitSource(withoutIdleAbs(Machine, Ours),
                                           withoutIdleAbs(Ptx, Each))
                               : fitSource(Ours, Each);
    All &= Any;
    if (!All)
      break;
  }
  return Signs(All);
}

Correspondence::Signs Correspondence::fitSource(Piece Made, Piece Wanted) {
  const Node &Ours = Machine[Made.Node], &Theirs = Ptx[Wanted.Node];
  // Integer code may come to anything, and so may a load that ptxas saw
  // through.
  if (Ours.Kind == Node::Undefined || Theirs.Kind == Node::Undefined ||
      Theirs.Kind == Node::Integer ||
      (Theirs.Kind == Node::Load && !Known.isLoadedAlone(Theirs.Line)))
    return Either;
  if (Ours.Kind == Node::Constant || Ours.Kind == Node::SomeNan) {
    // `pairSources` notes what was folded.
    if (Theirs.isOperation())
      return Either;
    if (Theirs.Kind != Node::Constant)
      return Unlike;
    constexpr unsigned NanExponent = 0x7c00;
    if (Ours.Kind == Node::SomeNan)
      return (Theirs.Number & NanExponent) == NanExponent ? Either : Unlike;
    return Ours.Number == Theirs.Number               ? Same
           : (Ours.Number ^ Theirs.Number) == SignBit ? Opposite
                                                      : Unlike;
  }

  unsigned Found = Unlike;
  if (Ours.Kind == Node::Integer || Ours.Kind == Node::Parameter) {
    if (Theirs.isData() &&
        (Ours.Kind == Node::Integer ||
         (Theirs.Kind == Node::Parameter && Ours.Number == Theirs.Number)))
      Found = Same;
  } else if (Ours.Kind == Node::Load) {
    if (Theirs.Kind == Node::Load &&
        (!Known.isLoadedAlone(Ours.Line) ||
         (Known.isSame(Made.Node, Wanted.Node) && Made.Part == Wanted.Part)))
      Found = Same;
  } else {
    if (Theirs.isOperation() && Made.Part == Wanted.Part)
      Found = Ours.Line == Theirs.Line && Ours.Name == Theirs.Name &&
                      !passesSignsOn(Theirs) && !Ours.Sibling
                  ? Same
                  : fitOperation(Made.Node, Wanted.Node);
    // What is left over answers for itself, and its readers are not to blame.
    if (!Found && !fitsAtHome(Made.Node))
      return Either;
  }
  if (!Found || Made.Absolute != Wanted.Absolute)
    return Unlike;
  if (Made.Absolute)
    Found = Same;
  return Signs(Made.Negated == Wanted.Negated || Found == Either
                   ? Found
                   : Found ^ Either);
}

Correspondence::Signs Correspondence::fitOperation(NodeId Made, NodeId Wanted) {
  if (Machine[Made].Name != Ptx[Wanted].Name)
    return Unlike;
  // Round a loop, and far up a chain, it fits until that place is looked at.
  constexpr unsigned MaxDepth = 32;
  Signs Assumed = passesSignsOn(Ptx[Wanted]) ? Either : Same;
  if (Depth > MaxDepth)
    return Fits.lookup_or({Made, Wanted}, Assumed);
  if (auto [It, IsNew] = Fits.try_emplace({Made, Wanted}, Assumed); !IsNew)
    return It->second;
  SaveAndRestore Deeper(Depth, Depth + 1);
  unsigned Found = Unlike;
  for (const Way &Each : waysOf(Machine[Made], Ptx[Wanted]))
    Found |= fit(Each, Machine[Made]);
  if (!passesSignsOn(Ptx[Wanted]))
    Found &= Same;
  return Fits[{Made, Wanted}] = Signs(Found);
}

bool Correspondence::fitsAtHome(NodeId Made) {
  return any_of(Known.homeOf(Made),
                [&](NodeId Wanted) { return fitOperation(Made, Wanted); });
}

} // namespace fpin::flow

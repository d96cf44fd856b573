#include "verify/execute/Inputs.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin {

constexpr StringLiteral InputName = "input";
/// The `Value` of the first input; those below it mark other terms.
constexpr uint64_t FirstInput = 2;

ElementType ElementType::named(StringRef Name) {
  if (std::optional<FloatFormat> Format = formatNamed(Name))
    return {widthOf(*Format) / 8, Format};
  unsigned Bits = 8;
  Name.drop_front(!Name.empty()).getAsInteger(10, Bits);
  return {std::clamp(bit_floor(Bits / 8), 1U, 8U), std::nullopt};
}

std::string ElementType::name() const {
  return (!Format                         ? "i"
          : Format == FloatFormat::BFloat ? "bf"
                                          : "f") +
         std::to_string(8 * Bytes);
}

unsigned Inputs::enter(StringRef Key, Source Described, unsigned Version) {
  auto [It, IsNew] = Numbers.try_emplace(Key, Sources.size());
  if (IsNew) {
    Sources.push_back(std::move(Described));
    Starts.emplace_back();
  }
  Sources[It->second].Versions |= 1U << Version;
  return It->second;
}

const Inputs::Element &Inputs::elementAt(unsigned Source, int64_t Offset,
                                         unsigned Bytes,
                                         std::optional<FloatFormat> Format) {
  DenseMap<int64_t, unsigned> &Own = Starts[Source];
  for (int64_t Size : {1, 2, 4, 8})
    if (auto It = Own.find(Offset & -Size);
        It != Own.end() && Offset < It->first + Elements[It->second].Type.Bytes)
      return Elements[It->second];

  // A struct has members of other types than its first.
  ElementType Type = Sources[Source].Type;
  if (Format)
    Type = {widthOf(*Format) / 8, Format};
  else if (Bytes < Type.Bytes)
    Type = {bit_floor(Bytes), std::nullopt};
  int64_t Start = Offset & -static_cast<int64_t>(Type.Bytes);
  if (any_of(seq<int64_t>(Start, Start + Type.Bytes),
             [&](int64_t Each) { return Own.contains(Each); })) {
    Type = {1, std::nullopt};
    Start = Offset;
  }
  Own[Start] = Elements.size();
  TermId Made = G.make(
      {Op::Apply, 8 * Type.Bytes, FirstInput + Elements.size(), {}, InputName});
  return Elements.emplace_back(Element{Source, Start, Type, Made});
}

const Inputs::Element *Inputs::elementOf(const Term &T) const {
  return T.Args.empty() && T.Name == InputName ? &Elements[T.Value - FirstInput]
                                               : nullptr;
}

std::string Inputs::nameOf(unsigned Source, int64_t Offset,
                           unsigned Bytes) const {
  const Inputs::Source &Own = Sources[Source];
  if (Own.IsScalar)
    return Own.Name;
  return Bytes == Own.Type.Bytes
             ? Own.Name + "[" + std::to_string(Offset / Bytes) + "]"
             : "byte " + std::to_string(Offset) + " of " + Own.Name;
}

TermId Inputs::undefined(unsigned Version, unsigned Width) {
  return G.apply(Version ? "undefined.new" : "undefined.old", Width);
}

bool Inputs::isUndefined(const Term &T) {
  return T.Args.empty() && T.Name.starts_with("undefined");
}

} // namespace fpin

#include "verify/prover/Witness.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/MemoryTerms.h"
#include "verify/prover/Tracer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

/// Pointer N of the launch is N << BufferShift.
constexpr unsigned BufferShift = 36;

class SeededInputs : public ConcreteInputs {
public:
  SeededInputs(uint64_t Seed, const WitnessLaunch &Launch)
      : Seed(Seed), Launch(Launch) {}

  std::optional<uint64_t> specialRegister(StringRef Name) override {
    for (auto [Prefix, Sizes] :
         {std::pair{"%ntid.", &Launch.Block}, {"%nctaid.", &Launch.Grid}})
      if (size_t Axis = StringRef("xyz").find(Name.back());
          Name.starts_with(Prefix) && Axis != StringRef::npos)
        return (*Sizes)[Axis];
    if (Name.starts_with("%tid.") || Name.starts_with("%ctaid.") ||
        Name == "%laneid")
      return 0;
    return std::nullopt;
  }

  uint64_t parameter(unsigned Index, uint64_t Offset, StringRef Type) override {
    std::string Name = formatv("parameter {0}", Index);
    if (Offset)
      Name += formatv(" at byte {0}", Offset);
    uint64_t Start = (Index + 1ULL) << (BufferShift - 8) | Offset;
    unsigned Width = ptx::widthOfType(Type);
    std::optional<uint64_t> Bits = recall(Start, Width, [&]() -> uint64_t {
      if (!Offset && Index < Launch.Arguments.size() &&
          Launch.Arguments[Index]) {
        uint64_t Given =
            *Launch.Arguments[Index] & maskTrailingOnes<uint64_t>(Width);
        Readings.push_back(
            formatv(Type[0] == 'f' ? "{0} = {1:x}" : "{0} = {1}", Name, Given));
        return Given;
      }
      if (Type[0] == 'f' || (Type == "b32" && Seed % 2))
        return randomFloat(Start, Width, Name);
      if (Width == 64) {
        Buffers.push_back(Name);
        return uint64_t(Buffers.size()) << BufferShift;
      }
      // A byte may be a bool.
      uint64_t Count = Width == 8 ? random(Start) % 2 : 1 + random(Start) % 9;
      Readings.push_back(formatv("{0} = {1}", Name, Count));
      return Count;
    });
    Contradicted |= !Bits;
    return Bits.value_or(0);
  }

  std::optional<uint64_t> memory(uint64_t Address, StringRef Type) override {
    unsigned Width = ptx::widthOfType(Type);
    if (placeOf(Address).empty() || Width < 16)
      return std::nullopt;
    return recall(Address, Width, [&] {
      return randomFloat(Address, Width, placeOf(Address));
    });
  }

  /// Empty if the address is in no buffer.
  std::string placeOf(uint64_t Address) const {
    constexpr uint64_t MaxOffset = 1 << 24;
    uint64_t Buffer = Address >> BufferShift;
    uint64_t Offset = Address - (Buffer << BufferShift);
    if (Buffer == 0 || Buffer > Buffers.size() || Offset >= MaxOffset)
      return "";
    return formatv("byte {0} of {1}", Offset, Buffers[Buffer - 1]);
  }

  std::vector<std::string> Readings;
  /// The two kernels read one parameter in ways that do not fit together.
  bool Contradicted = false;

private:
  uint64_t random(uint64_t Key) const {
    std::array Words{Seed, Key};
    return xxh3_64bits(ArrayRef(reinterpret_cast<const uint8_t *>(Words.data()),
                                sizeof(Words)));
  }

  /// Near 1, or for later seeds a signed zero now and then. Sixteen such bits
  /// are a fair number both as half and as bf16.
  uint64_t randomFloat(uint64_t Key, unsigned Width, StringRef Name) {
    constexpr uint64_t FirstSeedWithZeros = 32;
    uint64_t Noise = random(Key), Sign = Noise >> 63 << (Width - 1);
    unsigned Varied = Width == 16 ? 8 : Width == 32 ? 24 : 53;
    uint64_t Bits = Sign;
    if (Seed < FirstSeedWithZeros || (Noise >> 60 & 1))
      Bits |=
          (1ULL << (Width - 2)) - (1ULL << Varied) + Noise % (2ULL << Varied);
    Readings.push_back(formatv("{0} = {1:x}", Name, Bits));
    return Bits;
  }

  /// Gives every reader of a byte the same value.
  std::optional<uint64_t> recall(uint64_t Start, unsigned Width,
                                 function_ref<uint64_t()> Make) {
    unsigned Count = Width / 8;
    auto Known = std::distance(Bytes.lower_bound(Start),
                               Bytes.lower_bound(Start + Count));
    if (Known && Known != Count)
      return std::nullopt;
    uint64_t Fresh = Known ? 0 : Make(), Value = 0;
    for (unsigned I = 0; I < Count && I < 8; ++I)
      Value |=
          uint64_t(Bytes.try_emplace(Start + I, Fresh >> 8 * I).first->second)
          << 8 * I;
    return Value;
  }

  uint64_t Seed;
  const WitnessLaunch &Launch;
  std::map<uint64_t, uint8_t> Bytes;
  std::vector<std::string> Buffers;
};

bool mayBeNan(uint64_t Bits, unsigned Width) {
  return any_of(
      std::array{FloatFormat::Half, FloatFormat::Single, FloatFormat::Double},
      [&](FloatFormat Format) {
        return widthOf(Format) == Width &&
               APFloat(semanticsOf(Format), APInt(Width, Bits)).isNaN();
      });
}

/// The last store to each address, if the whole history is such stores.
std::optional<std::map<uint64_t, TermId>> finalStores(TermGraph &G,
                                                      const TraceResult &T) {
  if (T.Problem || !T.Loops.empty())
    return std::nullopt;
  std::map<uint64_t, TermId> Stores;
  for (TermId At = T.Final[GlobalMemory]; At != initialMemory(G);
       At = G[At].Args[0]) {
    std::optional<uint64_t> Address =
        G[At].Kind == Op::Store ? G.asConstant(G[At].Args[1]) : std::nullopt;
    if (!Address)
      return std::nullopt;
    Stores.try_emplace(*Address, G[At].Args[2]);
  }
  // Stores that overlap in part would need merging.
  uint64_t End = 0;
  for (auto [Address, Value] : Stores)
    if (std::exchange(End, Address + G.width(Value) / 8) > Address)
      return std::nullopt;
  return Stores;
}

/// Where threads wait for each other, one of them alone shows nothing.
bool canRunAlone(const ptx::Function &Kernel, const WitnessLaunch &Launch) {
  return Launch.Block == WitnessLaunch().Block ||
         none_of(Kernel.Instructions, [](const ptx::Instruction &I) {
           return I.is(OpcodeFacts::Barrier);
         });
}

/// Such as "<<<4, (16, 16)>>>", with a question mark for what is unset.
std::string chevronsOf(const WitnessLaunch &Launch) {
  auto Spell = [](ArrayRef<std::optional<uint64_t>> Sizes) {
    while (Sizes.size() > 1 && Sizes.back() == 1U)
      Sizes = Sizes.drop_back();
    std::string Text = join(map_range(Sizes,
                                      [](std::optional<uint64_t> Size) {
                                        return Size ? utostr(*Size) : "?";
                                      }),
                            ", ");
    return Sizes.size() > 1 ? "(" + Text + ")" : Text;
  };
  return "<<<" + Spell(Launch.Grid) + ", " + Spell(Launch.Block) + ">>>";
}

} // namespace

std::optional<Witness> findWitness(const Subject &Old, const Subject &New,
                                   ArrayRef<WitnessLaunch> Launches) {
  auto OldFlow = expectedToOptional(ControlFlow::analyse(Old.Function));
  auto NewFlow = expectedToOptional(ControlFlow::analyse(New.Function));
  if (Launches.empty() || !OldFlow || !NewFlow || !Old.Function.IsKernel ||
      any_of(Old.Function.Attributes.keys(),
             [](StringRef Name) {
               return Name == "reqntid" || Name.contains("cluster");
             }) ||
      !haveSameInterface(Old.Function, New.Function))
    return std::nullopt;

  constexpr uint64_t Seeds = 64;
  constexpr size_t MaxReadings = 12, MaxTerms = 2'000'000;
  for (uint64_t Seed = 0, Work = 0; Seed < Seeds && Work < MaxTerms; ++Seed) {
    // Two seeds in a row read an untyped word in both ways.
    const WitnessLaunch &Launch = Launches[Seed / 2 % Launches.size()];
    if (!canRunAlone(Old.Function, Launch) ||
        !canRunAlone(New.Function, Launch))
      continue;
    TermGraph G;
    SeededInputs Inputs(Seed, Launch);
    auto Run = [&](const Subject &Of, const ControlFlow &Flow) {
      return traceFunction(
          G, Of.Module, Of.Function, Flow,
          {.Ptxas = &Of.Ptxas, .UnrollConstantLoops = true, .Inputs = &Inputs});
    };
    TraceResult Before = Run(Old, *OldFlow), After = Run(New, *NewFlow);
    Work += G.size();
    auto Want = finalStores(G, Before), Got = finalStores(G, After);
    if (!Want || !Got || Inputs.Contradicted)
      continue;
    for (const Trace::Action &Store : reverse(After.Actions)) {
      ArrayRef<TermId> What = G[Store.What].Args;
      std::optional<uint64_t> Address =
          G[Store.What].Name == "global" ? G.asConstant(What[0]) : std::nullopt;
      if (!Address || !Want->contains(*Address) || (*Got)[*Address] != What[1])
        continue;
      TermId Expected = (*Want)[*Address];
      std::optional<uint64_t> A = G.asConstant(Expected),
                              B = G.asConstant(What[1]);
      if (!A || !B || A == B || G.width(Expected) != G.width(What[1]) ||
          Inputs.placeOf(*Address).empty() ||
          (mayBeNan(*A, G.width(Expected)) && mayBeNan(*B, G.width(Expected))))
        continue;
      std::string Given =
          join(ArrayRef(Inputs.Readings).take_front(MaxReadings), ", ");
      if (Inputs.Readings.size() > MaxReadings)
        Given += formatv(" and {0} more", Inputs.Readings.size() - MaxReadings);
      return Witness{
          formatv("one thread stores {0:x} to {1}, where the old "
                  "version stores {2:x}{3}; it is the first of {4}, {5}",
                  *B, Inputs.placeOf(*Address), *A,
                  Given.empty() ? "" : ", given " + Given, chevronsOf(Launch),
                  Launch.Origin),
          Store.Instruction};
    }
  }
  return std::nullopt;
}

} // namespace fpin

#include "tools/launches/LaunchFile.h"
#include "support/Formula.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include <cmath>
#include <random>

using namespace llvm;

namespace fpin {
namespace {

unsigned bytesOf(StringRef Type) {
  unsigned Bits = 8;
  Type.drop_until(isDigit).getAsInteger(10, Bits);
  return Bits / 8;
}

class EntryReader {
public:
  EntryReader(const YamlNode &Entry, const bundle::Job &J)
      : Entry(Entry), J(J) {}

  Expected<bundle::Launch> read() {
    for (const YamlNode &Size : itemsOf("sizes")) {
      FPIN_TRY(Value, integer(Size));
      Known[Size.Key] = Value;
    }
    FPIN_CHECK(readArguments());
    FPIN_CHECK(readDimensions("grid", INT32_MAX, L.Grid));
    if (J.RequiredBlock.empty() || Entry.find("block"))
      FPIN_CHECK(readDimensions("block", 1024, L.Block));
    if (const YamlNode *Shared = Entry.find("shared")) {
      FPIN_TRY(Bytes, within(*Shared, 0, 1 << 20));
      L.SharedBytes = Bytes;
    }
    for (const YamlNode &Variable : itemsOf("variables"))
      FPIN_CHECK(readVariable(Variable));
    return std::move(L);
  }

private:
  static constexpr int64_t MaxElements = 1LL << 34;

  ArrayRef<YamlNode> itemsOf(StringRef Key) const {
    const YamlNode *Map = Entry.find(Key);
    return Map ? ArrayRef(Map->Items) : ArrayRef<YamlNode>();
  }

  Expected<int64_t> integer(const YamlNode &N) const {
    FPIN_CHECK(N.expect(YamlNode::Scalar));
    if (N.Text == "true" || N.Text == "false")
      return N.Text == "true";
    Expected<int64_t> Value = evaluate(N.Text, Known);
    return Value ? std::move(Value) : N.complain(toString(Value.takeError()));
  }

  Expected<int64_t> within(const YamlNode &N, int64_t Least,
                           int64_t Most) const {
    FPIN_TRY(Value, integer(N));
    if (Value < Least || Value > Most)
      return N.complain(Twine(Value) + " is not between " + Twine(Least) +
                        " and " + Twine(Most));
    return Value;
  }

  Expected<double> real(const YamlNode &N) const {
    // YAML spells infinity .inf.
    std::string Text = N.Text;
    if (StringRef(Text).ends_with_insensitive(".inf"))
      erase(Text, '.');
    if (double Value = 0; N.Kind == YamlNode::Scalar && !Known.contains(Text) &&
                          !Text.empty() && to_float(Text, Value))
      return Value;
    FPIN_TRY(Whole, integer(N));
    return static_cast<double>(Whole);
  }

  Expected<uint64_t> bits(const YamlNode &N, StringRef Type) const {
    if (!isFloatType(Type))
      return integer(N);
    FPIN_TRY(Value, real(N));
    return bitsOf(Value, Type);
  }

  Error readDimensions(StringRef Key, int64_t Most,
                       std::vector<uint64_t> &Into) const {
    const YamlNode *List = Entry.find(Key);
    if (!List || List->asList().empty() || List->asList().size() > 3)
      return (List ? *List : Entry)
          .complain("'" + Key + "' must have one to three numbers");
    for (const YamlNode &Item : List->asList()) {
      FPIN_TRY(Size, within(Item, 1, Most));
      Into.push_back(Size);
    }
    Into.resize(3, 1);
    return Error::success();
  }

  /// At most \p Count elements, to be repeated.
  Expected<std::string> contents(const YamlNode &N, StringRef Type,
                                 int64_t Count) const {
    // A prime, so that rows of any usual length differ.
    constexpr int64_t MaxDrawn = 1'048'573;
    std::string Bytes;
    auto Append = [&](uint64_t Bits) {
      Bytes.append(reinterpret_cast<const char *>(&Bits), bytesOf(Type));
    };
    const YamlNode *Range = N.find("range");
    if (const YamlNode *Values = N.find("values")) {
      if (Range || Values->asList().empty())
        return N.complain("give either a range, or at least one value");
      for (const YamlNode &Item : Values->asList().take_front(Count)) {
        FPIN_TRY(Bits, bits(Item, Type));
        Append(Bits);
      }
      return Bytes;
    }
    if (Range && (Range->Kind != YamlNode::List || Range->Items.size() != 2))
      return Range->complain("a range is [least, most]");
    FPIN_TRY(Least, Range               ? real(Range->Items[0])
                    : isFloatType(Type) ? -2.0
                                        : 0.0);
    FPIN_TRY(Most, Range               ? real(Range->Items[1])
                   : isFloatType(Type) ? 2.0
                                       : 1.0);
    if (Range && (!std::isfinite(Most - Least) || Least > Most))
      return Range->complain("a range is [least, most], and finite");
    std::mt19937_64 Random(xxh3_64bits(N.Key));
    for (int64_t Index = 0; Index < std::min(Count, MaxDrawn); ++Index) {
      double Share = std::ldexp(static_cast<double>(Random() >> 11), -53);
      Append(bitsOf(isFloatType(Type)
                        ? Least + Share * (Most - Least)
                        : std::floor(Least + Share * (Most - Least + 1)),
                    Type));
    }
    return Bytes;
  }

  Error addBuffer(const YamlNode &N, StringRef Type, int64_t Count) {
    FPIN_TRY(Bytes, contents(N, Type, Count));
    L.Buffers.push_back({"", "", std::move(Bytes), bundle::Buffer::Memory,
                         uint64_t(Count) * bytesOf(Type)});
    return Error::success();
  }

  Error readPointer(const YamlNode &N, size_t Index) {
    if (N.Kind == YamlNode::Null)
      return Error::success();
    FPIN_CHECK(
        N.allowOnly({"elements", "range", "values", "offset", "same_as"}));
    const std::string &Type = J.Fields[Index].Type;
    if (const YamlNode *Offset = N.find("offset")) {
      FPIN_TRY(Elements, within(*Offset, 0, MaxElements));
      L.Values[Index] = Elements * bytesOf(Type);
    }
    if (const YamlNode *Alias = N.find("same_as")) {
      for (size_t Other = 0; Other < Index; ++Other)
        if (J.Fields[Other].Name == Alias->Text)
          L.Targets[Index] = L.Targets[Other];
      return L.Targets[Index] ? Error::success()
                              : Alias->complain("'" + Alias->Text +
                                                "' is no earlier pointer");
    }
    FPIN_TRY(Given, N.need("elements", YamlNode::Scalar));
    FPIN_TRY(Count, within(Given, 1, MaxElements));
    L.Targets[Index] = L.Buffers.size() + 1;
    return addBuffer(N, Type, Count);
  }

  Error readTexture(const YamlNode &N, size_t Index) {
    FPIN_CHECK(N.allowOnly({"range", "values"}));
    if (!J.Sampled.Channels)
      return Error::success();
    bundle::Texture &T =
        L.Textures.emplace_back(J.Sampled.as(J.Fields[Index].Type == "surf"));
    T.Buffer = L.Buffers.size();
    L.Targets[Index] = T.Buffer + 1;
    return addBuffer(N, T.type(),
                     static_cast<int64_t>(T.bytes() / bytesOf(T.type())));
  }

  Error readArguments() {
    static const YamlNode None{YamlNode::Map};
    const YamlNode &Given =
        Entry.find("arguments") ? *Entry.find("arguments") : None;
    FPIN_CHECK(Given.allowOnly(SmallVector<StringRef>(map_range(
        J.Fields, [](const bundle::Field &F) { return StringRef(F.Name); }))));
    L.Values = L.Targets = std::vector<uint64_t>(J.Fields.size());
    // Numbers come first, since the sizes of buffers may name them.
    for (bool Numbers : {true, false})
      for (auto [Index, F] : enumerate(J.Fields)) {
        const YamlNode *N = Given.find(F.Name);
        bool IsObject = F.Type == "tex" || F.Type == "surf";
        if (!N)
          return Entry.complain("the argument '" + F.Name + "' is missing");
        if (Numbers == (F.IsPointer || IsObject))
          continue;
        if (!Numbers) {
          FPIN_CHECK(F.IsPointer ? readPointer(*N, Index)
                                 : readTexture(*N, Index));
          continue;
        }
        FPIN_TRY(Bits, bits(*N, F.Type));
        L.Values[Index] = Bits;
        if (!isFloatType(F.Type))
          Known.try_emplace(F.Name, Bits);
      }
    return Error::success();
  }

  Error readVariable(const YamlNode &N) {
    constexpr std::array Types{"f16", "bf16", "f32", "f64", "bool",
                               "i8",  "i16",  "i32", "i64"};
    FPIN_CHECK(N.allowOnly({"type", "range", "values"}));
    auto It = find_if(J.Variables, [&](const bundle::Variable &V) {
      return variableName(V.Name) == N.Key;
    });
    if (It == J.Variables.end())
      return N.complain("the kernel uses no variable '" + N.Key + "'");
    std::string Type = N.find("type") ? N.find("type")->Text : "f32";
    if (!is_contained(Types, Type))
      return N.complain(
          "a type is one of " +
          join(SmallVector<StringRef>(Types.begin(), Types.end()), ", "));
    FPIN_TRY(Bytes, contents(N, Type, 1 << 16));
    L.Buffers.push_back({It->Name, "", std::move(Bytes),
                         bundle::Buffer::Variable, bundle::Buffer::Endless});
    return Error::success();
  }

  const YamlNode &Entry;
  const bundle::Job &J;
  Sizes Known;
  bundle::Launch L{.Origin = bundle::Launch::Declared};
};

} // namespace

uint64_t bitsOf(double Value, StringRef Type) {
  if (!isFloatType(Type))
    return static_cast<int64_t>(std::clamp(Value, -0x1p62, 0x1p62));
  APFloat Number(Value);
  bool Inexact = false;
  Number.convert(Type == "f16"    ? APFloat::IEEEhalf()
                 : Type == "bf16" ? APFloat::BFloat()
                 : Type == "f64"  ? APFloat::IEEEdouble()
                                  : APFloat::IEEEsingle(),
                 APFloat::rmNearestTiesToEven, &Inexact);
  return Number.bitcastToAPInt().getZExtValue();
}

Expected<LaunchFile> LaunchFile::read(const std::string &Path) {
  FPIN_TRY(Root, readYaml(Path, LaunchFileVersion));
  FPIN_CHECK(Root.allowOnly({"version", "launches"}));
  FPIN_TRY(List, Root.need("launches", YamlNode::List));
  for (const YamlNode &Entry : List.Items) {
    FPIN_CHECK(Entry.allowOnly({"kernel", "sizes", "grid", "block", "shared",
                                "arguments", "variables", "of"}));
    if (const YamlNode *Of = Entry.find("of");
        Of && Of->Text != "old" && Of->Text != "new")
      return Of->complain("`of` is old or new");
    FPIN_CHECK(Entry.need("kernel", YamlNode::Scalar).takeError());
    for (StringRef Key : {"sizes", "arguments", "variables"})
      if (const YamlNode *Map = Entry.find(Key))
        FPIN_CHECK(Map->expect(YamlNode::Map));
  }
  LaunchFile Result;
  Result.Entries = List.Items;
  return Result;
}

std::vector<const YamlNode *> LaunchFile::entriesFor(StringRef Symbol) const {
  std::vector<const YamlNode *> Found;
  for (const YamlNode &Entry : Entries)
    if (isKernelNamed(Symbol, Entry.find("kernel")->Text))
      Found.push_back(&Entry);
  return Found;
}

Expected<bundle::Launch> declaredLaunch(const YamlNode &Entry,
                                        const bundle::Job &J) {
  return EntryReader(Entry, J).read();
}

} // namespace fpin

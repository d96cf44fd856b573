#include "verify/isa/Cubin.h"
#include "support/Cache.h"
#include "verify/isa/Ptx.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace fpin {
namespace {

using Elf = object::ELF64LEFile;

struct Symbol {
  std::string Name;
  const Elf::Elf_Sym *Entry;
};

constexpr unsigned InstructionBytes = 16;
/// In a symbol's st_other.
constexpr unsigned KernelMark = 0x10;

Expected<std::vector<Symbol>> symbolsOf(const Elf &File,
                                        Elf::Elf_Shdr_Range Sections) {
  std::vector<Symbol> Symbols;
  for (const Elf::Elf_Shdr &Section : Sections) {
    if (Section.sh_type != ELF::SHT_SYMTAB)
      continue;
    FPIN_TRY(Names, File.getStringTableForSymtab(Section));
    FPIN_TRY(Entries, File.symbols(&Section));
    for (const Elf::Elf_Sym &Entry : Entries) {
      FPIN_TRY(Name, Entry.getName(Names));
      Symbols.push_back({ptx::stableName(Name), &Entry});
    }
  }
  return Symbols;
}

/// Relocations name their symbols by an index, which any edit may move.
Expected<std::string> describeRelocations(const Elf &File,
                                          const Elf::Elf_Shdr &Section,
                                          ArrayRef<Symbol> Symbols) {
  std::string Text;
  auto Describe = [&](const auto &Entry, int64_t Addend) {
    uint32_t Index = Entry.getSymbol(false);
    Text += (Twine(static_cast<uint64_t>(Entry.r_offset)) + " " +
             Twine(Entry.getType(false)) + " " +
             (Index < Symbols.size() ? Symbols[Index].Name : "?") + " " +
             Twine(Addend) + ";")
                .str();
  };
  if (Section.sh_type == ELF::SHT_RELA) {
    FPIN_TRY(Entries, File.relas(Section));
    for (const Elf::Elf_Rela &Entry : Entries)
      Describe(Entry, Entry.r_addend);
  } else {
    FPIN_TRY(Entries, File.rels(Section));
    for (const Elf::Elf_Rel &Entry : Entries)
      Describe(Entry, 0);
  }
  return Text;
}

/// .nv.info is a list of (format, attribute, size) headers; those of format 4
/// are followed by that many bytes.
void forEachAttribute(
    ArrayRef<uint8_t> Info,
    function_ref<void(uint8_t Name, uint32_t Symbol, uint32_t Value)> Take) {
  using namespace support::endian;
  while (Info.size() >= 4) {
    size_t Size = Info[0] == 4 ? read16le(&Info[2]) : 0;
    if (Info.size() < 4 + Size)
      return;
    if (Size == 8)
      Take(Info[1], read32le(&Info[4]), read32le(&Info[8]));
    Info = Info.drop_front(4 + Size);
  }
}

void readCosts(ArrayRef<uint8_t> Info, ArrayRef<Symbol> Symbols,
               std::map<std::string, Cost> &Costs) {
  constexpr uint8_t FrameSize = 0x11, RegisterCount = 0x2f;
  forEachAttribute(Info, [&](uint8_t Name, uint32_t Symbol, uint32_t Value) {
    if (Symbol < Symbols.size() && Name == RegisterCount)
      Costs[Symbols[Symbol].Name].Registers = Value;
    else if (Symbol < Symbols.size() && Name == FrameSize)
      Costs[Symbols[Symbol].Name].StackBytes = Value;
  });
}

void readParameterBank(ArrayRef<uint8_t> Info, Banks &Of) {
  constexpr uint8_t ParameterBank = 0x0a;
  forEachAttribute(Info, [&](uint8_t Name, uint32_t, uint32_t SizeAndOffset) {
    if (Name == ParameterBank)
      Of.FirstParameter = SizeAndOffset & 0xffff;
  });
}

unsigned countInstructions(ArrayRef<uint8_t> Text) {
  // Code is padded to its alignment with NOPs, whose opcode is 0x918.
  unsigned Count = 0;
  for (size_t At = 0; At + InstructionBytes <= Text.size();
       At += InstructionBytes)
    Count += (support::endian::read16le(&Text[At]) & 0xfff) != 0x918;
  return Count;
}

} // namespace

/// Registers are handed out in eights, so a smaller rise is often free.
static uint64_t registersTaken(const Cost &Of) {
  return alignTo(Of.Registers, 8);
}

bool isCheaper(const Cost &A, const Cost &B) {
  return std::tuple(A.StackBytes, registersTaken(A), A.Instructions) <
         std::tuple(B.StackBytes, registersTaken(B), B.Instructions);
}

std::string describeRise(const Cost &Before, const Cost &After) {
  constexpr unsigned FreeInstructions = 8;
  std::vector<std::string> Rises;
  if (registersTaken(After) > registersTaken(Before))
    Rises.push_back(formatv("{0} registers, up from {1}", After.Registers,
                            Before.Registers));
  if (After.StackBytes > Before.StackBytes)
    Rises.push_back(formatv("{0} bytes of stack and spills, up from {1}",
                            After.StackBytes, Before.StackBytes));
  if (After.Instructions >
      Before.Instructions + Before.Instructions / 20 + FreeInstructions)
    Rises.push_back(formatv("{0} instructions, up from {1}", After.Instructions,
                            Before.Instructions));
  return join(Rises, "; ");
}

Expected<Cubin> Cubin::parse(std::string Bytes) {
  Cubin Result;
  Result.Bytes = std::move(Bytes);
  FPIN_TRY(File, Elf::create(Result.Bytes));
  FPIN_TRY(Sections, File.sections());
  FPIN_TRY(Symbols, symbolsOf(File, Sections));

  std::set<std::string> Kernels;
  std::set<std::string> Shared;
  for (const Symbol &S : Symbols)
    if (S.Entry->getType() == ELF::STT_FUNC && S.Entry->st_other & KernelMark)
      Kernels.insert(S.Name);

  std::map<std::string, std::set<std::string>> Parts;
  for (auto [Index, Section] : enumerate(Sections)) {
    FPIN_TRY(FullName, File.getSectionName(Section));
    std::string Name = ptx::stableName(FullName), Description;
    StringRef Kind = Name;
    bool Relocates = Kind.consume_front(".rela") || Kind.consume_front(".rel");
    bool IsOwned =
        Kind.starts_with(".text.") || Kind.starts_with(".nv.constant") ||
        Kind.starts_with(".nv.shared.") || Kind.starts_with(".nv.local.");
    if (!IsOwned && !Kind.starts_with(".nv.global") &&
        !Kind.starts_with(".nv.info"))
      continue;
    // Older toolkits give shared and global memory types of their own.
    bool HasBytes = Section.sh_type != ELF::SHT_NOBITS &&
                    !Kind.starts_with(".nv.shared.") && Kind != ".nv.global";
    FPIN_TRY(Contents,
             HasBytes ? File.getSectionContents(Section) : ArrayRef<uint8_t>());
    if (Kind == ".nv.info") {
      readCosts(Contents, Symbols, Result.Costs);
      continue;
    }
    if (Kind.consume_front(".nv.info.")) {
      readParameterBank(Contents, Result.Constants[Kind.str()]);
      continue;
    }
    if (StringRef Owner = Name; Owner.consume_front(".nv.constant2."))
      Result.Constants[Owner.str()].Literals = toStringRef(Contents);
    if (Relocates) {
      FPIN_TRY(Relocations, describeRelocations(File, Section, Symbols));
      Description = Relocations;
    } else {
      Description =
          std::to_string(Section.sh_size) + toStringRef(Contents).str();
    }
    Kind.consume_front(".nv");
    std::string Owner =
        IsOwned ? Kind.drop_front().split('.').second.str() : "";
    if (Kind.starts_with(".text.") && !Relocates)
      Result.Costs[Owner].Instructions = countInstructions(Contents);
    if (Relocates && Description.empty())
      continue;
    Parts[Owner].insert(digest({Name, Description}));
    if (Kernels.contains(Owner))
      continue;
    Shared.insert(digest({Name, Description}));
    // The host finds a variable by its name, so the layout counts too.
    for (const Symbol &S : Symbols)
      if (S.Entry->st_shndx == Index && !Relocates)
        Shared.insert(digest({Name, S.Name, std::to_string(S.Entry->st_value),
                              std::to_string(S.Entry->st_size)}));
  }
  for (const auto &[Owner, Digests] : Parts)
    Result.Code[Owner] = join(Digests, "");
  Result.SharedData = digest({join(Shared, "")});
  return Result;
}

std::string Cubin::codeOf(StringRef Function) const {
  auto It = Code.find(ptx::stableName(Function));
  return It == Code.end() ? "" : It->second;
}

bool Cubin::isPartOf(const Cubin &Whole) const {
  return all_of(Code, [&](const auto &Entry) {
    return Entry.first.empty() || Whole.codeOf(Entry.first) == Entry.second;
  });
}

Banks Cubin::banksOf(StringRef Kernel) const {
  auto It = Constants.find(ptx::stableName(Kernel));
  return It == Constants.end() ? Banks() : It->second;
}

Cost Cubin::costOf(StringRef Function) const {
  auto It = Costs.find(ptx::stableName(Function));
  return It == Costs.end() ? Cost() : It->second;
}

} // namespace fpin

#include "tools/scenarios/GivenScenarios.h"
#include "tools/launches/LaunchFile.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

using Extents = std::array<uint64_t, 3>;

Extents extentsOf(std::vector<uint64_t> Given) {
  Given.resize(3, 1);
  return {Given[0], Given[1], Given[2]};
}

/// Such as "4" or "(16, 16)".
std::string spell(ArrayRef<uint64_t> Sizes) {
  while (Sizes.size() > 1 && Sizes.back() == 1)
    Sizes = Sizes.drop_back();
  return formatv(Sizes.size() > 1 ? "({0:$[, ]})" : "{0:$[, ]}",
                 iterator_range(Sizes));
}

Script::Argument argumentFor(const bundle::Field &F, uint64_t Bits) {
  return {static_cast<unsigned>(F.Parameter),
          static_cast<unsigned>(F.Offset),
          static_cast<unsigned>(F.Size),
          Script::Argument::Number,
          Bits,
          F.Name,
          F.Type};
}

class FixedScenario : public Scenario {
public:
  explicit FixedScenario(std::array<Script, 2> Scripts)
      : Scripts(std::move(Scripts)) {}
  Expected<std::array<Script, 2>> scriptsAt(const Sizes &) override {
    return Scripts;
  }

private:
  std::array<Script, 2> Scripts;
};

class MadeUpScenario : public Scenario {
public:
  MadeUpScenario(std::array<Script::Launch, 2> Launches,
                 std::vector<bundle::Field> Fields,
                 std::vector<std::optional<uint64_t>> Known)
      : Launches(std::move(Launches)), Fields(std::move(Fields)),
        Known(std::move(Known)) {}

  Expected<std::array<Script, 2>> scriptsAt(const Sizes &Chosen) override {
    std::array<Script, 2> Both;
    for (auto [Own, Shape] : zip(Both, Launches)) {
      Script::Launch Made = Shape;
      for (auto [F, Bits] : zip(Fields, Known)) {
        auto Size = Chosen.find(F.Name);
        Script::Argument &Given = Made.Arguments.emplace_back(argumentFor(
            F, Size == Chosen.end() ? Bits.value_or(0) : Size->second));
        if (F.IsPointer) {
          Given.Kind = Script::Argument::Pointer;
          Own.Buffers.push_back({F.Name, F.Type});
        } else if (!Bits && Size == Chosen.end()) {
          Given.Kind = Script::Argument::Symbol;
        }
      }
      Own.Steps.emplace_back(std::move(Made));
    }
    return Both;
  }

private:
  std::array<Script::Launch, 2> Launches;
  std::vector<bundle::Field> Fields;
  std::vector<std::optional<uint64_t>> Known;
};

/// Whether either version reads this register.
bool mentions(const Contest &Of, unsigned Side, StringRef Name) {
  for (const ptx::Function *F :
       reachOf(Of.Builds[Side]->ptx(), *Of.Kernels[Side]).Functions)
    for (const ptx::Instruction &I : F->Instructions)
      if (any_of(I.Operands,
                 [&](const ptx::Operand &Each) { return Each.Name == Name; }))
        return true;
  return false;
}

bool reads(const Contest &Of, StringRef Name) {
  return mentions(Of, 0, Name) || mentions(Of, 1, Name);
}

bool takesDynamicShared(const Contest &Of, unsigned Side) {
  return any_of(Of.Builds[Side]->ptx().Variables,
                [&](const ptx::Variable &Each) {
                  return Each.Space == StateSpace::Shared && Each.External &&
                         mentions(Of, Side, Each.Name);
                });
}

} // namespace

std::unique_ptr<Scenario> fixedScenario(std::array<Script, 2> Scripts,
                                        std::string Origin, Sizes Shown) {
  auto Made = std::make_unique<FixedScenario>(std::move(Scripts));
  Made->Origin = std::move(Origin);
  Made->Fixed = std::move(Shown);
  return Made;
}

Sizes integersOf(const Script &Given) {
  Sizes Found;
  for (const Script::Argument &Each :
       std::get<Script::Launch>(Given.Steps[0]).Arguments)
    if (Each.Kind == Script::Argument::Number && !isFloatType(Each.Type) &&
        Each.Size)
      Found[Each.Name] = SignExtend64(Each.Bits, 8 * std::min(Each.Size, 8U));
  return Found;
}

Expected<Script> scriptOf(const GpuRequest &Kernel, const bundle::Launch &Given,
                          KernelCodes &Codes, Compiled &Built) {
  constexpr uint64_t MaxIntegerBytes = 1 << 22;
  FPIN_TRY(Code, Codes.of(Built, *Kernel.Kernel));
  FPIN_TRY(Job, describeJob(Kernel));
  if (!Given.Textures.empty() ||
      any_of(Given.Cluster, [](uint64_t Each) { return Each > 1; }))
    return refuse(Cause::UnknownInstruction,
                  "fpin cannot run a launch with textures or clusters");
  Script Made;
  Script::Launch Launch{
      &Code, extentsOf(Given.Grid),
      extentsOf(Given.Block.empty() ? Job.RequiredBlock : Given.Block),
      std::max<uint64_t>(Given.SharedBytes, Built.sharedBytes())};
  // A recorded CUDA launch has the bytes of its parameters, and not values.
  SmallVector<size_t> Parameters;
  for (auto [Number, Each] : enumerate(Given.Buffers))
    if (Each.Role == bundle::Buffer::Parameter)
      Parameters.push_back(Number);
  std::map<uint64_t, std::string> Names;
  for (auto [At, F] : enumerate(Job.Fields)) {
    uint64_t Bits = 0, Target = 0;
    if (At < Given.Values.size()) {
      std::tie(Bits, Target) = std::pair(Given.Values[At], Given.Targets[At]);
    } else if (F.Parameter < Parameters.size()) {
      StringRef Bytes =
          StringRef(Given.Buffers[Parameters[F.Parameter]].Bytes.view())
              .substr(F.Offset, F.Size);
      std::memcpy(&Bits, Bytes.data(), std::min(Bytes.size(), sizeof(Bits)));
      for (const bundle::Pointer &Each : Given.Pointers)
        if (Each.Buffer == Parameters[F.Parameter] && Each.Offset == F.Offset)
          std::tie(Bits, Target) =
              std::pair(Each.TargetOffset, Each.Target + 1);
    }
    Script::Argument &Own = Launch.Arguments.emplace_back(argumentFor(F, Bits));
    if (!Target)
      continue;
    const bundle::Buffer &Memory = Given.Buffers[Target - 1];
    auto [Name, IsNew] = Names.try_emplace(Target, F.Name);
    if (IsNew)
      Made.Buffers.push_back(
          {F.Name, F.Type, Memory.size(), false,
           isFloatType(F.Type) || Memory.Bytes.size() > MaxIntegerBytes
               ? ""
               : std::string(Memory.Bytes.view())});
    Own.Kind = Script::Argument::Pointer;
    Own.Name = Name->second;
  }
  Made.Steps.emplace_back(std::move(Launch));
  return Made;
}

Expected<Scenarios> givenScenarios(Contest &Of,
                                   const std::array<GpuRequest, 2> &Both) {
  if (Both[0].Launches.size() != Both[1].Launches.size())
    return refuse(Cause::LaunchUnknown,
                  "the launch file has " +
                      counted(Both[0].Launches.size(), "entry") +
                      " for the old version, and " +
                      utostr(Both[1].Launches.size()) + " for the new");
  Scenarios All;
  for (auto [Number, Old, New] :
       enumerate(Both[0].Launches, Both[1].Launches)) {
    FPIN_TRY(Before, scriptOf(Both[0], Old, Of.Codes, *Of.Builds[0]));
    FPIN_TRY(After, scriptOf(Both[1], New, Of.Codes, *Of.Builds[1]));
    const auto &Launch = std::get<Script::Launch>(After.Steps[0]);
    std::string Origin = formatv(
        "{0} launch {1}, <<<{2}, {3}>>>",
        New.Origin == bundle::Launch::Declared ? "declared" : "recorded",
        Number + 1, spell(Launch.Grid), spell(Launch.Block));
    std::vector<std::string> Floats;
    for (const Script::Argument &Each : Launch.Arguments)
      if (Each.Kind == Script::Argument::Number && isFloatType(Each.Type))
        Floats.push_back(Each.Name);
    if (!Floats.empty())
      Origin += " with its own " + join(Floats, ", ");
    Sizes Shown = integersOf(Before);
    All.push_back(
        fixedScenario({std::move(Before), std::move(After)}, Origin, Shown));
  }
  return All;
}

Expected<Scenarios> madeUpScenarios(Contest &Of, const GpuRequest &Described) {
  constexpr uint64_t AmpleShared = 48 << 10;
  FPIN_TRY(Job, describeJob(Described));
  if (!llvm::equal(Of.Kernels[0]->Parameters, Of.Kernels[1]->Parameters,
                   [](const ptx::Variable *A, const ptx::Variable *B) {
                     return A->Size == B->Size;
                   }))
    return refuse(Cause::InterfaceChanged,
                  "the two kernels take other parameters, and the source shows "
                  "no launch");
  if (!Described.Tile && takesDynamicShared(Of, 1) &&
      !takesDynamicShared(Of, 0))
    return refuse(Cause::LaunchUnknown,
                  "only the new version needs dynamic shared memory, and the "
                  "source shows no launch");
  std::vector<Extents> Blocks{{32, 1, 1}, {256, 1, 1}};
  if (reads(Of, "%tid.y"))
    Blocks = {{16, 16, 1}, {32, 8, 1}};
  if (threadLimitOf(*Of.Kernels[1]) < threadLimitOf(*Of.Kernels[0]))
    Blocks.push_back({threadLimitOf(*Of.Kernels[0]), 1, 1});
  if (!Job.RequiredBlock.empty() || !Described.Block.empty())
    Blocks = {extentsOf(Job.RequiredBlock.empty() ? Described.Block
                                                  : Job.RequiredBlock)};

  // The constants that all the source's launches pass are part of the kernel.
  std::vector<std::optional<uint64_t>> Known(Job.Fields.size());
  std::vector<Scenario::Size> Free;
  for (auto [At, F] : enumerate(Job.Fields)) {
    if (At < Described.Constants.size())
      Known[At] = Described.Constants[At];
    if (!Known[At] && !F.IsPointer && !isFloatType(F.Type))
      Free.push_back(
          {F.Name,
           At < Described.Multiples.size() ? Described.Multiples[At] : 1,
           F.Type == "bool" ? 1 : maxIntN(8 * std::min<uint64_t>(F.Size, 4))});
  }
  Scenarios All;
  for (const Extents &Block : Blocks) {
    std::array<Script::Launch, 2> Launches;
    for (auto [Own, Built, Kernel] : zip(Launches, Of.Builds, Of.Kernels)) {
      FPIN_TRY(Code, Of.Codes.of(*Built, *Kernel));
      // Triton compiles its block in.
      Own = {&Code,
             {3, 1U + reads(Of, "%ctaid.y"), 1U + reads(Of, "%ctaid.z")},
             Described.Tile ? extentsOf(Kernel->Attributes.lookup("reqntid"))
                            : Block,
             std::max<uint64_t>(Built->sharedBytes(), AmpleShared)};
    }
    auto Made = std::make_unique<MadeUpScenario>(Launches, Job.Fields, Known);
    Made->Origin = "the made-up launch <<<" + spell(Launches[1].Grid) + ", " +
                   spell(Launches[1].Block) + ">>>";
    Made->Free = Free;
    Made->IsMadeUp = true;
    All.push_back(std::move(Made));
  }
  return All;
}

} // namespace fpin

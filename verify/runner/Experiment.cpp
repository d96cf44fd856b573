#include "verify/runner/Experiment.h"
#include "verify/runner/Values.h"
#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <utility>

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

Guess guessFor(const bundle::Job &J, unsigned Shape) {
  if (!J.Tile)
    return Guesses[Shape % Guesses.size()];
  // Triton may have been promised a multiple of 16.
  uint64_t Size =
      (J.Tile + 15) / 16 * 16 * TileCounts[Shape % TileCounts.size()];
  return {Size, Size, Size, 32, 1};
}

/// A part of the arena that one name and type describe.
struct Region {
  std::string Name, Type;
  size_t Start, Size;
  /// Where its element 0 is.
  size_t Lead;
};

constexpr size_t BufferBytes = 1 << 21;
/// A buffer reaches this far below its pointer, for stencils.
constexpr size_t LeadBytes = 1 << 16;
/// Random numbers are slow to make, so a buffer repeats a stretch of this size.
constexpr size_t PatternBytes = size_t(8) * 32749;
constexpr unsigned SharedLimit = 48 << 10;

using Bytes = std::vector<uint8_t>;
/// The buffers, then each variable.
using Snapshot = std::vector<Bytes>;

template <size_t Size>
void setText(std::array<char, Size> &To, const std::string &Text) {
  Text.copy(To.data(), Size - 1);
}

class LoadedProgram {
public:
  LoadedProgram(Driver &Gpu, const bundle::Bundle &B, const bundle::Program &P)
      : Gpu(Gpu), Module(Gpu.loadModule(B.Cubins[P.Cubin])),
        Kernel(Gpu.function(Module, P.Kernel)) {
    for (const std::string &Name : P.Variables) {
      DeviceRange Range = Variables.emplace_back(Gpu.variable(Module, Name));
      Gpu.download(Initial.emplace_back(Range.Size).data(), Range.Address,
                   Range.Size);
    }
  }
  LoadedProgram(const LoadedProgram &) = delete;
  ~LoadedProgram() {
    // During an error the process is about to end anyway.
    if (!std::uncaught_exceptions())
      Gpu.unloadModule(Module);
  }

  Driver &Gpu;
  Handle Module, Kernel;
  std::vector<DeviceRange> Variables;
  std::vector<Bytes> Initial;
};

class Experiment {
public:
  Experiment(Driver &Gpu, const bundle::Bundle &B, const bundle::Job &J,
             unsigned Shape, const std::function<void(const Event &)> &Report)
      : Gpu(Gpu), B(B), J(J), Shape(Shape), Sizes(guessFor(J, Shape)),
        Recorded(J.Launches.empty() ? nullptr : &J.Launches[Shape]),
        Report(Report), Reference(Gpu, B, J.Reference) {
    for (const bundle::Program &P : J.Candidates)
      Candidates.emplace_back(Gpu, B, P);
    layOut();
    Arena = Gpu.allocate(2 * ArenaBytes);
    chooseLaunch();
  }

  void run(std::vector<bool> &Noticed) {
    for (Range From :
         std::span(AllRanges).first(Recorded ? 1 : AllRanges.size())) {
      Recorded ? restore() : prepare(From);
      Snapshot Want = execute(Reference);
      if (differ(Want, execute(Reference))) {
        for (size_t Index = 0; Index < Candidates.size(); ++Index)
          Report({Event::Unstable, static_cast<int>(Index)});
        continue;
      }
      for (size_t Index = 0; Index < Candidates.size(); ++Index)
        Report(judge(Want, static_cast<int>(Index)));
      runControls(Noticed);
    }
    Gpu.release(Arena);
  }

private:
  void layOut() {
    auto Add = [&](Region New) {
      constexpr size_t Alignment = 256;
      New.Start = ArenaBytes;
      ArenaBytes += (New.Size + Alignment - 1) / Alignment * Alignment;
      Buffers.push_back(std::move(New));
    };
    if (Recorded) {
      for (const bundle::Buffer &Each : Recorded->Buffers)
        Add({Each.Name, Each.Type, 0, Each.Bytes.size(), 0});
    } else {
      for (const bundle::Field &F : J.Fields)
        if (F.IsPointer)
          Add({F.Name, F.Type, 0, BufferBytes, LeadBytes});
    }
    // One buffer more takes what runs over the end of the last.
    ArenaBytes += BufferBytes;
    if (!Buffers.empty())
      Buffers.back().Size = ArenaBytes - Buffers.back().Start;
  }

  void restore() {
    Bytes Memory(ArenaBytes);
    for (size_t Index = 0; Index < Buffers.size(); ++Index)
      std::ranges::copy(Recorded->Buffers[Index].Bytes,
                        &Memory[Buffers[Index].Start]);
    Gpu.upload(Arena + ArenaBytes, Memory.data(), ArenaBytes);
    for (uint64_t Size : J.ParameterSizes)
      Parameters.emplace_back(Size);
    for (size_t Index = 0; Index < J.Fields.size(); ++Index) {
      const bundle::Field &F = J.Fields[Index];
      uint64_t Bits = Recorded->Values[Index];
      if (uint64_t Target = Recorded->Targets[Index])
        Bits += Arena + Buffers[Target - 1].Start;
      std::memcpy(Parameters[F.Parameter].data() + F.Offset, &Bits, F.Size);
    }
  }

  std::string describeLaunch() const {
    std::string Blocks =
        std::to_string(How.Grid[0] * How.Grid[1] * How.Grid[2]) +
        " blocks of " +
        std::to_string(How.Block[0] * How.Block[1] * How.Block[2]) + " threads";
    if (Recorded)
      return "a recorded launch, " + Blocks;
    return nameOf(Values) + (" values, " + Blocks) + ", integers " +
           std::to_string(Sizes.First) + "/" + std::to_string(Sizes.Middle) +
           "/" + std::to_string(Sizes.Last);
  }

  void chooseLaunch() {
    unsigned Threads =
        std::min(Sizes.Threads, Gpu.maxThreads(Reference.Kernel));
    unsigned Static = Gpu.staticSharedBytes(Reference.Kernel);
    for (const LoadedProgram &P : Candidates) {
      Threads = std::min(Threads, Gpu.maxThreads(P.Kernel));
      Static = std::max(Static, Gpu.staticSharedBytes(P.Kernel));
    }
    How = {{Sizes.Blocks, 1, 1},
           {std::bit_floor(Threads), 1, 1},
           SharedLimit - std::min(Static, SharedLimit)};
    while (J.BlockDimensions > 1 && How.Block[0] >= 4 * How.Block[1]) {
      How.Block[0] /= 2;
      How.Block[1] *= 2;
    }
    if (!J.RequiredBlock.empty())
      How.Block = {1, 1, 1};
    std::ranges::copy(J.RequiredBlock, How.Block.begin());
    if (Recorded)
      std::ranges::copy(Recorded->Grid, How.Grid.begin());
    for (const bundle::Program &P : J.Candidates)
      How.SharedBytes = std::max<uint64_t>(
          {How.SharedBytes, P.SharedBytes, J.Reference.SharedBytes});
  }

  void prepare(Range From) {
    Values = From;
    uint64_t Seed = (Shape * AllRanges.size() + static_cast<size_t>(From))
                    << 16;
    uint64_t IndexBound =
        std::min({Sizes.First, Sizes.Middle, Sizes.Last, uint64_t(32)});
    Bytes Memory(ArenaBytes);
    for (size_t Index = 0; Index < Buffers.size(); ++Index) {
      std::span Buffer(&Memory[Index * BufferBytes], BufferBytes);
      const std::string &Type = Buffers[Index].Type;
      fill(Buffer.first(PatternBytes), ElementType::named(Type), From,
           Type == "bool" ? 2 : IndexBound, ++Seed);
      for (size_t At = PatternBytes; At < BufferBytes; At += PatternBytes)
        std::memcpy(&Buffer[At], Buffer.data(),
                    std::min(PatternBytes, BufferBytes - At));
    }
    Gpu.upload(Arena + ArenaBytes, Memory.data(), ArenaBytes);

    Parameters.clear();
    for (uint64_t Size : J.ParameterSizes)
      Parameters.emplace_back(Size);
    auto IsSize = [](const bundle::Field &F) {
      return !F.IsPointer && F.Type.starts_with("i");
    };
    std::mt19937_64 Random(++Seed);
    size_t SizesLeft = std::ranges::count_if(J.Fields, IsSize),
           SizeCount = SizesLeft;
    DeviceAddress NextBuffer = Arena + LeadBytes;
    for (const bundle::Field &F : J.Fields) {
      // One extreme scalar would spoil every thread's result.
      uint64_t Bits =
          draw(ElementType::named(F.Type),
               From == Range::Ordinary ? From : Range::Positive, 2, Random);
      if (F.IsPointer)
        Bits = std::exchange(NextBuffer, NextBuffer + BufferBytes);
      else if (IsSize(F))
        Bits = SizesLeft-- == SizeCount ? Sizes.First
               : SizesLeft              ? Sizes.Middle
                                        : Sizes.Last;
      std::memcpy(Parameters[F.Parameter].data() + F.Offset, &Bits, F.Size);
    }
  }

  Snapshot execute(LoadedProgram &P, int Subject = -1) {
    Report({Event::Starting, Subject});
    Gpu.copy(Arena, Arena + ArenaBytes, ArenaBytes);
    for (size_t Index = 0; Index < P.Variables.size(); ++Index) {
      Bytes Start = P.Initial[Index];
      // Such a variable may hold sizes, so some launches leave it zero.
      if (J.Variables[Index].NeedsValues && Shape % 2 == 0)
        fill(Start, {}, Values, 0, Index);
      Gpu.upload(P.Variables[Index].Address, Start.data(), Start.size());
    }
    std::vector<void *> Pointers;
    Pointers.reserve(Parameters.size());
    for (Bytes &Parameter : Parameters)
      Pointers.push_back(Parameter.data());
    Gpu.launch(P.Kernel, How, Pointers);

    Snapshot Result;
    Gpu.download(Result.emplace_back(ArenaBytes).data(), Arena, ArenaBytes);
    for (DeviceRange Range : P.Variables)
      Gpu.download(Result.emplace_back(Range.Size).data(), Range.Address,
                   Range.Size);
    return Result;
  }

  Event compare(const Snapshot &Want, const Snapshot &Got) const {
    Event Result{Event::Equal};
    auto Check = [&](std::span<const uint8_t> A, std::span<const uint8_t> C,
                     ElementType Type, const std::string &Name, size_t Lead) {
      if (Result.Kind != Event::Equal)
        return;
      std::optional<Mismatch> Found =
          firstMismatch(A, C, Type, J.UsesDoubles, Result.NanPayloadsDiffer);
      if (!Found)
        return;
      Result.Kind = Event::Differs;
      Result.Index =
          (static_cast<int64_t>(Found->Offset) - static_cast<int64_t>(Lead)) /
          static_cast<int64_t>(Type.Bytes);
      Result.Want = Found->Want;
      Result.Got = Found->Got;
      Result.Bytes = Type.Bytes;
      Result.Ulps = static_cast<int64_t>(
          Type.ulpsBetween(Found->Want, Found->Got).value_or(-1ULL));
      setText(Result.Buffer, Name);
    };
    for (const Region &Each : Buffers)
      Check(std::span(Want[0]).subspan(Each.Start, Each.Size),
            std::span(Got[0]).subspan(Each.Start, Each.Size),
            ElementType::named(Each.Type), Each.Name, Each.Lead);
    for (size_t Index = 0; Index < J.Variables.size(); ++Index)
      if (Want[Index + 1].size() == Got[Index + 1].size())
        Check(Want[Index + 1], Got[Index + 1], {}, J.Variables[Index].Name, 0);
    return Result;
  }

  bool differ(const Snapshot &A, const Snapshot &C) const {
    return compare(A, C).Kind == Event::Differs;
  }

  Event judge(const Snapshot &Want, int Index) {
    Snapshot Got = execute(Candidates[Index], Index);
    Event Result = compare(Want, Got);
    // A made-up launch may race. A real difference repeats exactly.
    constexpr unsigned Repeats = 4;
    for (unsigned Run = 0; Run < Repeats && Result.Kind == Event::Differs;
         ++Run)
      if (J.HasFloatAtomics || differ(Want, execute(Reference)) ||
          differ(Got, execute(Candidates[Index], Index)))
        Result = {Event::Unstable};
    Result.Subject = Index;
    setText(Result.Text, describeLaunch());
    return Result;
  }

  void runControls(std::vector<bool> &Noticed) {
    if (std::ranges::find(Noticed, false) == Noticed.end())
      return;
    LoadedProgram Control(Gpu, B, J.Control);
    if (Gpu.maxThreads(Control.Kernel) <
        How.Block[0] * How.Block[1] * How.Block[2])
      return;
    DeviceRange Selector =
        Gpu.variable(Control.Module, bundle::ControlVariable);
    Snapshot Plain = execute(Control);
    if (differ(Plain, execute(Control)))
      return;
    for (uint32_t Place = 1; Place <= Noticed.size(); ++Place) {
      if (Noticed[Place - 1])
        continue;
      Gpu.upload(Selector.Address, &Place, sizeof(Place));
      Noticed[Place - 1] = differ(Plain, execute(Control));
      if (Noticed[Place - 1])
        Report({Event::Noticed, static_cast<int>(Place - 1)});
    }
  }

  Driver &Gpu;
  const bundle::Bundle &B;
  const bundle::Job &J;
  unsigned Shape;
  Guess Sizes;
  const bundle::RecordedLaunch *Recorded;
  const std::function<void(const Event &)> &Report;
  LoadedProgram Reference;
  std::deque<LoadedProgram> Candidates;
  std::vector<Region> Buffers;
  /// The buffers; after them lies a copy that no kernel is given.
  DeviceAddress Arena = 0;
  size_t ArenaBytes = 0;
  Launch How;
  Range Values = Range::Ordinary;
  std::vector<Bytes> Parameters;
};

} // namespace

unsigned shapeCount(const bundle::Job &J) {
  if (!J.Launches.empty())
    return J.Launches.size();
  return J.Tile ? TileCounts.size() : Guesses.size();
}

void runExperiment(Driver &Gpu, const bundle::Bundle &B, const bundle::Job &J,
                   unsigned Shape, std::vector<bool> &Noticed,
                   const std::function<void(const Event &)> &Report) {
  Experiment(Gpu, B, J, Shape, Report).run(Noticed);
}

} // namespace fpin::runner

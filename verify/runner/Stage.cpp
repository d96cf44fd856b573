#include "verify/runner/Stage.h"
#include <algorithm>
#include <cstring>

namespace fpin::runner {

static size_t chunksIn(size_t Bytes) { return Bytes / Driver::ChunkBytes + 1; }

Stage::Stage(Driver &Gpu, const bundle::Job &J, bundle::Launch Given,
             const std::deque<LoadedProgram> &Versions)
    : Gpu(Gpu), J(J), L(withParameters(J, std::move(Given))),
      Versions(Versions), Parts(J, L) {
  for (size_t Index = 0; Index < J.Variables.size(); ++Index) {
    const std::string &Initial = Versions[0].Initial[Index];
    bool Alike = std::ranges::all_of(Versions, [&](const LoadedProgram &P) {
      return P.Initial[Index] == Initial;
    });
    Compared.push_back(Alike ? std::optional(Parts.append(
                                   J.Variables[Index].Name, Initial.size()))
                             : std::nullopt);
  }
  // A flag for each chunk follows the planes.
  Memory = Gpu.allocate(PlaneCount * Parts.Size + chunksIn(Parts.Size));
  for (const bundle::Texture &T : L.Textures)
    Textures.emplace_back(Gpu, T, Memory + Parts.Starts[T.Buffer] + T.Offset);
  upload();
  configure();
}

Stage::~Stage() {
  Textures.clear();
  if (!std::uncaught_exceptions())
    Gpu.attempt("cuMemFree_v2", Memory);
}

void Stage::configure() {
  std::ranges::copy(L.Grid, Config.Grid.begin());
  std::ranges::copy(J.RequiredBlock.empty() ? L.Block : J.RequiredBlock,
                    Config.Block.begin());
  Config.SharedBytes = std::max(L.SharedBytes, J.Reference.SharedBytes);
  for (const bundle::Program &P : J.Candidates)
    Config.SharedBytes = std::max<uint64_t>(Config.SharedBytes, P.SharedBytes);
  if (L.IsCooperative)
    Attributes.push_back({cuda::LaunchAttribute::Cooperative, {1}});
  if (!L.Cluster.empty()) {
    Attributes.push_back({cuda::LaunchAttribute::ClusterDimension});
    std::ranges::copy(L.Cluster, Attributes.back().Value.begin());
  }
  Config.Attributes = Attributes.data();
  Config.AttributeCount = Attributes.size();
}

void Stage::upload() {
  Gpu.invoke("cuMemsetD8_v2", addressOf(Start), 0, Parts.Size);
  std::vector<bool> HasPointers(L.Buffers.size());
  for (const bundle::Pointer &P : L.Pointers)
    HasPointers[P.Buffer] = true;
  for (size_t Index = 0; Index < L.Buffers.size(); ++Index) {
    const bundle::Buffer &B = L.Buffers[Index];
    if (B.Role == bundle::Buffer::Parameter)
      Parameters.push_back(relocated(Index, B.size()));
    if (B.Role != bundle::Buffer::Memory)
      continue;
    bundle::Blob Bytes =
        HasPointers[Index] ? relocated(Index, B.Bytes.size()) : B.Bytes;
    DeviceAddress To = addressOf(Start) + Parts.Starts[Index];
    Gpu.upload(To, Bytes.view().data(), Bytes.size());
    for (size_t Done = Bytes.size(); Done && Done < B.size(); Done *= 2)
      Gpu.copy(To + Done, To, std::min(Done, B.size() - Done));
  }
  for (size_t Index = 0; Index < Compared.size(); ++Index)
    if (Compared[Index]) {
      std::string Bytes = startOf(Index, Versions[0]);
      Gpu.upload(addressOf(Start) + *Compared[Index], Bytes.data(),
                 Bytes.size());
    }
}

std::string Stage::relocated(size_t Index, size_t Size) const {
  std::string Bytes = bytesOf(L.Buffers[Index], Size);
  for (const bundle::Pointer &P : L.Pointers) {
    if (P.Buffer != Index || P.Offset + 8 > Size)
      continue;
    uint64_t Value = P.IsTexture
                         ? Textures[P.Target].object()
                         : Memory + Parts.Starts[P.Target] + P.TargetOffset;
    std::memcpy(&Bytes[P.Offset], &Value, 8);
  }
  return Bytes;
}

std::string Stage::startOf(size_t Variable, const LoadedProgram &P) const {
  std::string Bytes = P.Initial[Variable];
  auto Given = std::ranges::find_if(L.Buffers, [&](const bundle::Buffer &B) {
    return B.Role == bundle::Buffer::Variable &&
           B.Name == J.Variables[Variable].Name;
  });
  if (Given == L.Buffers.end())
    return Bytes;
  std::string Set = relocated(Given - L.Buffers.begin(),
                              std::min(Given->size(), Bytes.size()));
  // A word that the program left as it was built is each version's own, or a
  // changed table would go unnoticed.
  constexpr size_t Word = 4;
  for (size_t At = 0; At < Set.size(); At += Word) {
    size_t Size = std::min(Word, Set.size() - At);
    if (L.Origin != bundle::Launch::Recorded ||
        std::ranges::none_of(Versions, [&](const LoadedProgram &Each) {
          const std::string &Built = Each.Initial[Variable];
          return At < Built.size() && !Built.compare(At, Size, Set, At, Size);
        }))
      Set.copy(&Bytes[At], Size, At);
  }
  return Bytes;
}

void Stage::reset(const LoadedProgram &P) {
  for (size_t Index = 0; Index < Compared.size(); ++Index) {
    DeviceRange To = P.Variables[Index];
    if (Compared[Index] && To.Size == Versions[0].Variables[Index].Size)
      Gpu.copy(To.Address, addressOf(Start) + *Compared[Index], To.Size);
    else
      Gpu.upload(To.Address, startOf(Index, P).data(), To.Size);
  }
  copy(Current, Start);
  for (LiveTexture &T : Textures)
    T.load();
}

void Stage::start(const LoadedProgram &P) {
  std::vector<void *> Pointers;
  Pointers.reserve(Parameters.size());
  for (std::string &Parameter : Parameters)
    Pointers.push_back(Parameter.data());
  Gpu.start(P.Kernel, Config, Pointers.data());
}

void Stage::run(const LoadedProgram &P, std::chrono::seconds Limit) {
  reset(P);
  Gpu.scrubSharedMemory();
  start(P);
  Gpu.await(nullptr, Limit);
  for (LiveTexture &T : Textures)
    T.store();
  for (size_t Index = 0; Index < Compared.size(); ++Index)
    if (Compared[Index])
      Gpu.copy(
          Memory + *Compared[Index], P.Variables[Index].Address,
          std::min(P.Variables[Index].Size, Versions[0].Variables[Index].Size));
}

void Stage::forEachChange(
    const std::vector<Plane> &Planes,
    const std::function<bool(const Region &, size_t,
                             const std::vector<std::span<const uint8_t>> &)>
        &Visit) {
  std::vector<uint8_t> Flags(chunksIn(Parts.Size));
  Gpu.invoke("cuMemsetD8_v2", addressOf(PlaneCount), 0, Flags.size());
  for (size_t Index = 1; Index < Planes.size(); ++Index)
    Gpu.markDifferences(addressOf(Planes[0]), addressOf(Planes[Index]),
                        Parts.Size, addressOf(PlaneCount));
  Gpu.download(Flags.data(), addressOf(PlaneCount), Flags.size());

  std::vector<uint8_t> Bytes(Planes.size() * Driver::ChunkBytes);
  for (const Region &R : Parts.Regions)
    for (size_t At = R.Begin, End = 0; At < R.End; At = End) {
      size_t Chunk = At / Driver::ChunkBytes;
      End = std::min(R.End, (Chunk + 1) * Driver::ChunkBytes);
      if (!Flags[Chunk])
        continue;
      std::vector<std::span<const uint8_t>> Views;
      for (Plane Each : Planes) {
        uint8_t *To = &Bytes[Views.size() * Driver::ChunkBytes];
        Gpu.download(To, addressOf(Each) + At, End - At);
        Views.emplace_back(To, End - At);
      }
      if (!Visit(R, At, Views))
        return;
    }
}

Event Stage::compareWith(Plane Kept) {
  Event Result{Event::Equal};
  forEachChange(
      {Kept, Current}, [&](const Region &R, size_t At, const auto &Bytes) {
        ElementType Type = ElementType::named(R.Type);
        std::optional<ElementGap> Found = firstMismatch(
            Bytes[0], Bytes[1], Type, J.UsesDoubles, Result.NanPayloadsDiffer);
        if (!Found)
          return true;
        Result.Kind = Event::Differs;
        Result.Index = static_cast<int64_t>(At + Found->Offset - R.Origin) /
                       static_cast<int64_t>(Type.Bytes);
        Result.Want = Found->Want;
        Result.Got = Found->Got;
        Result.Bytes = Type.Bytes;
        Result.Ulps = static_cast<int64_t>(
            Type.ulpsBetween(Found->Want, Found->Got).value_or(-1ULL));
        setText(Result.Buffer, R.Name);
        return false;
      });
  return Result;
}

Census Stage::census() {
  Census Result;
  forEachChange({Wanted, Current, Start}, [&](const Region &R, size_t,
                                              const auto &Bytes) {
    Result.add(Bytes[2], Bytes[0], Bytes[1], ElementType::named(R.Type));
    return true;
  });
  return Result;
}

} // namespace fpin::runner

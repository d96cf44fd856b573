#include "verify/capture/Recorder.h"
#include "verify/bundle/StableName.h"
#include "verify/capture/Folder.h"
#include "verify/capture/LiveMemory.h"
#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <unistd.h>
#include <utility>

namespace fpin::capture {
namespace {

/// Lets this thread wait for a stream while another builds a graph, which would
/// otherwise spoil that graph.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const cuda::Api &Driver) : Driver(Driver) {
    exchange();
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { exchange(); }

private:
  void exchange() {
    Driver.attempt("cuThreadExchangeStreamCaptureMode", &Mode);
  }

  const cuda::Api &Driver;
  int Mode = 2;
};

bundle::Launch geometryOf(const Call &C) {
  bundle::Launch L{.Grid = {C.Config.Grid.begin(), C.Config.Grid.end()},
                   .Block = {C.Config.Block.begin(), C.Config.Block.end()},
                   .SharedBytes = C.Config.SharedBytes,
                   .IsCooperative = C.IsCooperative};
  for (unsigned Index = 0; Index < C.Config.AttributeCount; ++Index) {
    const auto &[Id, Value] = C.Config.Attributes[Index];
    if (Id == cuda::LaunchAttribute::Cooperative)
      L.IsCooperative = Value[0];
    else if (Id == cuda::LaunchAttribute::ClusterDimension && Value[0])
      L.Cluster = {Value[0], Value[1], Value[2]};
  }
  return L;
}

} // namespace

bool Sampler::picks(const cuda::LaunchConfig &Config) {
  constexpr unsigned MaxShapes = 2, LateLaunch = 16;
  bool IsNew = Shapes.size() < MaxShapes &&
               Shapes.insert({Config.Grid, Config.Block}).second;
  bool Picks = ++Count == LateLaunch || IsNew;
  Picked += Picks;
  return Picks;
}

Recorder::Recorder(std::string Given, uint64_t Limit)
    : Folder(std::move(Given) + "/"), Limit(Limit) {
  std::string Problem;
  bundle::Bundle Wanted =
      bundle::parse(bundle::Blob::ofFile(Folder + WantedFile).value_or(""),
                    Problem)
          .value_or(bundle::Bundle());
  for (const bundle::Job &J : Wanted.Jobs) {
    Kernels.try_emplace(J.Label, Kernel{J});
    for (const bundle::Variable &V : J.Variables)
      Spellings[V.Name].insert(V.Name);
  }
}

void Recorder::log(const std::string &Label, const std::string &Reason) {
  // One write, so that the lines of several processes stay whole.
  std::ofstream(Folder + LogFile, std::ios::app)
      << Label + "\t" + Reason + "\n";
}

void Recorder::onModule(std::string_view Cubin) {
  constexpr size_t MaxName = 4096;
  std::scoped_lock Guard(SpellingLock);
  for (std::string_view Mark : {"_GLOBAL__N_", "_INTERNAL_", "__nv_static_"})
    for (size_t At = Spellings.empty() ? std::string_view::npos
                                       : Cubin.find(Mark);
         At < Cubin.size(); At = Cubin.find(Mark, At + 1)) {
      std::string_view Name = Cubin.substr(Cubin.rfind('\0', At) + 1, MaxName);
      Name = Name.substr(0, Name.find('\0'));
      if (auto It = Spellings.find(bundle::stableName(Name));
          It != Spellings.end())
        It->second.emplace(Name);
    }
}

std::set<std::string> Recorder::spellingsOf(const std::string &Name) {
  std::scoped_lock Guard(SpellingLock);
  return Spellings[Name];
}

void Recorder::onLaunch(const Call &C) {
  if (!C.Symbol)
    return;
  std::scoped_lock Guard(LaunchLock);
  auto It = BySymbol.find(std::string_view(C.Symbol));
  if (It == BySymbol.end()) {
    auto Known = Kernels.find(bundle::stableName(C.Symbol));
    It = BySymbol
             .emplace(C.Symbol,
                      Known == Kernels.end() ? nullptr : &Known->second)
             .first;
    if (It->second)
      log(Known->first, "");
  }
  if (!It->second)
    return;
  Kernel &K = *It->second;
  int Capturing = 0;
  if (Driver.attempt("cuStreamIsCapturing", C.Config.Stream, &Capturing) ||
      Capturing) {
    if (!std::exchange(K.IsInGraph, true))
      log(K.Wanted.Label, "it was launched into a CUDA graph");
    return;
  }
  try {
    if (K.Samples.picks(C.Config))
      record(K, C);
  } catch (const std::exception &Error) {
    log(K.Wanted.Label, Error.what());
  }
}

void Recorder::addParameters(const bundle::Job &J, const Call &C,
                             cuda::Handle Function, bundle::Launch &Into) {
  constexpr uintptr_t BufferFollows = 1;
  const char *Packed = nullptr;
  for (void **Key = C.Extra; Key && *Key; Key += 2)
    if (std::bit_cast<uintptr_t>(*Key) == BufferFollows)
      Packed = static_cast<const char *>(Key[1]);
  for (size_t Index = 0; Index < J.ParameterSizes.size(); ++Index) {
    size_t Offset = 0, Size = 0;
    if (Driver.attempt("cuFuncGetParamInfo", Function, Index, &Offset, &Size) ||
        Size != J.ParameterSizes[Index] || (!C.Parameters && !Packed))
      throw cuda::DriverError("the program's kernel has other parameters, or "
                              "the driver is older than CUDA 12.4");
    Into.Buffers.push_back(
        {"parameter" + std::to_string(Index), "",
         std::string(C.Parameters
                         ? static_cast<const char *>(C.Parameters[Index])
                         : Packed + Offset,
                     Size),
         bundle::Buffer::Parameter});
  }
}

uint64_t Recorder::bytesUsed() const {
  uint64_t Bytes = 0;
  std::error_code Gone;
  for (const auto &Entry : std::filesystem::directory_iterator(Folder))
    if (uint64_t Size = Entry.file_size(Gone); !Gone)
      Bytes += Size;
  return Bytes;
}

void Recorder::record(const Kernel &K, const Call &C) {
  RelaxedCapture Relaxed(Driver);
  // The runtime passes a kernel of a library where a function is declared.
  cuda::Handle Function = C.Function, Module = nullptr;
  if (Driver.attempt("cuFuncGetModule", &Module, Function)) {
    Driver.invoke("cuKernelGetFunction", &Function, C.Function);
    Driver.invoke("cuFuncGetModule", &Module, Function);
  }
  bundle::Bundle One{{""}, {K.Wanted}};
  bundle::Launch &L = One.Jobs[0].Launches.emplace_back(geometryOf(C));
  addParameters(K.Wanted, C, Function, L);
  LiveMemory Memory(Driver, C.Config.Stream);
  for (const bundle::Variable &V : K.Wanted.Variables)
    for (const std::string &Spelling : spellingsOf(V.Name))
      if (cuda::DeviceRange Range = Driver.variable(Module, Spelling);
          Range.Size)
        L.Buffers.push_back(
            {V.Name, "", Memory.read(Range), bundle::Buffer::Variable});

  // The second half of the room is for kernels that have no launch yet.
  uint64_t Room = K.Samples.picked() > 1 ? Limit / 2 : Limit;
  if (!takeSnapshot(K.Wanted, Memory,
                    std::min(Limit / 2, Room - std::min(Room, bytesUsed())), L))
    throw cuda::DriverError("its memory is beyond the limit of --run-memory");
  std::string Path =
      Folder + std::to_string(getpid()) + "-" + std::to_string(++Written);
  std::ofstream File(Path, std::ios::binary);
  bundle::serialise(One, [&](std::string_view Part) { File << Part; });
  File.close();
  if (File) {
    std::filesystem::rename(Path, Path + LaunchSuffix);
    return;
  }
  std::filesystem::remove(Path);
  throw cuda::DriverError("its memory cannot be written to " + Folder);
}

} // namespace fpin::capture

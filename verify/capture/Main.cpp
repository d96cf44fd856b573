// libfpin-capture.so: the driver loads it into the program of --run, and CUPTI
// then tells it of each launch. The numbers and layouts are those of cupti.h.
#include "verify/capture/Folder.h"
#include "verify/capture/Recorder.h"
#include <bit>
#include <cstdlib>
#include <dlfcn.h>

using namespace fpin;
using namespace fpin::capture;

namespace {

constexpr unsigned DriverDomain = 1, ResourceDomain = 3, ModuleLoaded = 6;
constexpr unsigned MaxDriverCallback = 2048;

struct DriverCall {
  unsigned IsExit;
  const char *Name;
  const void *Arguments;
  void *Result;
  const char *Symbol;
};

struct ModuleEvent {
  cuda::Handle Context, Stream;
  struct {
    uint32_t Id;
    size_t Size;
    const char *Cubin;
  } *Module;
};

/// A cooperative launch ends before `Extra`.
struct PlainLaunch {
  cuda::Handle Function;
  std::array<unsigned, 3> Grid, Block;
  unsigned SharedBytes;
  cuda::Handle Stream;
  void **Parameters, **Extra;
};

struct ConfiguredLaunch {
  const cuda::LaunchConfig *Config;
  cuda::Handle Function;
  void **Parameters, **Extra;
};

bool isLaunch(std::string_view Name) {
  Name = Name.substr(0, Name.find('_'));
  return Name == "cuLaunchKernel" || Name == "cuLaunchKernelEx" ||
         Name == "cuLaunchCooperativeKernel";
}

Call callOf(const DriverCall &Data) {
  constexpr uintptr_t PerThreadStream = 2;
  std::string_view Name = Data.Name;
  Call C;
  if (Name.starts_with("cuLaunchKernelEx")) {
    const auto &L = *static_cast<const ConfiguredLaunch *>(Data.Arguments);
    if (L.Config)
      C = {Data.Symbol, L.Function, *L.Config, false, L.Parameters, L.Extra};
  } else {
    const auto &L = *static_cast<const PlainLaunch *>(Data.Arguments);
    bool IsCooperative = Name.starts_with("cuLaunchCooperative");
    C = {
        Data.Symbol,   L.Function,   {L.Grid, L.Block, L.SharedBytes, L.Stream},
        IsCooperative, L.Parameters, IsCooperative ? nullptr : L.Extra};
  }
  if (!C.Config.Stream && Name.ends_with("_ptsz"))
    C.Config.Stream = std::bit_cast<cuda::Handle>(PerThreadStream);
  return C;
}

void onCallback(void *User, unsigned Domain, uint32_t, const void *Data) {
  auto &Self = *static_cast<Recorder *>(User);
  if (Domain == ResourceDomain) {
    const auto *Module = static_cast<const ModuleEvent *>(Data)->Module;
    if (Module && Module->Cubin)
      Self.onModule({Module->Cubin, Module->Size});
  } else if (const auto &Call = *static_cast<const DriverCall *>(Data);
             !Call.IsExit) {

    Self.onLaunch(callOf(Call));
  }
}

/// A process can have only one, so the program's own comes first.
void *openCupti() {
  const char *Chosen = std::getenv(CuptiVariable);
  constexpr std::array Names{"libcupti.so.13", "libcupti.so.12", "libcupti.so"};
  void *Library = nullptr;
  for (const char *Name : Names)
    Library = Library ? Library : dlopen(Name, RTLD_NOW | RTLD_NOLOAD);
  if (!Library && Chosen && *Chosen)
    return dlopen(Chosen, RTLD_NOW);
  for (const char *Name : Names)
    Library = Library ? Library : dlopen(Name, RTLD_NOW);
  return Library;
}

template <typename... Arguments>
bool succeeds(void *Library, const char *Name, Arguments... Values) {
  void *Entry = dlsym(Library, Name);
  return Entry && !reinterpret_cast<int (*)(Arguments...)>(Entry)(Values...);
}

void listen(Recorder &Self) {
  void *Cupti = openCupti(), *Subscriber = nullptr;
  if (!Cupti)
    return Self.log(
        "", "it needs CUPTI, which the toolkit and NVIDIA's nvidia-cuda-cupti "
            "package have; set FPIN_CUPTI to the path of libcupti.so");
  if (!succeeds(Cupti, "cuptiSubscribe", &Subscriber, &onCallback, &Self))
    return Self.log("", "CUPTI refused; a profiler may be using it");
  succeeds(Cupti, "cuptiEnableCallback", 1U, Subscriber, ResourceDomain,
           ModuleLoaded);
  for (unsigned Id = 1; Id < MaxDriverCallback; ++Id)
    if (const char *Name = nullptr;
        succeeds(Cupti, "cuptiGetCallbackName", DriverDomain, Id, &Name) &&
        Name && isLaunch(Name))
      succeeds(Cupti, "cuptiEnableCallback", 1U, Subscriber, DriverDomain, Id);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name for it.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  const char *Folder = std::getenv(FolderVariable),
             *Limit = std::getenv(LimitVariable);
  // It lives as long as the program, whose destructors may still launch.
  if (Folder && Limit)
    listen(*new Recorder(Folder, std::strtoull(Limit, nullptr, 10)));
  return 1;
}

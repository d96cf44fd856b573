#include "verify/runner/Driver.h"
#include <chrono>
#include <dlfcn.h>
#include <thread>

namespace fpin::runner {
namespace {

// The numbers are those of cuda.h.
constexpr int NotFound = 500, NotReady = 600;
constexpr int MultiprocessorCount = 16, CapabilityMajor = 75,
              CapabilityMinor = 76, MaxSharedWithOptIn = 97;
constexpr int FunctionMaxThreads = 0, FunctionStaticShared = 1,
              FunctionMaxDynamicShared = 8;

constexpr std::chrono::seconds LaunchTimeLimit(5);

constexpr const char *ScrubberPtx = R"(
.version 7.0
.target sm_50
.address_size 64
.extern .shared .align 4 .b8 all[];
.visible .entry scrub() {
  .reg .pred p;
  .reg .b32 at, end;
  mov.u32 at, %tid.x;
  mov.u32 end, all;
  mad.lo.u32 at, at, 4, end;
  { .reg .b32 size; mov.u32 size, %dynamic_smem_size; add.u32 end, end, size; }
next:
  st.volatile.shared.u32 [at], 0;
  add.u32 at, at, 4096;
  setp.lt.u32 p, at, end;
  @p bra next;
  ret;
})";

} // namespace

template <typename... Arguments>
int Driver::attempt(const char *Name, Arguments... Values) {
  void *Entry = dlsym(Library, Name);
  if (!Entry)
    throw DriverError(std::string("the driver lacks ") + Name);
  return reinterpret_cast<int (*)(Arguments...)>(Entry)(Values...);
}

template <typename... Arguments>
void Driver::invoke(const char *Name, Arguments... Values) {
  check(Name, attempt(Name, Values...));
}

void Driver::check(const char *Name, int Status) {
  if (Status == 0)
    return;
  const char *Text = nullptr;
  attempt("cuGetErrorString", Status, &Text);
  throw DriverError(std::string(Text ? Text : "unknown error") + " (" + Name +
                    ")");
}

Driver::Driver() : Library(dlopen("libcuda.so.1", RTLD_NOW)) {
  if (!Library)
    throw DriverError("the NVIDIA driver (libcuda.so.1) is not installed");
  invoke("cuInit", 0U);
  invoke("cuDeviceGet", &Device, 0);
  Handle Context = nullptr;
  invoke("cuDevicePrimaryCtxRetain", &Context, Device);
  invoke("cuCtxSetCurrent", Context);
}

unsigned Driver::deviceAttribute(int Attribute) {
  int Value = 0;
  invoke("cuDeviceGetAttribute", &Value, Attribute, Device);
  return Value;
}

std::string Driver::deviceName() {
  std::array<char, 256> Name{};
  invoke("cuDeviceGetName", Name.data(), static_cast<int>(Name.size() - 1),
         Device);
  return Name.data();
}

std::string Driver::architecture() {
  return "sm_" + std::to_string(deviceAttribute(CapabilityMajor)) +
         std::to_string(deviceAttribute(CapabilityMinor));
}

Handle Driver::loadModule(const std::string &Image) {
  Handle Module = nullptr;
  invoke("cuModuleLoadData", &Module, Image.c_str());
  return Module;
}

void Driver::unloadModule(Handle Module) { attempt("cuModuleUnload", Module); }

Handle Driver::function(Handle Module, const std::string &Name) {
  Handle Function = nullptr;
  invoke("cuModuleGetFunction", &Function, Module, Name.c_str());
  return Function;
}

DeviceRange Driver::variable(Handle Module, const std::string &Name) {
  DeviceRange Range;
  int Status = attempt("cuModuleGetGlobal_v2", &Range.Address, &Range.Size,
                       Module, Name.c_str());
  if (Status == NotFound)
    return {};
  check("cuModuleGetGlobal", Status);
  return Range;
}

unsigned Driver::maxThreads(Handle Function) {
  int Value = 0;
  invoke("cuFuncGetAttribute", &Value, FunctionMaxThreads, Function);
  return Value;
}

unsigned Driver::staticSharedBytes(Handle Function) {
  int Value = 0;
  invoke("cuFuncGetAttribute", &Value, FunctionStaticShared, Function);
  return Value;
}

DeviceAddress Driver::allocate(size_t Bytes) {
  DeviceAddress Address = 0;
  invoke("cuMemAlloc_v2", &Address, Bytes);
  return Address;
}

void Driver::release(DeviceAddress Address) {
  attempt("cuMemFree_v2", Address);
}

void Driver::upload(DeviceAddress To, const void *From, size_t Bytes) {
  if (Bytes)
    invoke("cuMemcpyHtoD_v2", To, From, Bytes);
}

void Driver::download(void *To, DeviceAddress From, size_t Bytes) {
  if (Bytes)
    invoke("cuMemcpyDtoH_v2", To, From, Bytes);
}

void Driver::copy(DeviceAddress To, DeviceAddress From, size_t Bytes) {
  invoke("cuMemcpyDtoD_v2", To, From, Bytes);
}

void Driver::start(Handle Function, const Launch &Shape, void **Parameters) {
  invoke("cuFuncSetAttribute", Function, FunctionMaxDynamicShared,
         static_cast<int>(Shape.SharedBytes));
  invoke("cuLaunchKernel", Function, Shape.Grid[0], Shape.Grid[1],
         Shape.Grid[2], Shape.Block[0], Shape.Block[1], Shape.Block[2],
         Shape.SharedBytes, Handle(), Parameters,
         static_cast<void **>(nullptr));
}

void Driver::launch(Handle Function, const Launch &Shape,
                    std::vector<void *> Parameters) {
  if (!Scrubber) {
    Scrubber = function(loadModule(ScrubberPtx), "scrub");
    ScrubShape = {{2 * deviceAttribute(MultiprocessorCount), 1, 1},
                  {1024, 1, 1},
                  deviceAttribute(MaxSharedWithOptIn)};
  }
  start(Scrubber, ScrubShape, nullptr);
  start(Function, Shape, Parameters.data());
  auto Deadline = std::chrono::steady_clock::now() + LaunchTimeLimit;
  int Status = 0;
  while ((Status = attempt("cuStreamQuery", Handle())) == NotReady) {
    if (std::chrono::steady_clock::now() > Deadline)
      throw DriverError("it did not finish within " +
                        std::to_string(LaunchTimeLimit.count()) + " s");
    std::this_thread::yield();
  }
  check("cuLaunchKernel", Status);
}

} // namespace fpin::runner

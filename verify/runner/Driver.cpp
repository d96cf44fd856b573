#include "verify/runner/Driver.h"

namespace fpin::runner {
namespace {

// The numbers are those of cuda.h.
constexpr int MultiprocessorCount = 16, CapabilityMajor = 75,
              CapabilityMinor = 76, MaxSharedWithOptIn = 97;
constexpr int FunctionMaxThreads = 0, FunctionStaticShared = 1,
              FunctionMaxDynamicShared = 8, FunctionAllowsLargeClusters = 14;

constexpr const char *OwnPtx = R"(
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
}
.visible .entry pause() {
  .reg .pred p;
  .reg .u64 now, end;
  mov.u64 end, %clock64;
  add.u64 end, end, 100000;
next:
  mov.u64 now, %clock64;
  setp.lt.u64 p, now, end;
  @p bra next;
  ret;
}
.visible .entry mark(.param .u64 a, .param .u64 b, .param .u64 bytes,
                     .param .u64 flags) {
  .reg .pred p;
  .reg .u32 i, n;
  .reg .u64 at, step, end, from, x<4>;
  mov.u32 i, %ctaid.x;
  mov.u32 n, %tid.x;
  mad.lo.u32 i, i, 1024, n;
  mul.wide.u32 at, i, 16;
  mov.u32 n, %nctaid.x;
  mul.wide.u32 step, n, 16384;
  ld.param.u64 end, [bytes];
next:
  setp.ge.u64 p, at, end;
  @p ret;
  ld.param.u64 from, [a];
  add.u64 from, from, at;
  ld.v2.u64 {x0, x1}, [from];
  ld.param.u64 from, [b];
  add.u64 from, from, at;
  ld.v2.u64 {x2, x3}, [from];
  setp.ne.u64 p, x0, x2;
  setp.ne.or.u64 p, x1, x3, p;
  ld.param.u64 from, [flags];
  shr.u64 x0, at, 16;
  add.u64 from, from, x0;
  @p st.u8 [from], 1;
  add.u64 at, at, step;
  bra next;
})";

} // namespace

Driver::Driver() {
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

Handle Driver::function(Handle Module, const std::string &Name) {
  Handle Function = nullptr;
  invoke("cuModuleGetFunction", &Function, Module, Name.c_str());
  return Function;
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

void Driver::upload(DeviceAddress To, const void *From, size_t Bytes) {
  if (Bytes)
    invoke("cuMemcpyHtoD_v2", To, From, Bytes);
}

void Driver::download(void *To, DeviceAddress From, size_t Bytes) {
  if (Bytes)
    invoke("cuMemcpyDtoH_v2", To, From, Bytes);
}

void Driver::copy(DeviceAddress To, DeviceAddress From, size_t Bytes) {
  if (Bytes)
    invoke("cuMemcpyDtoD_v2", To, From, Bytes);
}

void Driver::start(Handle Function, const cuda::LaunchConfig &Config,
                   void **Parameters) {
  invoke("cuFuncSetAttribute", Function, FunctionMaxDynamicShared,
         static_cast<int>(Config.SharedBytes));
  void **NoExtra = nullptr;
  if (Config.AttributeCount) {
    attempt("cuFuncSetAttribute", Function, FunctionAllowsLargeClusters, 1);
    invoke("cuLaunchKernelEx", &Config, Function, Parameters, NoExtra);
    return;
  }
  invoke("cuLaunchKernel", Function, Config.Grid[0], Config.Grid[1],
         Config.Grid[2], Config.Block[0], Config.Block[1], Config.Block[2],
         Config.SharedBytes, Handle(), Parameters, NoExtra);
}

void Driver::startOwn(const char *Name, unsigned Blocks, unsigned SharedBytes,
                      void **Parameters) {
  if (!OwnKernels)
    OwnKernels = loadModule(OwnPtx);
  start(function(OwnKernels, Name),
        {{Blocks * deviceAttribute(MultiprocessorCount), 1, 1},
         {1024, 1, 1},
         SharedBytes},
        Parameters);
}

void Driver::scrubSharedMemory() {
  startOwn("scrub", 2, deviceAttribute(MaxSharedWithOptIn), nullptr);
}

void Driver::pause() { startOwn("pause", 1, 0, nullptr); }

void Driver::markDifferences(DeviceAddress A, DeviceAddress B, size_t Bytes,
                             DeviceAddress Flags) {
  std::array<void *, 4> Parameters{&A, &B, &Bytes, &Flags};
  startOwn("mark", 2, 0, Parameters.data());
}

} // namespace fpin::runner

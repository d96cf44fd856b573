#include "verify/runner/Cuda.h"
#include <dlfcn.h>
#include <thread>

namespace fpin::cuda {

static_assert(sizeof(LaunchAttribute) == 72 && sizeof(LaunchConfig) == 56 &&
              sizeof(ArrayDescription) == 40 &&
              sizeof(ResourceDescription) == 144 &&
              sizeof(TextureDescription) == 104 && sizeof(Copy) == 200);

Copy Copy::of(const bundle::Texture &T, CopyEnd From, CopyEnd To) {
  Copy Result{From, To, T.Width * T.elementBytes(),
              std::max<size_t>(T.Height, 1), std::max<size_t>(T.Depth, 1)};
  CopyEnd &Flat = From.Array ? Result.To : Result.From;
  Flat.Pitch = Result.RowBytes;
  Flat.Height = Result.Height;
  return Result;
}

Api::Api() : Library(dlopen("libcuda.so.1", RTLD_NOW)) {
  if (!Library)
    throw DriverError("the NVIDIA driver (libcuda.so.1) is not installed");
}

void *Api::find(const char *Name) const { return dlsym(Library, Name); }

void Api::check(const char *Name, int Status) const {
  if (Status == 0)
    return;
  const char *Text = nullptr;
  attempt("cuGetErrorString", Status, &Text);
  throw DriverError(std::string(Text ? Text : "unknown error") + " (" + Name +
                    ")");
}

void Api::await(Handle Stream, std::chrono::seconds Limit) const {
  auto Deadline = std::chrono::steady_clock::now() + Limit;
  int Status = 0;
  while ((Status = attempt("cuStreamQuery", Stream)) == NotReady) {
    if (std::chrono::steady_clock::now() > Deadline)
      throw DriverError("it did not finish within " +
                        std::to_string(Limit.count()) + " s");
    std::this_thread::yield();
  }
  check("cuLaunchKernel", Status);
}

DeviceRange Api::variable(Handle Module, const std::string &Name) const {
  DeviceRange Range;
  int Status = attempt("cuModuleGetGlobal_v2", &Range.Address, &Range.Size,
                       Module, Name.c_str());
  if (Status == NotFound)
    return {};
  check("cuModuleGetGlobal", Status);
  return Range;
}

} // namespace fpin::cuda

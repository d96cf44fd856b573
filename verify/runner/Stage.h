// One launch's memory on the GPU, on which any build of the kernel can run.
#ifndef FPIN_VERIFY_RUNNER_STAGE_H
#define FPIN_VERIFY_RUNNER_STAGE_H

#include "verify/runner/Event.h"
#include "verify/runner/Layout.h"
#include "verify/runner/Program.h"
#include "verify/runner/Textures.h"
#include <deque>

namespace fpin::runner {

class Stage {
public:
  /// The memory is there several times. Kernels are given only the first.
  enum Plane : uint8_t { Current, Start, Wanted, Spare, PlaneCount };

  /// The first of \p Versions is the reference.
  Stage(Driver &Gpu, const bundle::Job &J, bundle::Launch Given,
        const std::deque<LoadedProgram> &Versions);
  Stage(const Stage &) = delete;
  ~Stage();

  /// Runs \p P from the start's memory, and waits.
  void run(const LoadedProgram &P, std::chrono::seconds Limit);
  /// The parts of `run`, for timing. Neither waits for the GPU.
  void reset(const LoadedProgram &P);
  void start(const LoadedProgram &P);

  /// Keeps what the last run left.
  void keepAs(Plane To) { copy(To, Current); }
  /// `Equal`, or `Differs` with the first element of the last run that does.
  Event compareWith(Plane Kept);
  /// Of the last run against `Wanted`.
  Census census();

  const cuda::LaunchConfig &config() const { return Config; }

private:
  DeviceAddress addressOf(Plane Which) const {
    return Memory + Which * Parts.Size;
  }
  void copy(Plane To, Plane From) {
    Gpu.copy(addressOf(To), addressOf(From), Parts.Size);
  }
  void configure();
  void upload();
  /// Buffer \p Index, with its pointers filled in.
  std::string relocated(size_t Index, size_t Size) const;
  std::string startOf(size_t Variable, const LoadedProgram &P) const;
  /// Calls \p Visit with the region, the offset and the bytes in each of
  /// \p Planes, wherever those are not all alike, until it returns false.
  void forEachChange(
      const std::vector<Plane> &Planes,
      const std::function<bool(const Region &, size_t,
                               const std::vector<std::span<const uint8_t>> &)>
          &Visit);

  Driver &Gpu;
  const bundle::Job &J;
  bundle::Launch L;
  const std::deque<LoadedProgram> &Versions;
  Layout Parts;
  /// By variable: its place, if all versions start it alike.
  std::vector<std::optional<size_t>> Compared;
  DeviceAddress Memory = 0;
  std::deque<LiveTexture> Textures;
  std::vector<std::string> Parameters;
  std::vector<cuda::LaunchAttribute> Attributes;
  cuda::LaunchConfig Config;
};

} // namespace fpin::runner

#endif

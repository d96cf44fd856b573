// All that a GPU run needs, in one file: the machine with the GPU is often not
// the one with the checkout. docs/gpu.md gives the format. No LLVM here.
#ifndef FPIN_VERIFY_BUNDLE_BUNDLE_H
#define FPIN_VERIFY_BUNDLE_BUNDLE_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fpin::bundle {

constexpr unsigned FormatVersion = 2;

/// In a control, setting this variable to N nudges watched place N by one ulp.
constexpr const char *ControlVariable = "fpin_control";

struct Program {
  /// What a result calls it, such as "kept".
  std::string Name;
  uint64_t Cubin = 0;
  std::string Kernel;
  /// This cubin's names for the job's variables.
  std::vector<std::string> Variables;
  /// Since version 2: the least dynamic shared memory that it needs.
  uint64_t SharedBytes = 0;
};

/// A number or a pointer among the kernel's parameters.
struct Field {
  std::string Name;
  uint64_t Parameter = 0, Offset = 0, Size = 0;
  uint64_t IsPointer = 0;
  /// Its type, or what it points to: f16, bf16, f32, f64, bool, or i8 to i64.
  std::string Type;
};

/// A __device__ or __constant__ variable that the kernel names.
struct Variable {
  std::string Name;
  /// The host would have set it, so the runner fills it with floats.
  uint64_t NeedsValues = 0;
};

/// One allocation, as it was just before a launch.
struct Buffer {
  std::string Name, Type, Bytes;
};

/// A launch that the user's program made.
struct RecordedLaunch {
  /// Three numbers.
  std::vector<uint64_t> Grid;
  std::vector<Buffer> Buffers;
  /// For each field: its bits, or its offset if it points into a buffer.
  std::vector<uint64_t> Values;
  /// For each field: that buffer, counted from 1; else 0.
  std::vector<uint64_t> Targets;
};

struct Job {
  std::string Label;
  Program Reference;
  std::vector<Program> Candidates;
  /// Unused if `Watched` is empty.
  Program Control;
  /// A description of each place that the control can nudge.
  std::vector<std::string> Watched;
  std::vector<uint64_t> ParameterSizes;
  std::vector<Field> Fields;
  std::vector<Variable> Variables;
  /// The block size that the kernel insists on; empty if it takes any.
  std::vector<uint64_t> RequiredBlock;
  /// How many of threadIdx's dimensions it reads.
  uint64_t BlockDimensions = 1;
  uint64_t UsesDoubles = 0;
  /// The order of such sums is the hardware's to choose.
  uint64_t HasFloatAtomics = 0;
  /// Since version 2. If not 0, each block works on about this many elements,
  /// and made-up sizes are multiples of it.
  uint64_t Tile = 0;
  /// Since version 2. If there are any, no launch is made up.
  std::vector<RecordedLaunch> Launches;
};

struct Bundle {
  std::vector<std::string> Cubins;
  std::vector<Job> Jobs;
};

std::string serialise(const Bundle &B);

/// On failure, \p Problem says what is wrong with the bytes.
std::optional<Bundle> parse(std::string_view Bytes, std::string &Problem);

} // namespace fpin::bundle

#endif

// All that a GPU run needs, in one file: the machine with the GPU is often not
// the one with the checkout. docs/gpu.md gives the format. No LLVM here.
#ifndef FPIN_VERIFY_BUNDLE_BUNDLE_H
#define FPIN_VERIFY_BUNDLE_BUNDLE_H

#include "verify/bundle/Launch.h"
#include <functional>

namespace fpin::bundle {

constexpr unsigned FormatVersion = 3;

/// In a control, setting this variable to N nudges watched place N by one ulp.
constexpr const char *ControlVariable = "fpin_control";

/// These two nudge nothing, but start the blocks and warps in opposite orders.
/// Only a launch that races can tell them apart.
constexpr uint32_t StaggerUp = 0xfffffffe, StaggerDown = 0xffffffff;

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
  /// A texture object is a tex, and a surface object a surf.
  std::string Type;
};

/// A __device__ or __constant__ variable that the kernel names.
struct Variable {
  std::string Name;
  /// The host would have set it, so the runner fills it with floats.
  uint64_t NeedsValues = 0;
};

/// The sizes of one of the source's <<<...>>> launches, to make up others like
/// it.
struct Shape {
  /// Three numbers each.
  std::vector<uint64_t> Grid, Block;
  uint64_t SharedBytes = 0;
  /// For each field: its bits, and whether they are known.
  std::vector<uint64_t> Values, Known;

  bool operator==(const Shape &) const = default;
};

struct Job {
  std::string Label;
  Program Reference;
  std::vector<Program> Candidates;
  /// Unused if `Watched` is empty.
  Program ControlBuild;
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
  std::vector<Launch> Launches;
  // The rest is since version 3.
  std::vector<Shape> Shapes;
  /// The kind of texture that the kernel reads, to make one up.
  Texture Sampled;
  uint64_t IsTimed = 0;
};

struct Bundle {
  std::vector<std::string> Cubins;
  std::vector<Job> Jobs;
};

/// Hands the bytes to \p Write, piece by piece.
void serialise(const Bundle &B,
               const std::function<void(std::string_view)> &Write);
std::string serialise(const Bundle &B);

/// On failure, \p Problem says what is wrong with the bytes.
std::optional<Bundle> parse(const Blob &Bytes, std::string &Problem);

} // namespace fpin::bundle

#endif

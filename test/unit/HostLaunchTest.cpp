#include "matchers/cuda/CudaMatcher.h"
#include "tools/languages/Unit.h"
#include "tools/languages/triton/OwnLaunches.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// Replaces each `From` by `To`. What is then said of the launches must contain
/// `Said`; if that is empty, nothing may be said.
struct HostEdit {
  std::string From, To, Said = {};
};

std::string afterEdit(std::string Text, const HostEdit &Edit) {
  EXPECT_NE(Text.find(Edit.From), std::string::npos) << Edit.From;
  for (size_t At = 0; (At = Text.find(Edit.From, At)) != std::string::npos;
       At += Edit.To.size())
    Text.replace(At, Edit.From.size(), Edit.To);
  return Text;
}

void expectSaid(llvm::ArrayRef<LaunchChange> Changes, const HostEdit &Edit) {
  std::string Said;
  for (const LaunchChange &Each : Changes) {
    Comparison Found = Each.describe();
    Said += Found.Why.Message + " | " + Found.Parting->Old.Term + " | " +
            Found.Parting->New.Term + "\n";
  }
  EXPECT_TRUE(Edit.Said.empty() ? Said.empty()
                                : llvm::StringRef(Said).contains(Edit.Said))
      << Edit.From << " -> " << Edit.To << "\nwanted: " << Edit.Said
      << "\nsaid: " << Said;
}

class CudaHost : public testing::Test {
protected:
  ParseResult read(const std::string &Text) {
    std::string Source = R"(
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
typedef struct CUstream_st *cudaStream_t;
enum cudaError {} cudaGetLastError();
int cudaConfigureCall(dim3, dim3, unsigned long = 0, cudaStream_t = 0);
__global__ void k(float *y, int n) {}
__global__ void other(float *y, int n) {}
)" + Text;
    llvm::cantFail(writeFile(Path, Source));
    FileTexts Files{{Path, Source}};
    return llvm::cantFail(parseCuda({.Source = "kernel.cu",
                                     .Directory = Scratch.path(),
                                     .Architecture = "sm_90",
                                     .Standard = "c++17",
                                     .Texts = &Files,
                                     .ReadsHost = true}));
  }

  void check(const std::string &Text, llvm::ArrayRef<HostEdit> Edits) {
    ParseResult Old = read(Text);
    ASSERT_FALSE(Old.Launches.empty());
    for (const HostEdit &Edit : Edits)
      expectSaid(
          compareLaunches(Old.Launches, read(afterEdit(Text, Edit)).Launches),
          Edit);
  }

  ScratchDirectory Scratch = llvm::cantFail(ScratchDirectory::create());
  std::string Path = realPath(Scratch / "kernel.cu");
};

TEST_F(CudaHost, FollowsTheShapeThroughVariablesMacrosAndFunctions) {
  check(R"(
#define WARPS 8
int tiles(int a, int b) { return (a + b - 1) / b; }
void run(float *y, int n, cudaStream_t s) {
  int threads = WARPS * 32;
  dim3 grid(tiles(n, threads));
  grid.y = 2;
  int bytes = 64;
  if (n > 100)
    bytes = 128;
  k<<<grid, threads, bytes>>>(y, n);
})",
        {{"WARPS 8", "WARPS 16", "block: 256, 1, 1 | block: 512, 1, 1"},
         {"a + b - 1", "a + b", "changed: grid"},
         {"grid.y = 2", "grid.y = 3", "changed: grid"},
         {"n > 100", "n > 200", "changed: shared memory"},
         {">>>(y, n)", ">>>(y, n - 1)", "changed: argument 2"},
         {">>>(y, n)", ">>>(y + 1, n)", "changed: argument 1"},
         {"  k<<<", "  other<<<", "another kernel"},
         {"  k<<<", "  if (n > 4) k<<<", "changed: condition"},
         {"k<<<grid, threads, bytes>>>(y, n);", "", "does not make"},
         {"(y, n);", "(y, n); k<<<1, 1>>>(y, n);", "makes a launch"},
         {"  k<<<", "  if (n < 4) return; k<<<", "changed: condition"},
         {"  k<<<", "  for (int i = 0; i < 2; ++i) k<<<", "changed: condition"},
         {"  k<<<", "  if (cudaGetLastError()) return; k<<<"},
         {"threads", "width"},
         {"tiles", "ceil_div"},
         {"run", "start"},
         {"WARPS * 32", "256"},
         {", ", " /* so */,\n  "},
         {"bytes>>>", "bytes, s>>>"},
         {"(y, n);", "(y, n); bytes = 0;"},
         {"  k<<<grid, threads", "  const dim3 b(threads, 1); k<<<grid, b"}});
}

TEST_F(CudaHost, FollowsCallersMembersAndPointersToKernels) {
  check(R"(
struct Plan { int threads = 64; };
void pick(int *size) { *size = 32; }
template <class K> void go(K f, float *y, int threads) { f<<<1, threads>>>(y, 1); }
void first(float *y) { Plan p; k<<<1, p.threads>>>(y, 1); }
void second(float *y) { int size; pick(&size); other<<<1, size>>>(y, 1); }
void all(float *y, int mode) {
  first(y);
  second(y);
  switch (mode) {
  case 1: go(k, y, 128); break;
  case 2: go(other, y, 256); break;
  }
})",
        {{"= 64", "= 96", "changed: block"},
         {"*size = 32", "*size = 16", "changed: block"},
         {"y, 128", "y, 512", "leads to its launch changed: argument 3"},
         {"go(k,", "go(other,", "argument 1"},
         {"case 1", "case 3", "condition"},
         {"first(y);\n  second(y);", "second(y);\n  first(y);", "order"},
         {"size", "count"},
         {"mode", "which"}});
}

const std::string InDoubt = "cannot be followed";

TEST_F(CudaHost, RestsOnAllHostCodeWhereItCannotFollow) {
  for (std::string Text : {
           "struct B { virtual int t() { return 1; } };\n"
           "struct D : B { int t() override { return 64; } };\n"
           "void run(float *y, B &b) { k<<<1, b.t()>>>(y, 1); }",
           "void go(float *y, int t) { k<<<1, t>>>(y, 1); }\n"
           "void run(float *y) { auto f = go; f(y, 64); }",
           "struct L { int t; void go(float *y) { k<<<1, t>>>(y, 1); } } "
           "l{64};\n"
           "void run(float *y) { l.go(y); }",
           "void run(float *y) { y += 64; k<<<1, 1>>>(y, 1); }",
           "void run(float *y) { int t = 1; int *p; p = &t; *p = 64;\n"
           "  k<<<1, t>>>(y, 1); }",
       })
    check(Text, {{"64", "96", InDoubt}});
}

TEST_F(CudaHost, TakesNeitherDeviceCodeNorLayoutForHostCode) {
  check(R"(
#define CHECK(x) note(x, #x, __LINE__)
void note(int, const char *, int);
constexpr int Gain = 3;
__host__ __device__ int twice(int a) { return a * 2; }
__global__ void own(int *y) { *y = twice(Gain); }
struct Plan { int threads, blocks; };
void run(int *y) {
  Plan plan{64, 4};
  CHECK(plan.blocks);
  own<<<plan.blocks, plan.threads>>>(y);
})",
        {{"threads, blocks;", "blocks, threads;", InDoubt},
         {"*y = ", "\n*y += "},
         {"a * 2", "a + a"},
         {"Gain = 3", "Gain = 4"},
         {"plan", "made"},
         {"CHECK(plan", "// So.\nCHECK( plan"}});
}

TEST_F(CudaHost, StaysPreciseWhereItFollowsAll) {
  check(R"(
int cudaMalloc(void **, int);
void note(int);
void step(float *y, int n, bool f) {
  if (f) { if (n < 10) return; }
  k<<<(n + 255) / 256, 256>>>(y, n);
}
void run(int n) {
  float *y;
  cudaMalloc((void **)&y, 4);
  note(1);
  for (int i = 0; i < 5; ++i) step(y, n, true);
})",
        {{"n < 10", "n < 20", "changed: condition"},
         {"i < 5", "i < 6", "changed: condition"},
         {"note(1)", "step(y, n, true)", "makes a launch"},
         {"note(1)", "note(2)"},
         {"k<<<(n + 255) / 256", "const int T = 256; k<<<(n + T - 1) / T"}});
}

TEST_F(CudaHost, TellsAnotherDim3FromCudas) {
  check(
      "namespace a { struct dim3 { int p, q, r, s; dim3(int, int, int); }; }\n"
      "void run(float *y) { a::dim3 d(1, 2, 3); k<<<d.s, 1>>>(y, 1); }",
      {{"2, 3", "2, 4", "changed: grid"}});
}

TEST_F(CudaHost, ComparesTheTextOfWhatClangCannotRead) {
  std::string Text = "#define GO(f, b) f<<<1, b>>>(y, 1)\n"
                     "void run(float *y) { GO(k, unknown(4)); }";
  EXPECT_EQ(read(Text).Unread.size(), 1U);
  check(Text, {{"(4)", "(8)", "which Clang cannot read"},
               {"{ GO", "{\n  // Now.\n  GO"}});
}

TEST_F(CudaHost, KnowsABlockOfConstants) {
  ParseResult Host = read(R"(
void run(float *y, int n) {
  if (n > 100)
    k<<<n / 128, dim3(16, 8)>>>(nullptr, n);
}
void any(float *y, int n) { other<<<1, n>>>(y, 7); })");
  // The last stands for all host code.
  ASSERT_EQ(Host.Launches.size(), 3U);
  const HostLaunch &Guarded = Host.Launches[0], &Free = Host.Launches[1];
  EXPECT_EQ(Guarded.FixedBlock, (std::vector<uint64_t>{16, 8, 1}));
  EXPECT_TRUE(Free.FixedBlock.empty());
}

class TritonHost : public testing::Test {
protected:
  /// The edits apply to both files.
  void check(const std::string &Kernels, const std::string &App,
             llvm::ArrayRef<HostEdit> Edits) {
    std::string Head =
        "import os\nimport triton\nimport triton.language as tl\n";
    auto Write = [&](const std::string &Folder, llvm::StringRef Text) {
      auto [First, Second] = Text.split('\f');
      llvm::cantFail(writeFile(Folder + "/ops.py", Head + First.str()));
      llvm::cantFail(writeFile(Folder + "/app.py", Head + Second.str()));
    };
    Versions Both{.Old = realPath(Old.path()), .New = realPath(New.path())};
    std::string Text = Kernels + '\f' + App;
    Write(Both.Old, Text);
    FileTexts None;
    for (const HostEdit &Edit : Edits) {
      Write(Both.New, afterEdit(Text, Edit));
      std::vector<LaunchChange> All;
      for (const auto &[Kernel, Own] : llvm::cantFail(
               readLaunchChanges("python3", Both, {Both.Old + "/ops.py"},
                                 {&None, &None}, /*IsRun=*/false)))
        llvm::append_range(All, Own);
      expectSaid(All, Edit);
    }
  }

  ScratchDirectory Old = llvm::cantFail(ScratchDirectory::create()),
                   New = llvm::cantFail(ScratchDirectory::create());
};

TEST_F(TritonHost, FollowsConstantsDefaultsAndOptions) {
  check(R"(
WARPS = 4
@triton.jit
def k(x, n, B: tl.constexpr, eps: tl.constexpr = 1e-6, by: tl.constexpr = 1):
    pass
def run(x, n, block=128):
    size = min(block, triton.next_power_of_2(n))
    extra = {"num_warps": WARPS}
    k[(triton.cdiv(n, size),)](x, n, B=size, by=2, **extra)
)",
        "from ops import run\ndef main(x):\n    run(x, 10)\n",
        {{"WARPS = 4", "WARPS = 8", "num_warps: 4 | option num_warps: 8"},
         {"1e-6", "1e-2", "changed: argument eps"},
         {"block=128", "block=64", "argument B"},
         {"min(", "max(", "argument B"},
         {"run(x, 10)", "run(x, 10, 32)", "argument block"},
         {"    run(x, 10)",
          "    os.environ['TRITON_DEFAULT_FP_FUSION'] = '0'\n    run(x, 10)",
          "Triton's switches"},
         {"constexpr = 1)", "constexpr = 3)"},
         {"    extra =", "    if n < 4: return\n    extra =", "condition"},
         {"    k[", "    for _ in range(2): k[", "condition"},
         {"size", "width"},
         {"B=size, by=2", "by=1 + 1,  # So.\n        B=size"},
         {"**extra", "num_warps=4"}});
}

TEST_F(TritonHost, FollowsTunersHeuristicsAndLookups) {
  check(R"(
A, B = triton.Config({"N": 64}, num_warps=2), triton.Config({"N": 128})
@triton.autotune([A, B], key=["n"])
@triton.heuristics({"EVEN": lambda args: args["n"] % 2 == 0})
@triton.jit
def k(x, n, N: tl.constexpr, EVEN: tl.constexpr):
    pass
)",
        "import ops\ndef main(x, name):\n    getattr(ops, name)[(1,)](x, 8)\n",
        {{"num_warps=2", "num_warps=8", "option num_warps"},
         {"[A, B]", "[A]", "does not make"},
         {"% 2", "% 4", "@heuristics"},
         {"(1,)", "(2,)", "changed: grid"},
         {"def main", "ops.k.configs.pop()\ndef main", "attributes"},
         {"[A, B]", "[B, A]"},
         {"args", "given"}});
}

TEST_F(TritonHost, RestsOnAllHostCodeWhereItCannotFollow) {
  check(R"(
GAIN = tl.constexpr(3)
@triton.jit
def k(x):
    tl.store(x, GAIN)
class Op:
    def go(self, x):
        options = {"num_stages": 2}
        same = options
        same["num_stages"] = 5
        k[(1,)](x, num_warps=self.warps, **options)
)",
        "from ops import Op\nclass Wide(Op):\n    warps = 8\n",
        {{"warps = 8", "warps = 16", InDoubt},
         {"= 5", "= 6", InDoubt},
         {"x, GAIN", "x, GAIN + 1"},
         {"constexpr(3)", "constexpr(4)"},
         {"GAIN = ", "from helpers import fma\nGAIN = "},
         {"same", "alias"},
         {"class Op:", "class Op:  # So.\n    'Text.'\n"}});
}

TEST_F(TritonHost, StaysPreciseWhereItFollowsAll) {
  check(R"(
@triton.jit
def k(x, n, B: tl.constexpr):
    pass
def step(x, f):
    print(1)
    if f:
        if x.shape[0] < 10:
            return
    k[lambda meta: (triton.cdiv(x.numel(), meta["B"]),)](x, x.stride(0), 64)
)",
        "import ops\ndef run(x):\n    for i in range(5):\n        ops.step(x, "
        "True)\n",
        {{"< 10", "< 20", "changed: condition"},
         {"range(5)", "range(6)", "changed: condition"},
         {"print(1)", "print(2)"}});
}

} // namespace

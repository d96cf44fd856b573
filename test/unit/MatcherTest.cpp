#include "matchers/cuda/CudaMatcher.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// One source, as the CUDA matcher reads it with no toolkit.
class Matcher : public testing::Test {
protected:
  using Texts = std::vector<std::string>;

  void parseWithErrors(const std::string &Text) {
    Source = Text;
    llvm::cantFail(writeFile(Path, Source));
    FileTexts Files{{Path, Source}};
    Result = llvm::cantFail(parseCuda({.Source = "kernel.cu",
                                       .Directory = Scratch.path(),
                                       .Architecture = "sm_90",
                                       .Standard = "c++17",
                                       .Texts = &Files}));
  }

  void parse(const std::string &Text) {
    parseWithErrors(Text);
    EXPECT_EQ(Result.Errors, Texts());
    for (const Site &S : Result.Sites)
      for (unsigned Side : {0, 1})
        EXPECT_NE(S.Flows[Side].has_value(), bool(S.Obstacles[Side]))
            << textOf(S.Text) << " needs either a flow or an obstacle";
  }

  void parseBody(const std::string &Body, const std::string &Before = "") {
    parse(
        Before +
        "\n__global__ void k(float *y, float a, float b, float c, int n) {\n" +
        Body + "\n}\n");
  }

  std::string textOf(Span Where) const { return Where.in(Source).str(); }

  Texts found(Site::KindType Kind) const {
    Texts All;
    for (const Site &S : Result.Sites)
      if (S.Kind == Kind)
        All.push_back(textOf(S.Text));
    return All;
  }

  Site siteOf(const std::string &Text) const {
    for (const Site &S : Result.Sites)
      if (textOf(S.Text) == Text)
        return S;
    ADD_FAILURE() << "no site is spelled " << Text;
    return {};
  }

  /// Of the left operand of the sum.
  Flow flowOf(const std::string &Sum) const {
    Site S = siteOf(Sum);
    EXPECT_TRUE(S.Flows[0]) << Sum << ": " << S.Obstacles[0].Message;
    return S.Flows[0].value_or(Flow());
  }

  std::string obstacleOf(const std::string &Sum) const {
    return codeOf(siteOf(Sum).Obstacles[0].Kind).str();
  }

  ScratchDirectory Scratch = llvm::cantFail(ScratchDirectory::create());
  std::string Path = realPath(Scratch / "kernel.cu"), Source;
  ParseResult Result;
};

TEST_F(Matcher, FindsSumsAndCompoundAssignments) {
  parseBody("y[0] = a * b + c; y[1] = c - a / b; y[2] += a * b; y[3] -= c;");
  EXPECT_EQ(found(Site::Sum),
            (Texts{"a * b + c", "c - a / b", "y[2] += a * b", "y[3] -= c"}));
  Flow Direct = flowOf("a * b + c");
  EXPECT_EQ(textOf(Direct.Source.Text), "a * b");
  EXPECT_TRUE(Direct.Through.empty());
  Site Difference = siteOf("c - a / b");
  EXPECT_TRUE(Difference.Subtracts && !Difference.Compound);
  EXPECT_EQ(Difference.Flows[1].value_or(Flow()).Source.Kind,
            Product::Quotient);
  Site Added = siteOf("y[2] += a * b");
  EXPECT_TRUE(Added.Compound && !Added.Subtracts && Added.OwnStatement);
}

TEST_F(Matcher, PassesOverWhatTheDeviceDoesNotRound) {
  parseBody("y[n * 2 + 1] = 0;     // Integers are exact.\n"
            "*(y + n) = -a;        // An address, and a sign.\n"
            "y[0] = 2.f * 3.f + 1; // Folded while compiling.\n"
            "y[1] = sizeof(a + b); // Never evaluated.\n"
            "decltype(a + b) d;    // Nor is this.\n",
            "float onHost(float a) { return a * a + a; }\n"
            "template <class T> __device__ T unused(T a) { return a + a; }");
  EXPECT_EQ(found(Site::Sum), Texts());
  EXPECT_EQ(found(Site::LoneProduct), Texts());
}

TEST_F(Matcher, AProductIsLoneOutsideAllOtherArithmetic) {
  parseBody("y[0] = a * b; y[1] *= c;\n"
            "y[2] = a * c * b;        // Only the outer one.\n"
            "y[3] = b * c / a;        // Inside a quotient.\n"
            "y[4] = fabsf(c * c) + a; // Inside a sum, however deep.\n");
  EXPECT_EQ(found(Site::LoneProduct),
            (Texts{"a * b", "y[1] *= c", "a * c * b"}));
}

TEST_F(Matcher, FindsIntrinsicsAndOverloadedOperators) {
  parseBody(
      "__half h; float2 v;\n"
      "h = __hsub(__hmul(h, h), h); v = v * a + v;\n"
      "n = __hadd(n, n); // The average of two integers.\n"
      "v = -v;           // One operand.\n",
      "struct __half {};\n"
      "__device__ __half __hsub(__half, __half), __hmul(__half, __half);\n"
      "__device__ float2 operator*(float2, float),\n"
      "    operator+(float2, float2), operator-(float2);");
  EXPECT_EQ(found(Site::Sum), (Texts{"__hsub(__hmul(h, h), h)", "v * a + v"}));
  Site Half = siteOf("__hsub(__hmul(h, h), h)");
  EXPECT_TRUE(Half.Intrinsic && Half.Subtracts);
  EXPECT_EQ(Half.Types, Scalars{Scalar::Half});
  EXPECT_EQ(flowOf("__hsub(__hmul(h, h), h)").Source.Function, "__hmul");
  EXPECT_EQ(siteOf("v * a + v").Types, Scalars{Scalar::Vector});
}

TEST_F(Matcher, FindsSumsInLambdasAndMemberInitialisers) {
  parseBody("y[0] = [&](float v) { return v * a + b; }(c);",
            "struct S { float m; __device__ S(float s) : m(s * s - s) {} };");
  EXPECT_EQ(found(Site::Sum), (Texts{"s * s - s", "v * a + b"}));
}

TEST_F(Matcher, AMacroIsOneSiteForAllItsUses) {
  parseBody("y[0] = MAD(a, b, c); n = MAD(n, n, n); y[1] = SAME(a * c + b);",
            "#define MAD(p, q, r) ((p) * (q) + (r))\n#define SAME(x) x");
  EXPECT_EQ(found(Site::Sum), (Texts{"(p) * (q) + (r)", "a * c + b"}));
  Site InBody = siteOf("(p) * (q) + (r)");
  EXPECT_TRUE(InBody.InMacro && InBody.Generic);
  EXPECT_EQ(InBody.Types, (Scalars{Scalar::Integer, Scalar::Float}));
  // An argument is the user's text, and has one use.
  EXPECT_FALSE(siteOf("a * c + b").InMacro);
}

TEST_F(Matcher, ATemplateIsOneSiteForAllItsInstantiations) {
  parseBody("n = f<1>(n, n); y[0] = f<2>(a, b);",
            "template <int N, class T> __device__ T f(T p, T q) {\n"
            "  return p + q * q;\n}");
  EXPECT_EQ(found(Site::Sum), Texts{"p + q * q"});
  Site S = siteOf("p + q * q");
  EXPECT_EQ(S.Types, (Scalars{Scalar::Integer, Scalar::Float}));
  EXPECT_EQ(S.Function.Parameters, Texts{"N"});
  EXPECT_EQ(S.Function.Instances.size(), 2u);
  // The integers come first, and must not hide what holds of the floats.
  EXPECT_EQ(S.Function.Callers.size(), 1u);
  ASSERT_TRUE(S.Flows[0] && S.Flows[1]);
  EXPECT_EQ(S.Flows[0]->Source.Kind, Product::Passed);
}

TEST_F(Matcher, FollowsAProductThroughLocals) {
  parseBody("float p = a * b; float q = -p; y[0] = q + c;\n"
            "float r = a * c; a = 0; y[1] = r + b;\n"
            "float s = 0; for (int i = 0; i < n; ++i) s *= b; y[2] = s + c;\n"
            "float t = b * c; for (int i = 0; i < n; ++i) t += a;");
  Flow Copied = flowOf("q + c");
  EXPECT_EQ(textOf(Copied.Source.Text), "a * b");
  EXPECT_TRUE(Copied.Negated && Copied.Intact[0] && Copied.Intact[1]);
  ASSERT_EQ(Copied.Through.size(), 2u);
  EXPECT_EQ(textOf(Copied.Through[0].Statement), "float q = -p;");
  EXPECT_EQ(textOf(Copied.Through[1].Statement), "float p = a * b;");
  // `a` is another value by the time of the sum.
  EXPECT_EQ(flowOf("r + b").Intact, (std::array{false, true}));
  // The loop may not run, so its factors cannot be named at the sum.
  EXPECT_TRUE(flowOf("s + c").Copies);
  EXPECT_EQ(flowOf("t += a").FirstPass, "i == 0");
}

TEST_F(Matcher, EachObstacleHasItsCause) {
  parseBody("y[0] = 1.f + a;\n"
            "y[1] = a * b + 1.0;\n"
            "y[2] = (n++ ? a * b : c) + a;\n"
            "y[0] = a * b; y[n] = c; y[3] = y[0] + a;\n"
            "float s = a * b; s += c; y[4] = s + a;\n"
            "float q = SQUARE(a); a = 0; y[5] = q + b;\n"
            "y[6] = cube(a) + b;\n"
            "#if 1\nfloat p = a * b;\n#endif\ny[8] = p + c;\n"
            "float2 v; if (n) v.x = a * b; y[9] = v.x + c;\n"
            "for (float w = 0; n;) { if (a) w = a * b; y[10] = w + c; }",
            "#define SQUARE(x) ((x) * (x))\n"
            "struct S { float m; __device__ S(float u) : m(u + 2.f) {} };\n"
            "__device__ float cube(float x) {\n"
            "  if (x < 0) return 0;\n  return x * x * x;\n}");
  EXPECT_EQ(obstacleOf("1.f + a"), "no-product-in-source");
  EXPECT_EQ(obstacleOf("a * b + 1.0"), "product-converted");
  EXPECT_EQ(obstacleOf("(n++ ? a * b : c) + a"), "product-through-conditional");
  EXPECT_EQ(obstacleOf("y[0] + a"), "product-through-memory");
  EXPECT_EQ(obstacleOf("s + a"), "product-through-variable");
  EXPECT_EQ(obstacleOf("q + b"), "product-in-macro");
  EXPECT_EQ(obstacleOf("cube(a) + b"), "product-in-callee");
  EXPECT_EQ(obstacleOf("u + 2.f"), "product-in-caller");
  EXPECT_EQ(obstacleOf("p + c"), "product-under-other-condition");
  EXPECT_EQ(obstacleOf("w + c"), "no-place-for-factors");
  // Here there is a place: beside the declaration of `v`.
  EXPECT_EQ(obstacleOf("v.x + c"), "");
}

TEST_F(Matcher, TellsAMissingHeaderFromOtherErrors) {
  parseWithErrors("#error file not found\n#include \"absent.h\"\n");
  ASSERT_EQ(Result.Errors.size(), 2u);
  ASSERT_EQ(Result.MissingIncludes.size(), 1u);
  EXPECT_EQ(Result.MissingIncludes[0].Includer, Path);
  EXPECT_EQ(Result.MissingIncludes[0].Message, Result.Errors[1]);
}

} // namespace

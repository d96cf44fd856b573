#include "matchers/cuda/CudaMatcher.h"
#include "rewriters/Rewrite.h"
#include "rewriters/cuda/CudaSpeller.h"
#include "rewriters/rules/BuiltInRules.h"
#include <gtest/gtest.h>

using namespace fpin;
using namespace llvm;

namespace {

/// The one sum of a device function, as a compiler might have treated it.
class OneSum {
public:
  explicit OneSum(const std::string &Body,
                  const std::string &Head =
                      "__device__ float f(float a, float b, float c, float *p)")
      : Scratch(cantFail(ScratchDirectory::create())),
        Path(realPath(Scratch / "k.cu")),
        Texts{{Path, Head + " { " + Body + " }\n"}} {
    cantFail(writeFile(Path, Texts[Path]));
    Sites = cantFail(parseCuda({.Source = Path,
                                .Directory = Scratch.path(),
                                .Architecture = "sm_90",
                                .Standard = "c++17",
                                .Texts = &Texts}))
                .Sites;
    erase_if(Sites, [](const Site &S) { return S.Kind != Site::Sum; });
    EXPECT_EQ(Sites.size(), 1U);
  }

  /// The product is on \p Side.
  OneSum &seen(unsigned Side, bool Fused, unsigned Architecture = 900) {
    Sighting &New = Sightings.emplace_back();
    New.Architecture = Architecture;
    New.Use.Width = 32;
    New.Use.IsProduct[Side] = New.Use.CouldFuse[Side] = true;
    if (Fused)
      New.Use.FusedSide = Side;
    return *this;
  }

  Plan plan(const Rule &Active = *fmaRule({})) const {
    return Active
        .plan({Sites[0], Sightings, Texts.at(Path), cudaSpeller(), Texts})
        .value();
  }

  /// The function's body after the first choice.
  std::string rewritten(const Rule &Active = *fmaRule({})) const {
    HelperPlacement Helpers{.ByFile = {{Path, {Scratch / "helpers.h", ""}}}};
    Decision First{Sites.data(), plan(Active).Choices.at(0)};
    std::string Text = cantFail(rewrite(First, Texts, Helpers,
                                        {{Language::Cuda, &cudaSpeller()}}))
                           .Files.at(Path);
    return StringRef(Text).split('{').second.rsplit('}').first.trim().str();
  }

private:
  ScratchDirectory Scratch;
  std::string Path;
  FileTexts Texts;
  std::vector<Site> Sites;
  std::vector<Sighting> Sightings;
};

TEST(Rewriter, SpellsTheSideThatFused) {
  EXPECT_EQ(OneSum("return a * b + c * a;").seen(0, true).rewritten(),
            "return fmaf(a, b, c * a);");
  EXPECT_EQ(OneSum("return a * b + c * a;").seen(1, true).rewritten(),
            "return fmaf(c, a, a * b);");
}

TEST(Rewriter, MovesTheSignOfADifference) {
  EXPECT_EQ(OneSum("return a * b - c;").seen(0, true).rewritten(),
            "return fmaf(a, b, -c);");
  EXPECT_EQ(OneSum("return c - a * b;").seen(1, true).rewritten(),
            "return fmaf(-a, b, c);");
}

TEST(Rewriter, SpellsOutACompoundAssignment) {
  EXPECT_EQ(OneSum("c += a * b; return c;").seen(1, true).rewritten(),
            "c = fmaf(a, b, c); return c;");
}

TEST(Rewriter, RemovesAVariableThatOnlyCarriedTheProduct) {
  EXPECT_EQ(OneSum("float t = a * b; return t + c;").seen(0, true).rewritten(),
            "return fmaf(a, b, c);");
}

TEST(Rewriter, RoundsASumThatDidNotFuse) {
  EXPECT_EQ(OneSum("return a * b + c;").seen(0, false).rewritten(),
            "return __fadd_rn(a * b, c);");
}

TEST(Rewriter, AsWrittenUnfusesWhatFused) {
  EXPECT_EQ(
      OneSum("return a * b + c;").seen(0, true).rewritten(*asWrittenRule({})),
      "return __fadd_rn(a * b, c);");
}

TEST(Rewriter, TellsArchitecturesApart) {
  OneSum Sum("return a * b + c;");
  Sum.seen(0, false, 800).seen(0, true, 900);
  EXPECT_EQ(Sum.plan().Finding, Plan::Mixed);
  EXPECT_EQ(Sum.rewritten(),
            "return FPIN_ARCH >= 900 ? fmaf(a, b, c) : __fadd_rn(a * b, c);");
}

TEST(Rewriter, GivesTheHostAHelperOrSaysWhyNot) {
  OneSum Sum("return a * b + c;",
             "__host__ __device__ float f(float a, float b, float c)");
  EXPECT_EQ(Sum.seen(0, true).rewritten(), "return fpin::fma(a, b, c);");
  Plan Refused = Sum.plan(*fmaRule({.AllowsHelpers = false}));
  EXPECT_TRUE(Refused.Choices.empty());
  EXPECT_EQ(Refused.Obstacle.Kind, Cause::NeedsHelper);
}

TEST(Rewriter, LeavesASumThatADirectiveCuts) {
  Plan Refused =
      OneSum("return a * b\n#if 1\n + c\n#endif\n;").seen(0, true).plan();
  EXPECT_TRUE(Refused.Choices.empty());
  EXPECT_EQ(Refused.Obstacle.Kind, Cause::TextInTheWay);
}

TEST(Edits, AnOuterEditQuotesAnInnerOne) {
  EditSet Edits("a*b+c");
  Edits.add({{0, 5}, "g(" + Snippet(Span{0, 3}) + ")"});
  Edits.add({{2, 3}, "x"});
  EXPECT_EQ(Edits.apply(), "g(a*x)");
}

} // namespace

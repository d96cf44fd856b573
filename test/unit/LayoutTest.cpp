// `[` and `]` around a part of a text mark it as changed.
#include "rewriters/cuda/Layout.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// Its lines show that the file keeps to 80 columns.
std::string narrowFile() {
  std::string Text;
  for (unsigned Line = 0; Line < 10; ++Line)
    Text += "//" + std::string(75, '-') + "\n";
  return Text;
}

std::string laidOut(std::string Text,
                    const std::string &Original = narrowFile()) {
  unsigned Begin = Text.find('[');
  Text.erase(Begin, 1);
  unsigned End = Text.rfind(']');
  Text.erase(End, 1);
  return breakLongLines(Text, Span{Begin, End}, Original);
}

const std::string Call = "fmaf(first_factor_of_the_product, "
                         "second_factor_of_the_product, the_addend)";

TEST(Layout, BreaksAfterACommaAndAlignsUnderTheFirstOperand) {
  EXPECT_EQ(laidOut("  total = [" + Call + "];\r\n"),
            "  total = fmaf(first_factor_of_the_product, "
            "second_factor_of_the_product,\r\n"
            "               the_addend);\r\n");
}

TEST(Layout, BreaksAtTheLoosestJointFirst) {
  EXPECT_EQ(
      laidOut("output(token_index * rank + rank_index) = [fmaf(scale, sum, "
              "output(token_index * rank + rank_index))];"),
      "output(token_index * rank + rank_index) =\n"
      "    fmaf(scale, sum, output(token_index * rank + rank_index));");
}

TEST(Layout, SetsTheCallsOfALongChainUnderEachOther) {
  std::string Link = "fma(first_factor_of_the_product, second_factor,";
  EXPECT_EQ(laidOut("x = [" + Link + " " + Link + " " + Link + " " + Link +
                    " c))))];"),
            "x = " + Link + "\n    " + Link + "\n    " + Link + "\n    " +
                Link + " c))));");
}

TEST(Layout, KeepsToTheWidthOfTheFile) {
  EXPECT_EQ(laidOut("  total = [" + Call + "];", "int x;"),
            "  total = " + Call + ";");
}

TEST(Layout, ContinuesAMacro) {
  EXPECT_EQ(laidOut("#define F \\\n\t  x += [" + Call + "]\n"),
            "#define F \\\n"
            "\t  x += fmaf(first_factor_of_the_product, "
            "second_factor_of_the_product, \\\n"
            "\t            the_addend)\n");
}

TEST(Layout, JoinsTheLinesOfACallButKeepsItsComments) {
  EXPECT_EQ(laidOut("x = [fmaf(a,\n  b, c)];"), "x = fmaf(a, b, c);");
  EXPECT_EQ(laidOut("x = [fmaf(a, b, // why\n  c)];"),
            "x = fmaf(a, b, // why\n  c);");
  EXPECT_EQ(laidOut("x = [own(a,\n  b, c)];"), "x = own(a,\n  b, c);");
}

TEST(Layout, OpensAFunctionThatStoodOnOneLine) {
  EXPECT_EQ(laidOut("float weight_of(float first_factor, float second_factor) "
                    "{ return [fmaf(first_factor, second_factor, 1)]; }"),
            "float weight_of(float first_factor, float second_factor) {\n"
            "    return fmaf(first_factor, second_factor, 1);\n}");
}

TEST(Layout, KeepsACommentBeforeTheClosingBrace) {
  EXPECT_EQ(
      laidOut("float weight_of(float first_factor, float second_factor) "
              "{ return [fmaf(first_factor, second_factor, 1)]; /* x */ }"),
      "float weight_of(float first_factor, float second_factor) {\n"
      "    return fmaf(first_factor, second_factor, 1); /* x */\n}");
}

TEST(Layout, DoesNotTakeTheLineBelowAPragmaForAMacro) {
  std::string Text = laidOut("[#pragma unroll 4\nfor (;;) x = " + Call + "];");
  EXPECT_EQ(llvm::count(Text, '\n'), 2);
  EXPECT_EQ(llvm::count(Text, '\\'), 0);
}

TEST(Layout, LeavesALongLineOfTheAuthorsAndALongComment) {
  std::string Own = "  total = " + Call + ";";
  EXPECT_EQ(laidOut("[\n" + Own + "]", narrowFile() + Own), "\n" + Own);
  std::string Comment = " // " + std::string(90, 'x');
  EXPECT_EQ(laidOut("x = [fmaf(a, b, c)];" + Comment),
            "x = fmaf(a, b, c);" + Comment);
}

TEST(Layout, BreaksAtAnOperatorThatHasNoSpaces) {
  std::string Sum = "(__dmul_rn(phix, phix)+__dmul_rn(phiy, phiy)+x[i]*-1e+5)";
  EXPECT_EQ(laidOut("x = ([" + Sum + "*" + Sum + "]);"),
            "x = (" + Sum + "*\n     " + Sum + ");");
  EXPECT_EQ(laidOut("SHOW([" + Sum + "*" + Sum + "]);").find("*\n"),
            std::string::npos);
}

} // namespace

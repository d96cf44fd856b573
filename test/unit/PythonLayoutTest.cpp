#include "rewriters/triton/PythonLayout.h"
#include "gtest/gtest.h"

namespace fpin {
namespace {

std::string broken(llvm::StringRef Text) {
  return breakPythonLines(Text, "", 40);
}

TEST(PythonLayout, OpensTheWidestBrackets) {
  EXPECT_EQ(
      broken("    total = tl.fma(first, second, third_one)  # (\n"),
      "    total = tl.fma(\n        first, second, third_one\n    )  # (\n");
}

TEST(PythonLayout, GivesEachArgumentALineIfTheyDoNotFitOnOne) {
  EXPECT_EQ(
      broken("store(\"a, (b\", the_second_argument, the_third_argument)\n"),
      "store(\n    \"a, (b\",\n    the_second_argument,\n    "
      "the_third_argument,\n)\n");
}

TEST(PythonLayout, PutsAConditionInParentheses) {
  EXPECT_EQ(
      broken("y = fma(first, second, b) if SCALED else y + b\n"),
      "y = (\n    fma(first, second, b)\n    if SCALED\n    else y + b\n)\n");
}

TEST(PythonLayout, WrapsNoMoreThanAValue) {
  EXPECT_EQ(broken("if A == B: a_before = a; a = scale * a_before\n"),
            "if A == B: a_before = a; a = scale * a_before\n");
}

TEST(PythonLayout, LeavesTheAuthorsLines) {
  const char *Line = "total = tl.fma(first, second, a_long_third_argument)\n";
  EXPECT_EQ(breakPythonLines(Line, Line, 40), Line);
}

} // namespace
} // namespace fpin

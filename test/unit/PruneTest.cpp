#include "verify/compile/Prune.h"
#include "gtest/gtest.h"

namespace {

/// What stays of \p Library, a declaration on each line, when \p Own follows.
std::string libraryLeftFor(const std::string &Own, const std::string &Library) {
  std::string Head = "# 1 \"library.h\"\n", Tail = "# 1 \"own.cu\"\n" + Own;
  std::string Pruned = fpin::withoutUnusedLibraries(
      Head + Library + Tail,
      [](llvm::StringRef Path) { return Path == "own.cu"; });
  llvm::StringRef Left = Pruned;
  EXPECT_TRUE(Left.consume_front(Head) && Left.consume_back(Tail)) << Pruned;
  return Left.str();
}

TEST(Prune, KeepsWhatIsReachedAndEveryLineNumber) {
  EXPECT_EQ(libraryLeftFor("void idle() {} float k() { return outer(); }",
                           "float inner();\n"
                           "float unused() {\n return inner(); }\n"
                           "float outer() { return inner(); }\n"),
            "float inner();\n\n\nfloat outer() { return inner(); }\n");
}

TEST(Prune, KeepsTheOperatorsAndSpecialisationsOfUsedClassesAlone) {
  std::string Used = "struct A {};\n"
                     "A operator+(A, A);\n"
                     "template <class T> struct Traits;\n"
                     "template <> struct Traits<A> {};\n";
  EXPECT_EQ(libraryLeftFor("Traits<A> t;",
                           Used + "struct B {};\n"
                                  "B operator+(B, B);\n"
                                  "template <> struct Traits<B> {};\n"),
            Used + "\n\n\n");
}

TEST(Prune, FindsAnEnumByItsValuesAndKeepsNamespaces) {
  EXPECT_EQ(libraryLeftFor("int k = n::Second;", "namespace n {\n"
                                                 "enum A { First, Second };\n"
                                                 "enum B { Third };\n"
                                                 "}\n"),
            "namespace n {\nenum A { First, Second };\n\n}\n");
}

constexpr auto IsOwn = [](llvm::StringRef) { return true; };

TEST(Prune, LeavesKernelsOutOfFocusWithoutABody) {
  std::string Head = "# 1 \"own.cu\"\n",
              Kernel = "__attribute__((global)) void ";
  EXPECT_EQ(fpin::withoutUnusedLibraries(Head + Kernel + "a() { x;\n y; }\n" +
                                             Kernel + "ab() { z; }\n",
                                         IsOwn, "ab c "),
            Head + Kernel + "a() { \n }\n" + Kernel + "ab() { z; }\n");
}

TEST(Prune, KeepsOwnCodeThatRunsWithoutBeingNamed) {
  for (std::string Code :
       {"template <class A> DEVICE typename P<A>::type operator*(V<A>, V<A>) "
        "{}",
        "DEVICE struct ops table = {euler};",
        "struct R { static inline bool done = init(); DEVICE int f() {} };",
        "DEVICE inline int C::member() {}"}) {
    Code.replace(Code.find("DEVICE"), 6, "__attribute__((device))");
    std::string Text = "# 1 \"own.cu\"\n" + Code + "\n";
    EXPECT_EQ(fpin::reachedOwnCode(Text, IsOwn, /*IsRelocatable=*/false), Text);
  }
}

TEST(Prune, DropsOwnDeviceCodeThatNothingCanCall) {
  std::string Head = "# 1 \"own.cu\"\n", Device = "__attribute__((device)) ",
              Used = Device + "inline int a() {}\nvoid host() { a(); }\n",
              Exported = Device + "int b() {}\n",
              Text = Head + Used + Exported + Device + "static int c() {}\n";
  EXPECT_EQ(fpin::reachedOwnCode(Text, IsOwn, /*IsRelocatable=*/false),
            Head + Used + "\n\n");
  EXPECT_EQ(fpin::reachedOwnCode(Text, IsOwn, /*IsRelocatable=*/true),
            Head + Used + Exported + "\n");
}

} // namespace

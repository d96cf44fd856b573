#include "verify/compile/Prune.h"
#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"

namespace {

/// As the preprocessor spells DEVICE and KERNEL.
std::string expanded(std::string Code) {
  for (auto [Word, Attribute] :
       {std::pair("DEVICE", "__attribute__((device))"),
        std::pair("KERNEL", "__attribute__((global)) void")})
    Code = llvm::join(
        llvm::SmallVector<llvm::StringRef>(llvm::split(Code, Word)), Attribute);
  return Code;
}

/// What stays of \p Library, a declaration on each line, when \p Own follows.
std::string libraryLeftFor(const std::string &Own, const std::string &Library) {
  std::string Head = "# 1 \"library.h\"\n",
              Tail = "# 1 \"own.cu\"\n" + expanded(Own);
  std::string Pruned =
      fpin::draftText(Head + Library + Tail,
                      [](llvm::StringRef Path) { return Path == "own.cu"; });
  llvm::StringRef Left = Pruned;
  EXPECT_TRUE(Left.consume_front(Head) && Left.consume_back(Tail)) << Pruned;
  return Left.str();
}

TEST(Prune, KeepsWhatIsReachedAndEveryLineNumber) {
  EXPECT_EQ(libraryLeftFor("DEVICE float k() { return outer(); }",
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
  EXPECT_EQ(libraryLeftFor("DEVICE Traits<A> t;",
                           Used + "struct B {};\n"
                                  "B operator+(B, B);\n"
                                  "template <> struct Traits<B> {};\n"),
            Used + "\n\n\n");
}

TEST(Prune, FindsAnEnumByItsValuesAndKeepsNamespaces) {
  EXPECT_EQ(libraryLeftFor("DEVICE int k = n::Second;",
                           "namespace n {\n"
                           "enum A { First, Second };\n"
                           "enum B { Third };\n"
                           "}\n"),
            "namespace n {\nenum A { First, Second };\n\n}\n");
}

TEST(Prune, IsNotLedToStreamsByTheirGenericOperatorOrByAKeyword) {
  std::string Streams =
      "class base {};\n"
      "template <class T> using derived = require<T, base>;\n"
      "template <class S> using result = derived<S>;\n"
      "template <class S, class T> result<S> operator<<(S &&s, T &t) {}\n";
  EXPECT_EQ(libraryLeftFor("DEVICE base b;", Streams), Streams);
  EXPECT_EQ(libraryLeftFor("struct A { DEVICE A(); };",
                           Streams + "typedef struct { base b; } other;\n"),
            "\n\n\n\n\n");
}

constexpr auto IsOwn = [](llvm::StringRef) { return true; };

/// The lines of \p Code that \p Prune leaves empty, counted from 1.
template <class Pruner>
std::vector<size_t> linesDropped(const std::string &Code, Pruner Prune) {
  std::string Left = Prune("# 1 \"own.cu\"\n" + expanded(Code));
  std::vector<size_t> Empty;
  size_t Number = 0;
  for (llvm::StringRef Line :
       llvm::split(llvm::StringRef(Left).drop_back(), '\n')) {
    if (Line.empty())
      Empty.push_back(Number);
    ++Number;
  }
  return Empty;
}

using Lines = std::vector<size_t>;

TEST(Prune, KeepsTheHostCodeThatMayInstantiateAKernelInFocus) {
  std::string Code = "template <class T> KERNEL fill(T *) {}\n"
                     "KERNEL plain() {}\n"
                     "template <class T> struct V { void f() { fill(p); } };\n"
                     "typedef V<float> Floats;\n"
                     "Floats make();\n"
                     "void user() { make().f(); }\n"
                     "int main() try { user(); plain(); } catch (...) {}\n";
  auto For = [](llvm::StringRef Focus) {
    return [=](const std::string &Text) {
      return fpin::draftText(Text, IsOwn, Focus);
    };
  };
  EXPECT_EQ(linesDropped(Code, For("")), Lines{7});
  EXPECT_EQ(linesDropped(Code, For(" fill ")), Lines{7});
  EXPECT_EQ(linesDropped(Code, For(" plain ")), (Lines{3, 4, 5, 6, 7}));
  EXPECT_EQ(linesDropped(Code + "template <class T> T operator+(V<T>, T) {}\n",
                         For("")),
            Lines{});
}

TEST(Prune, KeepsTheHostCodeThatMayInstantiateAHelper) {
  EXPECT_EQ(linesDropped(
                "template <class T> DEVICE T mad(T x) { fpin::fma(x, x, x); }\n"
                "DEVICE float plain(float x) { fpin::fma(x, x, x); }\n"
                "void generic() { mad(Number()); }\n"
                "void other() { plain(1); }\n",
                [](const std::string &Text) {
                  return fpin::usesOfHelpers(Text, IsOwn);
                }),
            Lines{4});
}

TEST(Prune, LeavesKernelsOutOfFocusWithoutABody) {
  std::string Head = "# 1 \"own.cu\"\n",
              Kernel = "__attribute__((global)) void ";
  EXPECT_EQ(fpin::draftText(Head + Kernel + "a() { x;\n y; }\n" + Kernel +
                                "ab() { z; }\n",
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
    std::string Text = "# 1 \"own.cu\"\n" + expanded(Code) + "\n";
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

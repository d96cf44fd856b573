#include "tools/pipeline/Gaps.h"
#include "support/Tokens.h"
#include "tools/project/Tree.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

/// The name in the definition that \p Tokens start; empty for a declaration.
/// Attributes come before the name, so the last list is the parameters.
StringRef definedName(ArrayRef<StringRef> Tokens) {
  StringRef Name;
  int Depth = 0;
  for (auto [Before, Token] : zip(Tokens, drop_begin(Tokens))) {
    if (Depth == 0 && (Token == "{" || Token == ";"))
      return Token == "{" ? Name : "";
    // What a macro makes, or a specialisation, has no name of its own here.
    if (Depth == 0 && Token == "(" &&
        !is_contained(
            {"__launch_bounds__", "__attribute__", "noexcept", "requires"},
            Before))
      Name =
          isNameCharacter(Before[0]) && Before != Before.upper() ? Before : "";
    Depth += (Token == "(") - (Token == ")");
  }
  return "";
}

/// By file, the builds that read it.
using Readers = std::map<std::string, std::vector<const Unit *>>;

void addReader(const Unit &U, Readers &Into) {
  for (const Dependency &File : U.build().dependencies())
    Into[File.Real].push_back(&U);
}

void logKernelsWithoutCode(const std::string &File, StringRef Text,
                           ArrayRef<const Unit *> Units, ProblemLog &Log) {
  if (isPython(File) || !Text.contains("__global__"))
    return;
  std::string Built;
  for (const Unit *U : Units)
    for (const Unit::Kernel &K : U->Kernels)
      Built += sourceName(K.Function->Name) + " ";
  std::set<StringRef> Names;
  std::vector<StringRef> Tokens = tokensOf(Text);
  for (auto [Index, Token] : enumerate(Tokens))
    if (StringRef Name = Token == "__global__"
                             ? definedName(ArrayRef(Tokens).drop_front(Index))
                             : "";
        !Name.empty() && !hasWord(Built, Name))
      Names.insert(Name);
  if (!Names.empty())
    Log.notCovered(
        File, "no build has code for " + join(Names, ", ") +
                  ": a template needs an instantiation, and an #if its flags");
}

/// The stretches between conditional directives that hold code.
std::vector<StringRef> stretchesOf(StringRef Text) {
  std::vector<StringRef> Found;
  const char *Start = nullptr;
  for (StringRef Token : tokensOf(Text)) {
    StringRef Name = Token.starts_with("#") ? Token.drop_front().ltrim() : "";
    if (Name.empty() && !Start)
      Start = Token.begin();
    if (Start && (Name.starts_with("if") || Name.starts_with("el") ||
                  Name.starts_with("endif"))) {
      Found.emplace_back(Start, Token.begin() - Start);
      Start = nullptr;
    }
  }
  return Found;
}

void logSkippedChanges(const std::string &File, StringRef Text, StringRef Old,
                       ArrayRef<const Unit *> Units, ProblemLog &Log) {
  std::vector<StringRef> Changed = stretchesOf(Text), Before = stretchesOf(Old);
  erase_if(Changed, [&](StringRef Each) { return count(Before, Each) > 0; });
  if (Changed.empty())
    return;
  std::set<unsigned> Compiled;
  for (const Unit *U : Units) {
    std::optional<std::set<unsigned>> Lines = U->build().linesCompiled(File);
    if (!Lines)
      return;
    Compiled.merge(*Lines);
  }
  for (StringRef Each : Changed) {
    unsigned First =
        Text.take_front(Each.begin() - Text.begin()).count('\n') + 1;
    if (Compiled.lower_bound(First) ==
        Compiled.lower_bound(First + Each.count('\n')))
      Log.notCovered(
          File,
          "the code from line " + Twine(First) +
              " on changed, but an #if keeps it out of every compared build");
  }
}

bool setsFlags(StringRef File, StringRef Text) {
  StringRef Name = sys::path::filename(File);
  return is_contained({"CMakeLists.txt", "Makefile", "GNUmakefile", "makefile",
                       "meson.build", "BUILD", "BUILD.bazel"},
                      Name) ||
         is_contained({".cmake", ".mk", ".ninja", ".bzl"},
                      sys::path::extension(Name)) ||
         (!isCudaSource(File) && !isHeader(File) && hasWord(Text, "nvcc"));
}

} // namespace

void logUnbuiltKernels(const Project &P, ProblemLog &Log) {
  Readers ByFile;
  for (const std::unique_ptr<Unit> &U : P.Units)
    addReader(*U, ByFile);
  for (const auto &[File, Units] : ByFile)
    if (P.Scope.contains(File) && P.Texts.contains(File) &&
        belongsTo(File, projectRootOf(Units[0]->build().source())))
      logKernelsWithoutCode(File, P.Texts.at(File), Units, Log);
}

bool logUncomparedChanges(const Versions &Both, ArrayRef<ComparedBuild> Builds,
                          std::set<std::string> Read, const Workspace &Tree,
                          ProblemLog &Log) {
  if (!Both.Past)
    return false;
  const Revision &Past = *Both.Past;
  Readers ByFile;
  for (const ComparedBuild &Pair : Builds) {
    addReader(*Pair.Units[1], ByFile);
    for (const Dependency &File : Pair.Units[0]->build().dependencies())
      Read.insert(File.Real);
  }
  Problems Said = Log.all();
  for (const FileProblem &Each :
       concat<const FileProblem>(Said.NotCovered, Said.Errors))
    Read.insert(Each.File);
  Read.merge(std::set(Past.Absent));
  for (const std::string &Old : make_second_range(Past.Renamed))
    Read.insert(Old);

  bool MissesKernels = false;
  for (const std::string &File : Past.touched()) {
    bool IsNew = Past.Added.contains(File);
    if (isProse(File) || (IsNew && !isHeader(File)))
      continue;
    std::string Old =
        Past.Then.Texts.contains(File) ? Past.Then.Texts.at(File) : "";
    std::string Text = Past.Unreadable.contains(File)
                           ? ""
                           : expectedToOptional(Tree.read(File)).value_or(Old);
    if (auto It = ByFile.find(File); It != ByFile.end()) {
      logKernelsWithoutCode(File, Text, It->second, Log);
      logSkippedChanges(File, Text, Old, It->second, Log);
      continue;
    }
    // A build that failed has its error, and what it reads is not known.
    if (Read.contains(File) || !Said.Errors.empty() || Tree.isOffLimits(File) ||
        any_of(make_first_range(Both.Others),
               [&](StringRef Place) { return isUnder(File, Place); }))
      continue;
    bool IsAsked =
        any_of(Both.Paths, [&](StringRef Path) { return liesIn(File, Path); });
    bool HasDeviceCode = isHeader(File) && (hasWord(Text, "__global__") ||
                                            hasWord(Text, "__device__"));
    if (setsFlags(File, Text))
      Log.notCovered(File, "it changed and may set flags, which fpin does not "
                           "take from it; --new-flags compares two sets");
    else if (IsAsked && !isPython(File) && (!IsNew || HasDeviceCode))
      Log.notCovered(File, "it changed, and no compared build reads it");
    MissesKernels |=
        IsAsked && HasDeviceCode && !IsNew && !Past.Deleted.contains(File);
  }
  return MissesKernels;
}

} // namespace fpin

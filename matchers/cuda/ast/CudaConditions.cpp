#include "matchers/cuda/ast/CudaConditions.h"
#include "support/Tokens.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;

namespace fpin {

/// The names and numbers of a directive; none for another token.
static std::vector<StringRef> wordsOfDirective(StringRef Token) {
  std::vector<StringRef> Words;
  if (Token.consume_front("#"))
    llvm::copy_if(tokensOf(Token), std::back_inserter(Words),
                  [](StringRef Word) {
                    return isNameCharacter(Word[0]) && Word != "defined";
                  });
  return Words;
}

static bool isDefinedInCuda(StringRef Macro) {
  return llvm::is_contained(
      {"__CUDACC__", "__NVCC__", "__HIPCC__", "__cplusplus"}, Macro);
}

/// \p Tokens are those from a file's first `#if` to its `#endif`. To give a
/// macro a default looks much like a guard, but guards nothing else.
static bool isIncludeGuard(ArrayRef<StringRef> Tokens) {
  constexpr size_t OwnDirectives = 3;
  if (Tokens.size() <= OwnDirectives)
    return false;
  std::vector<StringRef> Test = wordsOfDirective(Tokens[0]),
                         Next = wordsOfDirective(Tokens[1]);
  return Test.size() == 2 && Next.size() >= 2 && Next[0] == "define" &&
         Next[1] == Test[1] && (Next.size() == 2 || Next[2] == "1");
}

static std::vector<Conditions::Branch> findBranches(StringRef Text) {
  struct Group {
    /// The indices of its `#if`, and of its latest directive.
    size_t First, Latest;
    bool MayBeGuard;
  };
  std::vector<Conditions::Branch> Found;
  std::vector<Group> Open;
  std::vector<StringRef> Tokens = tokensOf(Text);
  auto OffsetOf = [&](size_t Index) -> unsigned {
    return Tokens[Index].begin() - Text.begin();
  };
  for (auto [Index, Token] : llvm::enumerate(Tokens)) {
    StringRef Name = Token.starts_with("#") ? Token.drop_front().ltrim() : "";
    bool Ends = Name.starts_with("endif");
    if (Name.starts_with("if"))
      Open.push_back({Index, Index, Open.empty()});
    if (Open.empty() || !(Ends || Name.starts_with("el")))
      continue;
    Group &G = Open.back();
    ArrayRef Own = ArrayRef(Tokens).slice(G.Latest, Index + 1 - G.Latest);
    bool IsAlone = Ends && G.First == G.Latest;
    bool EndsFile = llvm::all_of(llvm::drop_begin(Tokens, Index),
                                 [](StringRef Rest) { return Rest[0] == '#'; });
    if (!IsAlone || !G.MayBeGuard || !EndsFile || !isIncludeGuard(Own))
      Found.push_back(
          {{OffsetOf(G.Latest), OffsetOf(Index)},
           IsAlone && llvm::all_of(llvm::drop_begin(wordsOfDirective(Own[0])),
                                   isDefinedInCuda)});
    G.Latest = Index;
    if (Ends)
      Open.pop_back();
  }
  return Found;
}

ArrayRef<Conditions::Branch> Conditions::branchesOf(FileID File) const {
  auto [It, IsNew] = Files.try_emplace(File);
  if (IsNew && !Sources.isInSystemHeader(Sources.getLocForStartOfFile(File)))
    It->second = findBranches(Sources.getBufferData(File));
  return It->second;
}

Conditions::Branches Conditions::neededBy(SourceLocation Loc) const {
  Branches Needed;
  llvm::SmallSetVector<SourceLocation, 8> Places;
  Places.insert(Loc);
  for (size_t Next = 0; Next < Places.size(); ++Next) {
    SourceLocation At = Places[Next];
    if (At.isInvalid())
      continue;
    if (At.isMacroID()) {
      Places.insert(Sources.getImmediateSpellingLoc(At));
      Places.insert(Sources.getImmediateExpansionRange(At).getBegin());
    } else if (Sources.isWrittenInCommandLineFile(At)) {
      Needed.insert(&CommandLine);
    } else if (auto [File, Offset] = Sources.getDecomposedLoc(At);
               Sources.getFileEntryRefForID(File) &&
               !Sources.isInSystemHeader(At)) {
      for (const Branch &Each : branchesOf(File))
        if (Each.Text.contains({Offset, Offset + 1}))
          Needed.insert(&Each);
      // What an `-include` names is in every build.
      if (SourceLocation Includer = Sources.getIncludeLoc(File);
          Includer.isValid() &&
          Sources.getFileEntryRefForID(Sources.getFileID(Includer)))
        Places.insert(Includer);
    }
  }
  return Needed;
}

Conditions::Branches Conditions::beyond(SourceLocation Loc,
                                        SourceLocation Anchor) const {
  Branches Needed = neededBy(Loc);
  if (!Needed.empty())
    llvm::set_subtract(Needed, neededBy(Anchor));
  return Needed;
}

bool Conditions::mayChange(SourceLocation Loc, SourceLocation Anchor) const {
  return !llvm::all_of(beyond(Loc, Anchor),
                       std::mem_fn(&Branch::AlwaysHoldsInCuda));
}

bool Conditions::mayChangeOnHost(SourceLocation Loc,
                                 SourceLocation Anchor) const {
  return !beyond(Loc, Anchor).empty();
}

bool Conditions::branchesIn(SourceRange Range) const {
  auto [File, Begin] = Sources.getDecomposedExpansionLoc(Range.getBegin());
  Span Inside{Begin, Sources.getDecomposedExpansionLoc(Range.getEnd()).second};
  return File.isValid() && llvm::any_of(branchesOf(File), [&](const Branch &B) {
           return Inside.contains({B.Text.Begin, B.Text.Begin});
         });
}

} // namespace fpin

#include "verify/compile/Prune.h"
#include "support/Source.h"
#include "verify/compile/Outline.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {
namespace {

/// The compiler looks these up without their being spelled.
constexpr std::array ImplicitNames{"__cudaPushCallConfiguration",
                                   "cudaLaunchKernel",
                                   "cudaGetParameterBufferV2",
                                   "cudaLaunchDeviceV2",
                                   "dim3",
                                   "uint3",
                                   "initializer_list",
                                   "type_info",
                                   "align_val_t",
                                   "malloc",
                                   "free",
                                   "tuple_size",
                                   "tuple_element",
                                   "begin",
                                   "end",
                                   "get"};

using TokenList = ArrayRef<StringRef>;

/// As the preprocessor leaves `__global__` and its kin.
bool hasAttribute(TokenList Tokens, StringRef Name) {
  std::array<StringRef, 4> Words{"__attribute__", "(", "(", Name};
  return !std::ranges::search(Tokens, Words).empty();
}

bool hasDeviceCode(const Declaration &D) {
  return any_of(std::array{"global", "device", "constant", "shared", "managed"},
                [&](StringRef Name) { return hasAttribute(D.Tokens, Name); });
}

/// Calls \p Visit on each name but those of members, until it returns true.
template <class Visitor> bool anyName(TokenList Tokens, Visitor Visit) {
  StringRef Before;
  return any_of(Tokens, [&](StringRef Token) {
    return std::exchange(Before, Token) != "." && isName(Token) && Visit(Token);
  });
}

/// What becomes of one declaration.
struct Fate {
  /// Else it stays if it is named.
  bool IsNeeded = false;
  /// The tokens that go even if it stays.
  TokenList Body = {};
};

/// Makes needed what the needed declarations name.
void addNamed(const Outline &Code, MutableArrayRef<Fate> Fates) {
  DenseSet<StringRef> Used(ImplicitNames.begin(), ImplicitNames.end());
  auto IsUsed = [&](StringRef Name) { return Used.contains(Name); };
  auto IsNamed = [&](const Declaration &D) {
    return (D.Names.empty() || any_of(D.Names, IsUsed)) &&
           all_of(D.Conditions, [&](StringRef Name) {
             return !Code.Classes.contains(Name) || IsUsed(Name);
           });
  };
  std::vector<bool> IsRead(Fates.size());
  // A declaration precedes its uses, so few rounds are needed this way round.
  for (bool Grew = true; std::exchange(Grew, false);)
    for (size_t Index = Fates.size(); Index--;) {
      const Declaration &D = Code.Declarations[Index];
      auto &[IsNeeded, Body] = Fates[Index];
      if (IsRead[Index] || !(IsNeeded || IsNamed(D)))
        continue;
      Grew = IsNeeded = IsRead[Index] = true;
      anyName(D.Tokens.drop_back(Body.size() + !Body.empty()),
              [&](StringRef Name) { return Used.insert(Name), false; });
    }
}

/// Lines keep their numbers.
std::string print(const Outline &Code, ArrayRef<Fate> Fates) {
  std::string Out;
  const char *Done = Code.Text.begin();
  for (auto [D, Own] : zip(Code.Declarations, Fates)) {
    TokenList Gone = Own.IsNeeded ? Own.Body : D.Tokens;
    if (Gone.empty())
      continue;
    // Some pragmas must have a declaration after them.
    StringRef Kept(Done, Gone[0].begin() - Done);
    const char *Gap = Own.IsNeeded ? Kept.end()
                      : Gone.data() == Code.Tokens.data()
                          ? Code.Text.begin()
                          : Gone.data()[-1].end();
    Out.append(Done, Gap);
    for (StringRef Line : split(Kept.substr(Gap - Done), '\n'))
      Out.append(Line.rtrim().ends_with("_disable") ? "" : Line)
          .push_back('\n');
    Out.pop_back();
    Done = Gone.back().end();
    for (StringRef Line :
         split(StringRef(Gone[0].begin(), Done - Gone[0].begin()), '\n'))
      Out.append(Line.starts_with("# ") ? Line : "").push_back('\n');
    Out.pop_back();
  }
  return Out.append(Done, Code.Text.end());
}

bool isGeneric(const Declaration &D) {
  return is_contained(D.Tokens, "template") ||
         (D.IsOwn && is_contained(D.head(), "auto"));
}

/// By declaration, whether it may instantiate one that \p IsWanted. All may, if
/// the way there leads through an operator, which is called without its name.
std::vector<bool>
mayInstantiate(const Outline &Code,
               function_ref<bool(const Declaration &)> IsWanted) {
  std::vector<bool> Found(Code.Declarations.size());
  DenseSet<StringRef> Leads;
  auto NamesALead = [&](TokenList Tokens) {
    return !Leads.empty() && anyName(Tokens, [&](StringRef Name) {
      return Leads.contains(Name);
    });
  };
  // A library does not name the project's code, whatever words they share.
  for (bool InOwn : {false, true})
    for (bool Grew = true; std::exchange(Grew, false);)
      for (auto [Index, D] : enumerate(Code.Declarations)) {
        if (D.IsOwn != InOwn || Found[Index])
          continue;
        Found[Index] = IsWanted(D) || NamesALead(D.Tokens);
        // A plain function instantiates what it names, called or not.
        if (!Found[Index] ||
            (D.IsFunction && !isGeneric(D) && !NamesALead(D.head())))
          continue;
        if (D.Names.empty())
          return std::vector(Found.size(), true);
        Leads.insert_range(D.Names);
        Grew = true;
      }
  return Found;
}

/// The project's device code is needed, and its host code only where that may
/// instantiate a declaration that \p IsWanted.
std::vector<Fate>
deviceCodeOf(const Outline &Code,
             function_ref<bool(const Declaration &)> IsWanted) {
  std::vector<Fate> Fates;
  for (auto [D, Instantiates] :
       zip(Code.Declarations, mayInstantiate(Code, IsWanted))) {
    bool IsExplicit =
        D.Tokens.size() > 1 && D.Tokens[0] == "template" && D.Tokens[1] != "<";
    Fates.push_back(
        {D.IsOwn && (Instantiates || IsExplicit || hasDeviceCode(D))});
  }
  return Fates;
}

/// Host code, a class or a variable may instantiate a kernel, and a member or
/// an operator is called without its name.
bool isReachedByNameAlone(const Declaration &D, bool IsRelocatable) {
  TokenList Head = D.head();
  if (!D.IsOwn || !D.IsFunction || D.IsMember || D.Names.size() != 1 ||
      is_contained(Head, "operator") || D.Tokens.back() != "}" ||
      hasAttribute(D.Tokens, "global") || hasAttribute(Head, "used") ||
      std::ranges::search(Head, std::array<StringRef, 2>{D.Names[0], "("})
          .empty())
    return false;
  bool IsLocal =
      any_of(Head,
             [](StringRef Token) {
               return is_contained({"inline", "__inline__", "static"}, Token);
             }) ||
      (D.IsTemplate && D.Tokens[2] != ">");
  return hasAttribute(Head, "device") &&
         (IsLocal || (!IsRelocatable && !hasAttribute(Head, "host")));
}

} // namespace

std::string draftText(StringRef Preprocessed,
                      function_ref<bool(StringRef)> IsOwn, StringRef Focus) {
  TimeTraceScope Step("prune");
  Outline Code(Preprocessed, IsOwn);
  auto IsInFocus = [&](const Declaration &D) {
    return Focus.empty() || !D.IsFunction || D.IsMember ||
           D.Names.size() != 1 || hasWord(Focus, D.Names[0]);
  };
  std::vector<Fate> Fates = deviceCodeOf(Code, [&](const Declaration &D) {
    return hasAttribute(D.Tokens, "global") && isGeneric(D) && IsInFocus(D);
  });
  for (auto [D, Own] : zip(Code.Declarations, Fates))
    if (D.IsOwn && D.Tokens.back() == "}" && !IsInFocus(D) &&
        hasAttribute(D.head(), "global"))
      Own.Body = D.Tokens.drop_front(D.head().size() + 1).drop_back();
  addNamed(Code, Fates);
  return print(Code, Fates);
}

std::string usesOfHelpers(StringRef Preprocessed,
                          function_ref<bool(StringRef)> IsOwn) {
  TimeTraceScope Step("prune");
  Outline Code(Preprocessed, IsOwn);
  std::vector<Fate> Fates = deviceCodeOf(Code, [](const Declaration &D) {
    return D.IsOwn && is_contained(D.Tokens, "fpin");
  });
  addNamed(Code, Fates);
  return print(Code, Fates);
}

std::string reachedOwnCode(StringRef Preprocessed,
                           function_ref<bool(StringRef)> IsOwn,
                           bool IsRelocatable) {
  TimeTraceScope Step("prune");
  Outline Code(Preprocessed, IsOwn);
  std::vector<Fate> Fates;
  for (Declaration &D : Code.Declarations) {
    Fates.push_back({!isReachedByNameAlone(D, IsRelocatable)});
    D.Conditions.clear();
  }
  addNamed(Code, Fates);
  for (auto [D, Own] : zip(Code.Declarations, Fates))
    Own.IsNeeded &= D.IsOwn;
  return print(Code, Fates);
}

} // namespace fpin

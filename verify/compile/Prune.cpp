#include "verify/compile/Prune.h"
#include "support/Source.h"
#include "support/Tokens.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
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

bool isName(StringRef Token) {
  return !Token.empty() && (isAlpha(Token[0]) || Token[0] == '_');
}

/// Its parentheses are no list of parameters.
bool isSpecifier(StringRef Token) {
  return is_contained({"__attribute__", "__attribute", "alignas", "decltype",
                       "__decltype", "__typeof__", "__typeof", "typeof",
                       "__asm__", "__asm", "asm", "noexcept", "throw",
                       "explicit", "requires"},
                      Token);
}

/// As the preprocessor leaves `__global__` and its kin.
bool hasAttribute(ArrayRef<StringRef> Tokens, StringRef Name) {
  std::array<StringRef, 4> Words{"__attribute__", "(", "(", Name};
  return !std::ranges::search(Tokens, Words).empty();
}

/// One at namespace scope, as a range of tokens.
struct Declaration {
  size_t Begin = 0, End = 0;
  /// It is needed if one of its `Names` is used, or it has none, and if all the
  /// classes among its `Conditions` are.
  SmallVector<StringRef, 1> Names = {}, Conditions = {};
  bool IsKept = false;
  /// The tokens that go even if it is kept.
  std::pair<size_t, size_t> Body = {};
};

/// Which of the project's own device functions may go, if nothing names them.
enum class OwnCode : uint8_t { None, Local, All };

class Pruner {
public:
  Pruner(StringRef Text, function_ref<bool(StringRef)> IsOwn, OwnCode MayGo,
         StringRef Focus)
      : Text(Text), Focus(Focus), MayGo(MayGo), Tokens(tokensOf(Text)) {
    DenseMap<StringRef, bool> Files;
    bool InOwnFile = false;
    size_t Kept = 0;
    for (StringRef Token : Tokens) {
      if (Token.starts_with("# ")) {
        StringRef Path = Token.split('"').second.rsplit('"').first;
        auto [It, IsNew] = Files.try_emplace(Path);
        InOwnFile = IsNew ? It->second = IsOwn(Path) : It->second;
      } else if (Token[0] != '#') {
        Tokens[Kept++] = Token;
        Own.push_back(InOwnFile);
      }
    }
    Tokens.resize(Kept);
  }

  std::string run() {
    for (size_t At = 0; At < Tokens.size();)
      if (size_t Past = pastScopeMark(At); Past > At)
        At = Past;
      else
        At = All.emplace_back(readDeclaration(At)).End;
    markUsed();
    std::string Out;
    const char *Done = Text.begin();
    for (const Declaration &D : All) {
      bool Stays = D.IsKept && (MayGo == OwnCode::None || isOwn(D));
      auto [Begin, End] = Stays ? D.Body : std::pair(D.Begin, D.End);
      if (Begin == End)
        continue;
      // Some pragmas must have a declaration after them.
      StringRef Kept(Done, Tokens[Begin].begin() - Done);
      const char *Gap = Stays   ? Kept.end()
                        : Begin ? Tokens[Begin - 1].end()
                                : Text.begin();
      Out.append(Done, Gap);
      for (StringRef Line : split(Kept.substr(Gap - Done), '\n'))
        Out.append(Line.rtrim().ends_with("_disable") ? "" : Line)
            .push_back('\n');
      Out.pop_back();
      Done = Tokens[End - 1].end();
      StringRef Dropped(Tokens[Begin].begin(), Done - Tokens[Begin].begin());
      for (StringRef Line : split(Dropped, '\n'))
        Out.append(Line.starts_with("# ") ? Line : "").push_back('\n');
      Out.pop_back();
    }
    return Out.append(Done, Text.end());
  }

private:
  StringRef token(size_t At) const {
    return At < Tokens.size() ? Tokens[At] : "";
  }

  /// Past the bracket that closes the one at \p At.
  size_t pastGroup(size_t At) const {
    for (unsigned Depth = 0; At < Tokens.size();) {
      char C = Tokens[At++][0];
      Depth += (C == '(' || C == '[' || C == '{') -
               (C == ')' || C == ']' || C == '}');
      if (!Depth)
        break;
    }
    return At;
  }

  /// The same for angle brackets; 0 if it may have been a comparison.
  size_t pastArguments(size_t At) const {
    for (unsigned Depth = 0; At < Tokens.size(); At = pastGroup(At)) {
      if (Tokens[At] == ";" || Tokens[At] == "}")
        break;
      Depth += Tokens[At] == "<" && isName(token(At - 1));
      if (Tokens[At] == ">" && Depth == 1)
        return At + 1;
      Depth -= Tokens[At] == ">" && Depth;
    }
    return 0;
  }

  /// Past what opens or closes a namespace or an `extern "C"`.
  size_t pastScopeMark(size_t At) {
    if (Tokens[At] == "}" || Tokens[At] == ";")
      return At + 1;
    if (Tokens[At] == "extern" && token(At + 1).starts_with("\"") &&
        token(At + 2) == "{")
      return At + 3;
    size_t Prefix = Tokens[At] == "extern" ? 2 : Tokens[At] == "inline";
    if (token(At + Prefix) != "namespace")
      return At;
    for (; At < Tokens.size() && Tokens[At] != "{" && Tokens[At] != ";"; ++At)
      Namespaces.insert(Tokens[At]);
    return At + 1;
  }

  /// With \p All, every name; else those of templates and references.
  void addConditions(size_t Begin, size_t End, bool All, Declaration &D) const {
    for (size_t At = Begin; At < End; ++At)
      if (isName(Tokens[At]) &&
          (All || token(At + 1) == "<" || token(At + 1) == "&"))
        D.Conditions.push_back(Tokens[At]);
  }

  /// What has been read of a declaration, outside any brackets.
  struct Reading {
    /// The latest name, and the class that qualifies it.
    StringRef Name, Owner;
    /// The template arguments of that name.
    std::pair<size_t, size_t> Arguments;
    bool IsTemplate = false, IsClass = false, IsEnum = false,
         IsFunction = false, IsOperator = false;
    /// What follows, as far as a comma, declares nothing.
    bool IsPastName = false;
  };

  void takeName(Reading &R, Declaration &D) {
    if (std::exchange(R.IsPastName, true) || R.Name.empty())
      return;
    D.Names.push_back(R.Owner.empty() ? R.Name : R.Owner);
    // A specialisation for a class that nobody names is of no use.
    addConditions(R.Arguments.first, R.Arguments.second, /*All=*/true, D);
    if (R.IsClass && R.Owner.empty())
      Classes.insert(R.Name);
  }

  void readParentheses(size_t At, size_t Past, Reading &R, Declaration &D) {
    if (is_contained({"*", "&"}, token(At + 1)) && isName(token(At + 2))) {
      R.Name = token(At + 2);
      return takeName(R, D);
    }
    R.IsFunction = true;
    R.IsClass = false;
    // An argument of such a type must come from somewhere.
    if (R.IsOperator || R.IsTemplate)
      addConditions(At, Past, R.IsOperator, D);
    if (token(At - 2) == "\"\"")
      addConditions(D.Begin, At, /*All=*/true, D);
    if (R.IsOperator && R.Owner.empty())
      R.Name = "";
    // As in `double (min)(double, double)`.
    if (token(At + 2) == ")" && token(At + 3) == "(" && isName(token(At + 1)))
      R.Name = token(At + 1);
    takeName(R, D);
  }

  Declaration readDeclaration(size_t At) {
    Declaration D{At};
    Reading R;
    bool IsDoubtful = Tokens[At] == "using" && token(At + 1) == "namespace";
    if (Tokens[At] == "static_assert" ||
        (Tokens[At] == "extern" && token(At + 1) == "template")) {
      D.Names = {"<never used>"};
      R.IsPastName = R.IsFunction = true;
    }
    for (size_t Past = 0; At < Tokens.size() && Tokens[At] != "}"; At = Past) {
      StringRef Token = Tokens[At];
      Past = pastGroup(At);
      if (Token == ";") {
        takeName(R, D);
        At = Past;
        break;
      }
      if (Token == "{") {
        if (R.IsFunction && !is_contained({",", "{", ";"}, token(Past))) {
          At = Past;
          break;
        }
        takeName(R, D);
        for (size_t Inner = At; R.IsEnum && Inner < Past; ++Inner)
          if (is_contained({"{", ","}, token(Inner - 1)))
            D.Names.push_back(Tokens[Inner]);
        if (R.IsClass)
          R = {.IsClass = true};
      } else if (Token == "<" && isName(token(At - 1)) &&
                 token(At - 1) != "operator") {
        size_t End = pastArguments(At);
        IsDoubtful |= !End && !R.IsPastName;
        Past = std::max(Past, End);
        R.Arguments = {At, Past};
      } else if (R.IsPastName) {
        R.IsPastName = Token != "," || R.IsFunction || R.IsClass;
      } else if (Token == "(" && !isSpecifier(token(At - 1))) {
        readParentheses(At, Past, R, D);
      } else if (Token == "::") {
        R.Owner = Namespaces.contains(R.Name) ? R.Owner : R.Name;
      } else if (!R.IsOperator &&
                 (Token == "=" || Token == ":" || Token == "," ||
                  (Token == "[" && token(At + 1) != "["))) {
        takeName(R, D);
        R.IsPastName = Token != ",";
      } else if (isName(Token) && !isSpecifier(Token) && Token != "final" &&
                 Token != "using") {
        R.IsTemplate |= Token == "template";
        R.IsEnum |= Token == "enum";
        R.IsOperator |= Token == "operator";
        R.IsClass |= is_contained({"struct", "class", "union", "enum"}, Token);
        if (token(At - 1) != "::" && (!R.IsOperator || Token == "operator"))
          R.Owner = "";
        R.Name = Token;
        R.Arguments = {};
      }
    }
    D.End = std::max(At, D.Begin + 1);
    if (!IsDoubtful && !isOwn(D) && MayGo == OwnCode::None)
      return D;
    Declaration Whole{D.Begin, D.End};
    if (IsDoubtful || !isOwn(D) || D.Names.size() != 1)
      return Whole;
    ArrayRef<StringRef> Head = headOf(D);
    if (isReachedByNameAlone(D, R))
      Whole.Names = D.Names;
    else if (!Focus.empty() && R.IsFunction && hasAttribute(Head, "global") &&
             token(D.End - 1) == "}" && !hasWord(Focus, D.Names[0]))
      Whole.Body = {D.Begin + Head.size() + 1, D.End - 1};
    return Whole;
  }

  bool isOwn(const Declaration &D) const {
    return Own[D.Begin] || Own[D.End - 1];
  }
  ArrayRef<StringRef> tokensIn(const Declaration &D) const {
    return ArrayRef(Tokens).slice(D.Begin, D.End - D.Begin);
  }
  ArrayRef<StringRef> headOf(const Declaration &D) const {
    return tokensIn(D).take_until([](StringRef Token) { return Token == "{"; });
  }

  /// Host code, a class or a variable may instantiate a kernel, and a member or
  /// an operator is called without its name.
  bool isReachedByNameAlone(const Declaration &D, const Reading &R) const {
    ArrayRef<StringRef> Whole = tokensIn(D), Head = headOf(D);
    if (MayGo == OwnCode::None || !R.IsFunction || !R.Owner.empty() ||
        is_contained(Head, "operator") || Whole.back() != "}" ||
        hasAttribute(Whole, "global") || hasAttribute(Head, "used") ||
        std::ranges::search(Head, std::array<StringRef, 2>{D.Names[0], "("})
            .empty())
      return false;
    bool IsLocal =
        any_of(Head,
               [](StringRef Token) {
                 return is_contained({"inline", "__inline__", "static"}, Token);
               }) ||
        (R.IsTemplate && token(D.Begin + 2) != ">");
    return hasAttribute(Head, "device") &&
           (IsLocal || (MayGo == OwnCode::All && !hasAttribute(Head, "host")));
  }

  void markUsed() {
    DenseSet<StringRef> Used(ImplicitNames.begin(), ImplicitNames.end());
    auto IsUsed = [&](StringRef Name) { return Used.contains(Name); };
    // A declaration precedes its uses, so few rounds are needed this way round.
    for (bool Grew = true; std::exchange(Grew, false);)
      for (Declaration &D : reverse(All)) {
        if (D.IsKept || (!D.Names.empty() && none_of(D.Names, IsUsed)) ||
            any_of(D.Conditions, [&](StringRef Name) {
              return Classes.contains(Name) && !IsUsed(Name);
            }))
          continue;
        Grew = D.IsKept = true;
        for (size_t At = D.Begin; At < D.End; ++At)
          if (isName(Tokens[At]) && token(At - 1) != ".")
            Used.insert(Tokens[At]);
      }
  }

  StringRef Text, Focus;
  OwnCode MayGo;
  /// All but the directives.
  std::vector<StringRef> Tokens;
  /// By token.
  std::vector<bool> Own;
  std::vector<Declaration> All;
  DenseSet<StringRef> Namespaces, Classes;
};

} // namespace

std::string withoutUnusedLibraries(StringRef Preprocessed,
                                   function_ref<bool(StringRef)> IsOwn,
                                   StringRef Focus) {
  TimeTraceScope Step("prune");
  return Pruner(Preprocessed, IsOwn, OwnCode::None, Focus).run();
}

std::string reachedOwnCode(StringRef Preprocessed,
                           function_ref<bool(StringRef)> IsOwn,
                           bool IsRelocatable) {
  TimeTraceScope Step("prune");
  return Pruner(Preprocessed, IsOwn,
                IsRelocatable ? OwnCode::Local : OwnCode::All, "")
      .run();
}

} // namespace fpin

#include "verify/compile/Outline.h"
#include "support/Tokens.h"
#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace fpin {
namespace {

/// Its parentheses are no list of parameters.
bool isSpecifier(StringRef Token) {
  return is_contained({"__attribute__", "__attribute", "alignas", "decltype",
                       "__decltype", "__typeof__", "__typeof", "typeof",
                       "__asm__", "__asm", "asm", "noexcept", "throw",
                       "explicit", "requires"},
                      Token);
}

class Reader {
public:
  /// \p Own goes by token.
  Reader(Outline &Into, const std::vector<bool> &Own)
      : Into(Into), Tokens(Into.Tokens), Own(Own) {}

  void run() {
    for (size_t At = 0; At < Tokens.size();)
      if (size_t Past = pastScopeMark(At); Past > At)
        At = Past;
      else
        At += Into.Declarations.emplace_back(readDeclaration(At)).Tokens.size();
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

  /// The plain classes that these tokens name through alias templates.
  SmallVector<StringRef, 1> classesBehind(size_t Begin, size_t End) const {
    SmallVector<StringRef, 1> Found;
    for (StringRef Token : Tokens.slice(Begin, End - Begin))
      append_range(Found, Aliases.lookup(Token));
    return Found;
  }

  void noteAlias(StringRef Name, size_t Begin, size_t End) {
    SmallVector<StringRef, 1> Found = classesBehind(Begin, End);
    for (size_t At = Begin; At < End; ++At)
      if (Into.Classes.contains(Tokens[At]) && token(At + 1) != "<" &&
          token(At + 1) != "::")
        Found.push_back(Tokens[At]);
    llvm::sort(Found);
    Found.erase(unique(Found), Found.end());
    Aliases[Name] = std::move(Found);
  }

  /// What has been read of a declaration, outside any brackets.
  struct Reading {
    size_t Begin;
    /// The latest name, and the class that qualifies it.
    StringRef Name, Owner;
    /// The template arguments of those.
    std::pair<size_t, size_t> Arguments, OwnerArguments;
    bool IsTemplate = false, IsClass = false, IsEnum = false,
         IsFunction = false, IsOperator = false, IsAlias = false;
    /// What follows, as far as a comma, declares nothing.
    bool IsPastName = false;
  };

  void takeName(Reading &R, Declaration &D) {
    if (std::exchange(R.IsPastName, true) || R.Name.empty())
      return;
    D.Names.push_back(R.Owner.empty() ? R.Name : R.Owner);
    // A specialisation for a class that nobody names is of no use.
    auto [Begin, End] = R.Owner.empty() ? R.Arguments : R.OwnerArguments;
    addConditions(Begin, End, /*All=*/true, D);
    if (R.IsClass && R.Owner.empty())
      Into.Classes.insert(R.Name);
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
    // An operator for any type may be confined by its result.
    if (R.IsOperator && none_of(D.Conditions, [&](StringRef Name) {
          return Into.Classes.contains(Name);
        }))
      append_range(D.Conditions, classesBehind(R.Begin, At));
    if (token(At - 2) == "\"\"")
      addConditions(R.Begin, At, /*All=*/true, D);
    if (R.IsOperator && R.Owner.empty())
      R.Name = "";
    // As in `double (min)(double, double)`.
    if (token(At + 2) == ")" && token(At + 3) == "(" && isName(token(At + 1)))
      R.Name = token(At + 1);
    takeName(R, D);
  }

  Declaration readDeclaration(size_t At) {
    size_t Begin = At;
    Declaration D;
    Reading R{Begin};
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
        if (R.IsFunction &&
            !is_contained({",", "{", ";", "catch"}, token(Past))) {
          At = Past;
          break;
        }
        takeName(R, D);
        for (size_t Inner = At; R.IsEnum && Inner < Past; ++Inner)
          if (is_contained({"{", ","}, token(Inner - 1)))
            D.Names.push_back(Tokens[Inner]);
        if (R.IsClass)
          R = {.Begin = Begin, .IsClass = true};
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
        R.OwnerArguments = R.Arguments;
      } else if (!R.IsOperator &&
                 (Token == "=" || Token == ":" || Token == "," ||
                  (Token == "[" && token(At + 1) != "["))) {
        takeName(R, D);
        R.IsPastName = Token != ",";
      } else if (Token == "using") {
        R.IsAlias = true;
      } else if (isName(Token) && !isSpecifier(Token) && Token != "final") {
        R.IsTemplate |= Token == "template";
        R.IsEnum |= Token == "enum";
        R.IsOperator |= Token == "operator";
        bool IsKey = is_contained({"struct", "class", "union", "enum"}, Token);
        R.IsClass |= IsKey;
        if (token(At - 1) != "::" && (!R.IsOperator || Token == "operator"))
          R.Owner = "";
        R.Name = IsKey ? "" : Token;
        R.Arguments = {};
      }
    }
    At = std::max(At, Begin + 1);
    D.Tokens = Tokens.slice(Begin, At - Begin);
    D.IsOwn = Own[Begin] || Own[At - 1];
    D.IsFunction = R.IsFunction;
    D.IsMember = !R.Owner.empty();
    D.IsTemplate = R.IsTemplate;
    if (R.IsTemplate && R.IsAlias && D.Names.size() == 1)
      noteAlias(D.Names[0], Begin, At);
    if (IsDoubtful)
      D.Names = D.Conditions = {};
    return D;
  }

  Outline &Into;
  ArrayRef<StringRef> Tokens;
  const std::vector<bool> &Own;
  DenseSet<StringRef> Namespaces;
  /// By alias template, the plain classes behind it.
  DenseMap<StringRef, SmallVector<StringRef, 1>> Aliases;
};

} // namespace

Outline::Outline(StringRef Preprocessed, function_ref<bool(StringRef)> IsOwn)
    : Text(Preprocessed), Tokens(tokensOf(Text)) {
  DenseMap<StringRef, bool> Files;
  std::vector<bool> Own;
  bool InOwnFile = false;
  for (StringRef Token : Tokens) {
    if (Token.starts_with("# ")) {
      StringRef Path = Token.split('"').second.rsplit('"').first;
      auto [It, IsNew] = Files.try_emplace(Path);
      InOwnFile = IsNew ? It->second = IsOwn(Path) : It->second;
    } else if (Token[0] != '#') {
      Tokens[Own.size()] = Token;
      Own.push_back(InOwnFile);
    }
  }
  Tokens.resize(Own.size());
  Reader(*this, Own).run();
}

} // namespace fpin

#include "tools/mcp/Tools.h"
#include "support/Json.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin::mcp {
namespace {

using json::Object;

struct Tool {
  StringRef Name, Description, Required;
};

constexpr std::array<Tool, 4> AllTools{{
    {"check",
     "List the places in CUDA and Triton kernels where the compiler silently "
     "fuses a*b+c into one FMA, and say whether it is safe to turn fusion off. "
     "Changes no file.",
     ""},
    {"fix",
     "Rewrite those places into explicit intrinsics, and prove that no bit of "
     "any result changes. Returns a patch, and writes nothing unless `write` "
     "is "
     "true. Narrow it to a file, a `kernel` or a `line`.",
     ""},
    {"verify",
     "Tell whether an edit changed any bit that a kernel computes, and if so "
     "how: rounding, another value, a race and so on. It needs no GPU. Give "
     "`old` "
     "and `new`; or `path` and its unsaved `text`; or neither, to compare the "
     "work tree with git's HEAD.",
     ""},
    {"explain",
     "Show what one expression became in the PTX and the machine code, and why "
     "it can or cannot be pinned.",
     "path line"},
}};

struct Parameter {
  enum TypeName : uint8_t { Text, Number, Switch, List };
  StringRef Name, Tools;
  TypeName Type;
  /// The option that it becomes, if that is all there is to it.
  StringRef Flag, Description;
};

constexpr StringLiteral Every = "check fix verify explain";
constexpr std::array<Parameter, 22> AllParameters{{
    {"path", Every, Parameter::Text, "",
     "A file or a folder, relative to the root. Default: the whole project."},
    {"paths", "check fix", Parameter::List, "", "Several of them."},
    {"line", "fix explain", Parameter::Number, "", "A line of `path`, from 1."},
    {"column", "fix explain", Parameter::Number, "",
     "The operator's column, if the line has several."},
    {"kernel", "check fix", Parameter::Text, "--kernel",
     "Only the sites that the kernel of this name uses."},
    {"write", "fix", Parameter::Switch, "", "Write the files. Default: false."},
    {"fusion_off", "fix", Parameter::Switch, "--fusion-off",
     "Rewrite only what lets a file be built with fusion off, and return the "
     "`build_lines` that turn it off."},
    {"settle", "fix", Parameter::Switch, "--settle",
     "The same for every file. The bits of the kernels that are listed change "
     "once, so ask the user first."},
    {"text", Every, Parameter::Text, "",
     "Unsaved contents of the file `path`."},
    {"old", "verify", Parameter::Text, "",
     "The old version: a file or a folder."},
    {"new", "verify", Parameter::Text, "", "The new version."},
    {"revision", "verify", Parameter::Text, "--git",
     "The git revision to compare with. Default: HEAD."},
    {"pair", "verify", Parameter::Text, "--pair",
     "Two kernels with different names, as OLD=NEW."},
    {"pinned", "verify", Parameter::Switch, "--pinned",
     "Also compare the new version built with fusion off."},
    {"quick", "check", Parameter::Switch, "--quick",
     "List candidates from the source alone, without compiling."},
    {"rule", "check fix explain", Parameter::Text, "--rule",
     "fma (the default) keeps each fusion; as-written forbids it; or "
     "fast-math, double-promotion, dot-precision."},
    {"flags", Every, Parameter::List, "",
     "nvcc flags, such as [\"-Iinclude\", \"-DN=4\", \"--use_fast_math\"]."},
    {"arch", Every, Parameter::Text, "--arch",
     "Such as sm_90, or sm_80,sm_90."},
    {"build_dir", Every, Parameter::Text, "",
     "A folder with compile_commands.json, to take the flags from."},
    {"signatures", Every, Parameter::List, "--signature",
     "Argument types of Triton kernels, such as "
     "[\"kernel=*fp32:16,i32,512\"]."},
    {"infer", "fix", Parameter::Switch, "--infer",
     "Also rewrite Triton kernels whose argument types fpin had to guess."},
    {"cursor", Every, Parameter::Text, "",
     "The `next_cursor` of a reply, to get its next page."},
}};

auto parametersOf(StringRef Tool) {
  return make_filter_range(AllParameters, [Tool](const Parameter &P) {
    return is_contained(split(P.Tools, ' '), Tool);
  });
}

constexpr std::array TypeNames{"string", "integer", "boolean", "array"};

bool hasType(const json::Value &Given, Parameter::TypeName Type) {
  auto IsText = [](const json::Value &Item) {
    return Item.getAsString().has_value();
  };
  return std::array{
      IsText(Given), Given.getAsInteger() > 0, Given.getAsBoolean().has_value(),
      Given.getAsArray() && all_of(*Given.getAsArray(), IsText)}[Type];
}

Error checkArguments(StringRef Name, const Object &Arguments) {
  SmallVector<StringRef> Known;
  for (const Parameter &P : parametersOf(Name)) {
    Known.push_back(P.Name);
    const json::Value *Given = Arguments.get(P.Name);
    if (Given && !Given->getAsNull() && !hasType(*Given, P.Type))
      return fail("`" + P.Name + "` must be " +
                  std::array{"a string", "a positive integer", "true or false",
                             "a list of strings"}[P.Type]);
  }
  for (const auto &[Key, Given] : Arguments)
    if (!is_contained(Known, StringRef(Key)))
      return fail(Name + " takes no `" + StringRef(Key) +
                  "`; the nearest is `" + nearestTo(Key, Known) + "`");
  return Error::success();
}

class CallPlanner {
public:
  CallPlanner(StringRef Name, const Object &Arguments, const Options &Server)
      : Name(Name), Arguments(Arguments), Server(Server),
        Run{{Name.str(), "--root=" + Server.Tree.Root}, Server.Tree.Root} {}

  Expected<ChildRun> plan() {
    for (const std::string &Word : Server.Forwarded)
      if (!StringRef(Word).starts_with("--arch=") ||
          !Arguments.getString("arch"))
        Run.Words.push_back(Word);
    for (const Parameter &P : parametersOf(Name)) {
      std::vector<std::string> Values = textsAt(Arguments, P.Name);
      if (std::string Text = textAt(Arguments, P.Name); !Text.empty())
        Values.push_back(Text);
      if (!P.Flag.empty() && Arguments.getBoolean(P.Name) == true)
        Run.Words.push_back(P.Flag.str());
      for (const std::string &Value : Values)
        if (!P.Flag.empty())
          Run.Words.push_back((P.Flag + "=" + Value).str());
    }
    if (std::string Folder = textAt(Arguments, "build_dir"); !Folder.empty()) {
      FPIN_TRY(Path, confined(Folder));
      Run.Words.push_back("-p=" + Path);
    }
    FPIN_CHECK(addPaths());
    FPIN_CHECK(addFlags());
    if (any_of(Run.Words, [](StringRef Word) { return Word.contains('\0'); }))
      return fail("an argument has a NUL character");
    return std::move(Run);
  }

private:
  Expected<std::string> confined(StringRef Given) const {
    std::string Path = realPath(Given, Server.Tree.Root);
    if (!liesIn(Path, Server.Tree.Root))
      return fail(Given + " is outside the root, " + Server.Tree.Root);
    return Path;
  }

  Error addPaths() {
    std::vector<std::string> Paths;
    for (std::string &Given : textsAt(Arguments, "paths"))
      Paths.push_back(std::move(Given));
    for (StringRef Key : {"path", "old", "new"})
      if (std::string Given = textAt(Arguments, Key); !Given.empty())
        Paths.push_back(Given);
    for (std::string &Path : Paths)
      FPIN_CHECK(confined(Path).moveInto(Path));

    std::optional<StringRef> Text = Arguments.getString("text");
    std::optional<int64_t> Line = Arguments.getInteger("line");
    bool Writes = Arguments.getBoolean("write") == true,
         HasPair =
             !(textAt(Arguments, "old") + textAt(Arguments, "new")).empty();
    if ((Text || Line) && Paths.size() != 1)
      return fail("`line` and `text` need one file in `path`");
    if (!Line && (Name == "explain" || Arguments.getInteger("column")))
      return fail("give `path` and `line`");
    if (HasPair && (Paths.size() != 2 || Arguments.getString("path")))
      return fail("give both `old` and `new`, and no `path`");
    if (Text && Writes)
      return fail("unsaved `text` cannot be written; apply the patch to it");
    if (Name == "fix" && !Writes)
      Run.Words.emplace_back("--diff");
    if (Name == "verify" && !HasPair && !Text &&
        (textAt(Arguments, "revision") + textAt(Arguments, "pair")).empty())
      Run.Words.emplace_back("--git=HEAD");
    if (Text) {
      Run.Words.push_back("--stdin-filename=" + Paths[0]);
      Run.Text = *Text;
    }
    if (Line) {
      std::optional<int64_t> Column = Arguments.getInteger("column");
      Paths[0] = (Name == "fix" ? "--at=" : "") + Paths[0] + ":" +
                 itostr(*Line) + (Column ? ":" + itostr(*Column) : "");
    }
    append_range(Run.Words, Paths);
    return Error::success();
  }

  /// Other flags can load a plugin, name a compiler or read any file.
  Error addFlags() {
    const Regex Harmless(
        "^(-[DU][A-Za-z_][A-Za-z0-9_]*(=[-+*/"
        "().A-Za-z0-9_:<>]*)?|-O[0-3]|-G|-g|-w|"
        "--?(use_fast_math|lineinfo|extended-lambda|expt-[a-z-]+|restrict)|"
        "--?(std|fmad|ftz|prec-div|prec-sqrt|maxrregcount|rdc|arch)=[a-z0-9_+]+"
        ")$");
    Run.Words.emplace_back("--");
    append_range(Run.Words, Server.Cuda.CompilerFlags);
    std::vector<std::string> Flags = textsAt(Arguments, "flags");
    for (size_t At = 0; At < Flags.size(); ++At) {
      std::string Flag = Flags[At];
      if (is_contained({"-I", "-D", "-U"}, Flag) && At + 1 < Flags.size())
        Flag += Flags[++At];
      if (Flag.starts_with("-I") &&
          Flag.find_first_of(",\"=") == std::string::npos) {
        FPIN_TRY(Folder, confined(Flag.substr(2)));
        Flag = "-I" + Folder;
      } else if (!Harmless.match(Flag)) {
        return fail("a tool call may not pass the flag " + Flag +
                    "; the user can put it in .fpin.yaml");
      }
      Run.Words.push_back(Flag);
    }
    return Error::success();
  }

  StringRef Name;
  const Object &Arguments;
  const Options &Server;
  ChildRun Run;
};

} // namespace

std::string instructions(StringRef Root) {
  return "fpin makes the floating-point fusions of CUDA and Triton compilers "
         "explicit, and proves that no bit changed. Call `check` to see them, "
         "`fix` for a verified patch, and `verify` after editing a kernel "
         "yourself. Each reply says in `next` what to do. Paths lie in " +
         asUtf8(Root) + ".";
}

bool isTool(StringRef Name) {
  return any_of(AllTools, [&](const Tool &T) { return T.Name == Name; });
}

json::Array describeTools() {
  json::Array Described;
  for (const Tool &T : AllTools) {
    Object Properties;
    for (const Parameter &P : parametersOf(T.Name)) {
      Object Schema{{"type", TypeNames[P.Type]},
                    {"description", P.Description}};
      if (P.Type == Parameter::List)
        Schema["items"] = Object{{"type", "string"}};
      Properties[P.Name] = std::move(Schema);
    }
    SmallVector<StringRef> Required;
    SplitString(T.Required, Required);
    Described.push_back(
        Object{{"name", T.Name},
               {"description", T.Description},
               {"inputSchema", Object{{"type", "object"},
                                      {"properties", std::move(Properties)},
                                      {"required", json::Array(Required)},
                                      {"additionalProperties", false}}},
               {"annotations", Object{{"readOnlyHint", T.Name != "fix"},
                                      {"idempotentHint", true},
                                      {"openWorldHint", false}}}});
  }
  return Described;
}

Expected<ChildRun> planCall(StringRef Tool, const Object &Arguments,
                            const Options &Server) {
  FPIN_CHECK(checkArguments(Tool, Arguments));
  return CallPlanner(Tool, Arguments, Server).plan();
}

} // namespace fpin::mcp

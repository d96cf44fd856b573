#include "verify/compile/NvccBuild.h"
#include "support/Encoding.h"
#include "support/Serial.h"
#include "verify/compile/Prune.h"
#include "verify/compile/Toolchain.h"
#include "verify/isa/Ptx.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {
namespace {

/// nvcc hands names to a shell, so it gets this one and never the user's.
constexpr StringLiteral StandIn = "fpin-input.cu";

constexpr StringLiteral PreludePath = "/fpin-prelude.h";

/// What the host preprocessor takes from its environment. The first two list
/// folders.
constexpr std::array PreprocessorVariables{"CPATH", "CPLUS_INCLUDE_PATH",
                                           "GCC_EXEC_PREFIX", "COMPILER_PATH",
                                           "SOURCE_DATE_EPOCH"};

/// nvcc's temporary names hold its process id, which must not reach a cache
/// key.
std::string withoutProcessId(const std::string &Argument) {
  StringRef Name = sys::path::filename(Argument);
  return Name.starts_with("tmpxft_") ? "unit." + Name.split('.').second.str()
                                     : Argument;
}

/// As nvcc gives it: "800,900".
std::string architectureList(const std::set<std::string> &Virtuals) {
  std::set<unsigned> Numbers;
  for (StringRef Name : Virtuals)
    if (unsigned Number = 0; !Name.split('_').second.consumeInteger(10, Number))
      Numbers.insert(10 * Number);
  return join(map_range(Numbers, [](unsigned Each) { return utostr(Each); }),
              ",");
}

/// These warn that device code calls a host function. cicc then takes the call
/// for unreachable, and drops the code that leads to it.
std::set<std::string> warningsOfDroppedCode(StringRef Diagnostics) {
  static const Regex Warning("^(.*\\([0-9]+\\): warning #2001[1345])-D(.*)");
  std::map<StringRef, std::string> ByPlace;
  for (StringRef Line : split(Diagnostics, '\n'))
    if (SmallVector<StringRef> Parts; Warning.match(Line, &Parts))
      ByPlace.try_emplace(Parts[1], (Parts[1] + Parts[2]).str());
  auto Texts = make_second_range(ByPlace);
  return {Texts.begin(), Texts.end()};
}

size_t kernelsIn(StringRef Ptx) { return Ptx.count(".entry "); }

} // namespace

std::optional<std::string> variableUnder(ArrayRef<std::string> Changes,
                                         StringRef Name) {
  for (StringRef Entry : reverse(Changes))
    if (auto [Own, Value] = Entry.split('='); Own == Name)
      return Entry.contains('=') ? std::optional(Value.str()) : std::nullopt;
  return sys::Process::GetEnv(Name);
}

Expected<NvccBuild> NvccBuild::plan(BuildSpec Spec, const Cache &Store) {
  NvccBuild Result(std::move(Spec), Store);
  FPIN_TRY(Steps, Result.dryRun("-cubin"));
  FPIN_CHECK(Result.readSteps(Steps, /*Host=*/false));
  for (const std::string &Path :
       {Result.Spec.Nvcc, Result.Toolkit + "/bin/nvcc.profile",
        Result.hostCompiler()})
    Store.watch(Path);
  return Result;
}

Expected<NvccBuild> NvccBuild::create(BuildSpec Spec, const Cache &Store,
                                      const Snapshot *Past) {
  FPIN_TRY(Result, plan(std::move(Spec), Store));
  FPIN_CHECK(checkSourceSize(Result.Source));
  FPIN_TRY(Version, versionOf(Result.Spec.Nvcc));
  Result.Version = Version;
  if (Past) {
    // What the source includes today, generated files too, is mirrored as well.
    if (std::optional<std::string> Today =
            expectedToOptional(Result.preprocess({})))
      Result.readDependencies(*Today);
    Result.Past = Past;
    // Unsaved text may include files that no saved one does.
    NvccBuild Scout = Result;
    for (const std::string &File : make_first_range(Past->Texts))
      append_values(Scout.Preprocessor, "-iquote",
                    sys::path::parent_path(File).str());
    if (std::optional<std::string> Found =
            Past->IsPresent ? expectedToOptional(Scout.preprocess({}))
                            : std::nullopt)
      Result.readDependencies(*Found);
  }
  FPIN_TRY(Text, Result.preprocess({}));
  Result.readDependencies(Text);
  for (const Dependency &File : Result.Own) {
    Error Beyond = checkSourceSize(File.Real);
    if (!Beyond)
      Beyond = checkSourceText(
          expectedToOptional(Result.textOf(File.Real)).value_or(""));
    if (Beyond)
      return fail(
          (File.Real == Result.Source ? "" : displayPath(File.Real) + ": ") +
          toString(std::move(Beyond)));
  }
  Result.Fingerprint = digest({Text});
  return std::move(Result);
}

void NvccBuild::readDependencies(StringRef Text) {
  Own.clear();
  // A toolkit in /usr or in a conda environment shares its root with others.
  std::vector<Dependency> All = dependenciesOf(Text, Spec.Directory);
  std::string Headers = Toolkit;
  for (const Dependency &File : All)
    if (sys::path::filename(File.Real) == "cuda_runtime.h" && &File != &All[0])
      Headers = sys::path::parent_path(File.Real);
  for (Dependency &File : All)
    if (File.Real == Spec.Source ||
        (!File.System && !isUnder(File.Real, Headers)))
      Own.push_back(std::move(File));
}

Expected<std::string> NvccBuild::dryRun(StringRef Phase) const {
  Command DryRun{
      {Spec.Nvcc, "--dryrun", Phase.str()}, Spec.Directory, Spec.Environment};
  // What they hold is among the flags already.
  append_range(DryRun.Environment, NvccFlagVariables);
  append_range(DryRun.Arguments, Spec.Flags);
  // nvcc refuses, or garbles, a path with a quote.
  std::vector<std::string> Hidden;
  mapIncludePaths(DryRun.Arguments, [&](StringRef Path) {
    if (Path.find_first_of("'\"\\") == StringRef::npos ||
        Path.starts_with("\""))
      return Path.str();
    Hidden.push_back(Path.str());
    return "fpin-path-" + utostr(Hidden.size() - 1) + "-";
  });
  if (Spec.Target)
    append_values(DryRun.Arguments, "-gencode",
                  "arch=" + Spec.Target->Virtual +
                      ",code=" + Spec.Target->Real);
  append_values(DryRun.Arguments, StandIn.str(), "-o", "unit.cubin");
  FPIN_TRY(Said, run(DryRun));
  if (Said.Status != 0) {
    SmallVector<StringRef> Lines(split(StringRef(Said.Err).trim(), '\n'));
    erase_if(Lines, [](StringRef Line) { return Line.starts_with("#$"); });
    return fail(join(Lines, "\n"));
  }
  // nvcc has put each of them in double quotes.
  for (auto [Index, Path] : enumerate(Hidden)) {
    std::string Escaped;
    for (char C : Path)
      Escaped += (C == '"' || C == '\\' ? "\\" : "") + std::string(1, C);
    std::string Name = "fpin-path-" + utostr(Index) + "-";
    Said.Err = join(SmallVector<StringRef>(split(Said.Err, Name)), Escaped);
  }
  return std::move(Said.Err);
}

Error NvccBuild::readSteps(StringRef DryRun, bool Host) {
  Environment = Spec.Environment;
  StringMap<std::string> Variables;
  for (StringRef Line : split(DryRun, '\n')) {
    if (!Line.consume_front("#$ "))
      continue;
    auto [Name, Value] = Line.split('=');
    if (all_of(Name, [](char C) { return isUpper(C) || C == '_'; })) {
      Variables[Name] = Value.trim();
      Environment.push_back(Line.trim().str());
      continue;
    }
    std::vector<std::string> Words = splitShellWords(Line);
    StringRef Program = Words.empty() ? "" : sys::path::filename(Words[0]);
    bool IsDevicePass = any_of(Words, [](StringRef Word) {
      return Word.starts_with("-D__CUDA_ARCH__");
    });
    if (Program == (Host ? "cudafe++" : "cicc"))
      Cicc = std::move(Words);
    else if (Program == "ptxas")
      Ptxas = std::move(Words);
    else if (is_contained(Words, "-E") && is_contained(Words, StandIn) &&
             IsDevicePass != Host)
      Preprocessor = std::move(Words);
  }
  if (Preprocessor.empty() || Cicc.empty() || Ptxas.empty())
    return fail("with these flags " + Spec.Nvcc +
                " does not run the preprocessor, cicc and ptxas");

  Preprocessor.erase(find(Preprocessor, StandIn), Preprocessor.end());
  // nvcc was asked for one architecture alone.
  for (std::string &Argument : Preprocessor)
    if (constexpr StringLiteral List = "-D__CUDA_ARCH_LIST__=";
        !Spec.Virtuals.empty() && StringRef(Argument).starts_with(List))
      Argument = List.str() + architectureList(Spec.Virtuals);
  if (StringRef Program = Cicc[0]; Program.consume_front("$CICC_PATH"))
    Cicc[0] = Variables["CICC_PATH"] + Program.str();
  SmallVector<StringRef> Path(split(Variables["PATH"], ':'));
  for (std::vector<std::string> *Step : {&Preprocessor, &Cicc, &Ptxas}) {
    ErrorOr<std::string> Found = sys::findProgramByName(Step->front(), Path);
    if (!Found)
      return fail("nvcc needs " + Step->front() + ", which is not on PATH");
    // One that appears earlier on PATH would take its place.
    for (StringRef Folder : Path)
      Store->watch(
          absolutePath(Step->front(), absolutePath(Folder, Spec.Directory)));
    Step->front() = absolutePath(*Found, Spec.Directory);
  }
  for (std::string &Argument : concat<std::string>(Cicc, Ptxas)) {
    Argument = Argument == StandIn ? Spec.Source : withoutProcessId(Argument);
    if (StringRef(Argument).starts_with("-arch=sm_"))
      Arch = StringRef(Argument).split('=').second;
  }
  Toolkit = realPath(Variables["TOP"].empty() ? Variables["_HERE_"] + "/.."
                                              : Variables["TOP"]);
  return Error::success();
}

Expected<std::string> NvccBuild::preprocess(const FileTexts &Given,
                                            StringRef Prelude) const {
  FileTexts Edited = Given;
  if (Past)
    Edited.insert(Past->Texts.begin(), Past->Texts.end());
  std::string Settings = toBytes(ownStamp(), Preprocessor, Cicc, Spec.Source,
                                 Spec.Directory, Edited, Prelude.str());
  if (Past)
    Settings += toBytes(Past->Checkout, Past->Missing);
  for (const char *Name : PreprocessorVariables)
    Settings += toBytes(variableUnder(Spec.Environment, Name));
  std::string Key = digest({Settings, stampOf(hostCompiler())});
  auto Claim = Store->claim(Key);
  if (std::optional<std::string> Known = Store->recall(Key))
    return std::move(*Known);
  int64_t Start = fileClock();
  FPIN_TRY(Text, runPreprocessor(Edited, Prelude));
  std::vector<Dependency> Read = dependenciesOf(Text, Spec.Directory);
  // The prelude seems to lie in the root folder.
  erase_if(Read,
           [](const Dependency &File) { return File.Spelled == PreludePath; });
  std::set<std::string> Inputs = inputsOf(Read, searchPath());
  // The working directory comes first for these.
  for (auto [Option, Name] : zip(Preprocessor, drop_begin(Preprocessor)))
    if (Option == "-include")
      Inputs.insert(absolutePath(Name, Spec.Directory));
  Store->remember(Key, Text, Inputs, Start);
  return std::move(Text);
}

std::set<std::string> NvccBuild::searchPath() const {
  std::set<std::string> Folders{"/usr/local/include"};
  std::vector<std::string> Arguments = Preprocessor;
  for (const char *Name : ArrayRef(PreprocessorVariables).take_front(2))
    if (std::optional<std::string> List = variableUnder(Spec.Environment, Name))
      for (StringRef Folder : split(*List, ':'))
        append_values(Arguments, "-I", Folder.str());
  for (auto [Index, Argument] : enumerate(Arguments)) {
    StringRef Path = Argument;
    if ((Index &&
         is_contained({"-I", "-iquote", "-isystem"}, Arguments[Index - 1])) ||
        (Path.consume_front("-I") && !Path.empty()))
      Folders.insert(absolutePath(Path, Spec.Directory));
  }
  return Folders;
}

Expected<std::string> NvccBuild::runPreprocessor(const FileTexts &Edited,
                                                 StringRef Prelude) const {
  TimeTraceScope Step("preprocess", Source);
  FPIN_TRY(Scratch, ScratchDirectory::create());
  // The toolkit's headers need no copy, so a build without edits has none.
  std::string Root = Scratch / "tree";
  Command Cmd{Preprocessor, Spec.Directory, Environment, TimeLimit};
  StringRef Checkout = Past ? StringRef(Past->Checkout) : "";
  bool IsCopied = !Edited.empty() || !Checkout.empty();
  if (IsCopied) {
    FPIN_CHECK(mirror(Root, Own, Edited, Past));
    if (!Checkout.empty()) {
      FPIN_CHECK(mirror(Root, Past->Headers, {}, Past));
      FPIN_CHECK(completeMirror(Root, *Past));
    }
    Cmd.Arguments = intoMirror(Root, Preprocessor, Spec.Directory, Checkout);
  }
  if (!Prelude.empty()) {
    FPIN_CHECK(writeFile(Root + PreludePath, Prelude));
    // The user's own -include may have sites.
    auto Runtime = find(Cmd.Arguments, "cuda_runtime.h");
    Cmd.Arguments.insert(Runtime + (Runtime != Cmd.Arguments.end()),
                         {"-include", Root + PreludePath.str()});
  }
  Cmd.Arguments.push_back(IsCopied ? Root + Spec.Source : Spec.Source);
  Expected<std::string> Text = runChecked(Cmd);
  if (!Text)
    return blameEncoding(
        withoutRoot(toString(Text.takeError()), Root, Spec.Directory),
        Spec.Directory);
  // An absolute #include escapes the copy; that build would prove nothing.
  if (IsCopied)
    for (const Dependency &File : dependenciesOf(*Text, Spec.Directory))
      if (Edited.contains(File.Real) ||
          (Past && Past->Missing.contains(File.Real)))
        return fail(displayPath(File.Real) + " is included by a path that " +
                    "fpin cannot redirect to its edited copy");
  return withoutRoot(*Text, Root, Spec.Directory);
}

Expected<std::string> NvccBuild::compileToPtx(StringRef Preprocessed,
                                              Variant Setting,
                                              std::string *Warnings) const {
  if (std::exchange(Setting.IsDraft, false) && !*NeedsWholeText) {
    // Names do not show each way in which host code instantiates a kernel.
    if (std::optional<std::string> Ptx = expectedToOptional(compileToPtx(
            draftText(Preprocessed, fileTest(Preprocessed), Setting.Focus),
            Setting));
        Ptx && (!Setting.Focus.empty() || kernelsIn(*Ptx) >= *KernelCount))
      return std::move(*Ptx);
    FPIN_TRY(Ptx, compileToPtx(Preprocessed, Setting));
    *NeedsWholeText = true;
    return std::move(Ptx);
  }
  std::vector<std::string> Arguments = Cicc;
  for (std::string &Argument : Arguments)
    if (Setting.Switch != Fusion::AsConfigured &&
        StringRef(Argument).starts_with("-fmad="))
      Argument = Setting.Switch == Fusion::On ? "-fmad=1" : "-fmad=0";
  if (Setting.LineInfo && !is_contained(Cicc, "-generate-line-info") &&
      !is_contained(Cicc, "-g"))
    Arguments.insert(find(Arguments, "-arch"), "-generate-line-info");
  if (Setting.Quiet)
    Arguments.insert(Arguments.begin() + 1, "-w");
  // cicc takes a relative path to start from its own scratch directory.
  bool HasLines = is_contained(Arguments, "-generate-line-info") ||
                  is_contained(Arguments, "-g");
  FPIN_TRY(Ptx,
           runStep(Arguments, "unit.cpp1.ii",
                   HasLines ? withAbsoluteMarkers(Preprocessed, Spec.Directory)
                            : Preprocessed.str(),
                   "unit.ptx", Warnings));
  return ptx::oneStatementPerLine(Ptx);
}

std::function<bool(StringRef)>
NvccBuild::fileTest(StringRef Preprocessed) const {
  // A marker that is not understood keeps its code.
  StringSet<> Others{PreludePath};
  for (const Dependency &File : dependenciesOf(Preprocessed, Spec.Directory))
    if (none_of(Own,
                [&](const Dependency &Each) { return Each.Real == File.Real; }))
      Others.insert(File.Spelled);
  return [this, Others](StringRef Path) {
    return !Others.contains(absolutePath(Path, Spec.Directory));
  };
}

Expected<std::string> NvccBuild::reachedText(const FileTexts &Edited) const {
  FPIN_TRY(Text, preprocess(Edited));
  return Store->getOrCompute(
      digest({"reached", ownStamp(), toBytes(Spec), Text}),
      [&] { return reachedOwnCode(Text, fileTest(Text), isRelocatable()); });
}

Expected<Assembly> NvccBuild::compile(const FileTexts &Edited,
                                      Variant Setting) const {
  if (std::exchange(Setting.WithoutFastMath, false)) {
    if (std::scoped_lock Guard(*Lock); !Precise) {
      BuildSpec Other = Spec;
      for (std::string &Flag : Other.Flags)
        if (StringRef(Flag).ltrim('-') == "use_fast_math")
          Flag = "-ftz=true";
      FPIN_TRY(Made, create(Other, *Store, Past));
      Precise = std::make_shared<NvccBuild>(std::move(Made));
    }
    return Precise->compile(Edited, Setting);
  }
  FPIN_TRY(Text, preprocess(Edited));
  std::string Warnings;
  FPIN_TRY(Ptx, compileToPtx(Text, Setting, &Warnings));
  if (std::scoped_lock Guard(*Lock); Edited.empty() && !Setting.LineInfo)
    DroppedCode.merge(warningsOfDroppedCode(Warnings));
  if (Edited.empty() && !Setting.IsDraft)
    *KernelCount = kernelsIn(Ptx);
  return Assembly{std::move(Ptx)};
}

Expected<std::string> NvccBuild::nvdisasm() const {
  return findNvdisasm(Spec.Nvcc);
}

Error NvccBuild::checkHostPass(const FileTexts &Edited) const {
  std::unique_lock Guard(*Lock);
  NvccBuild HostSide = *this;
  Guard.unlock();
  FPIN_TRY(Steps, dryRun("-c"));
  FPIN_CHECK(HostSide.readSteps(Steps, /*Host=*/true));
  // The host may include files of the project that the device does not, and
  // the copy must have those too.
  std::string Text;
  if (errorToBool(HostSide.preprocess(Edited).moveInto(Text))) {
    FPIN_TRY(Original, HostSide.preprocess({}));
    HostSide.readDependencies(Original);
    FPIN_CHECK(HostSide.preprocess(Edited).moveInto(Text));
  }
  auto Check = [&](StringRef Input) {
    return runStep(HostSide.Cicc, "unit.cpp4.ii", Input, "").takeError();
  };
  HostSide.readDependencies(Text);
  return errorToBool(Check(usesOfHelpers(Text, HostSide.fileTest(Text))))
             ? Check(Text)
             : Error::success();
}

std::optional<std::set<unsigned>>
NvccBuild::linesCompiled(const std::string &File) const {
  std::set<unsigned> Lines;
  for (const Position &Each :
       linesWithCode(expectedToOptional(preprocess({})).value_or(""),
                     Spec.Directory, {File}))
    Lines.insert(Each.Line);
  return Lines;
}

std::string NvccBuild::standard() const {
  for (StringRef Argument : Cicc)
    if (Argument.starts_with("--c++"))
      return Argument.drop_front(2).str();
  return "c++17";
}

std::string NvccBuild::whyNoFusion(Fusion Switch) const {
  if (isDebug())
    return "-G";
  bool Off = Switch == Fusion::AsConfigured ? is_contained(Cicc, "-fmad=0")
                                            : Switch == Fusion::Off;
  return Off ? "--fmad=false" : "";
}

} // namespace fpin

#include "verify/Gpu.h"
#include "support/Process.h"
#include "verify/Opcodes.h"
#include "verify/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

uint64_t numberOf(const std::string &Cubin, bundle::Bundle &In) {
  auto It = find(In.Cubins, Cubin);
  if (It != In.Cubins.end())
    return It - In.Cubins.begin();
  In.Cubins.push_back(Cubin);
  return In.Cubins.size() - 1;
}

/// PTX keeps only sizes. Eight bytes are most often a pointer to floats.
std::vector<bundle::Field> guessFields(const ptx::Function &Kernel) {
  std::vector<bundle::Field> Fields;
  for (auto [Index, Parameter] : enumerate(Kernel.Parameters)) {
    bool IsFloat = Parameter->Type.starts_with("f");
    bool IsPointer =
        Parameter->Size == 8 && !IsFloat && Parameter->Type != "b8";
    if (Parameter->Size <= 8)
      Fields.push_back({"parameter" + std::to_string(Index), Index, 0,
                        Parameter->Size, IsPointer,
                        IsPointer ? "f32"
                                  : (IsFloat ? "f" : "i") +
                                        std::to_string(8 * Parameter->Size)});
  }
  return Fields;
}

void readNeeds(const Reach &Reached, bundle::Job &Job) {
  for (const ptx::Function *F : Reached.Functions)
    for (const ptx::Instruction &I : F->Instructions) {
      Job.UsesDoubles |= I.has("f64");
      Job.HasFloatAtomics |=
          (I.Opcode == "atom" || I.Opcode == "red") && floatTypeOf(I);
      if (any_of(I.Operands,
                 [](const ptx::Operand &Op) { return Op.Name == "%tid.y"; }))
        Job.BlockDimensions = 2;
    }
}

GpuResult resultOf(const json::Object &Line) {
  auto Text = [&](StringRef Key) {
    return Line.getString(Key).value_or("").str();
  };
  GpuResult Result;
  for (auto Kind : {GpuResult::Equal, GpuResult::Blind, GpuResult::Differs,
                    GpuResult::Nondeterministic})
    if (Text("result") == nameOf(Kind))
      Result.Kind = Kind;
  Result.Detail = Text("detail");
  Result.Device = Text("device");
  Result.NanPayloadsDiffer =
      Line.getBoolean("nan_payloads_differ").value_or(false);
  Result.Buffer = Text("buffer");
  Result.OldBits = Text("old_bits");
  Result.NewBits = Text("new_bits");
  Result.Index = Line.getInteger("index").value_or(0);
  Result.Ulps = Line.getInteger("ulps");
  return Result;
}

} // namespace

Expected<Gpu> Gpu::find() {
  std::string Runner =
      (sys::path::parent_path(sys::fs::getMainExecutable(nullptr, nullptr)) +
       "/fpin-runner")
          .str();
  FPIN_TRY(Said, fpin::run({{Runner, "--device"}}));
  if (Said.Status != 0)
    return fail(StringRef(Said.Err).split("no GPU: ").second.trim());
  auto [Architecture, Name] = StringRef(Said.Out).trim().split(' ');
  return Gpu{Name.str(), Architecture.str(), Runner};
}

Expected<std::vector<std::vector<GpuResult>>>
Gpu::run(const bundle::Bundle &B) const {
  std::vector<std::vector<GpuResult>> Results(B.Jobs.size());
  if (B.Jobs.empty())
    return Results;
  FPIN_TRY(Scratch, ScratchDirectory::create());
  FPIN_CHECK(writeFile(Scratch / "run.bundle", bundle::serialise(B)));
  FPIN_TRY(Said, fpin::run({{Runner, "--json", Scratch / "run.bundle"}}));
  for (StringRef Line : split(StringRef(Said.Out).trim(), '\n')) {
    std::optional<json::Value> Parsed = expectedToOptional(
        json::parse(json::isUTF8(Line) ? Line.str() : json::fixUTF8(Line)));
    const json::Object *Fields = Parsed ? Parsed->getAsObject() : nullptr;
    if (size_t Job = Fields ? Fields->getInteger("job").value_or(-1) : -1;
        Job < Results.size())
      Results[Job].push_back(resultOf(*Fields));
  }
  for (auto [Job, Own] : zip(B.Jobs, Results))
    if (Own.size() != Job.Candidates.size())
      return fail("the GPU run did not finish: " + StringRef(Said.Err).trim());
  return Results;
}

Error addJob(const GpuRequest &Request, bundle::Bundle &Into) {
  const ptx::Function &Kernel = *Request.Kernel;
  const Build &Origin = Request.Reference->build();
  bundle::Job Job;
  Job.Label = displayPath(Origin.source()) + ": " + readableName(Kernel.Name) +
              " [" + Origin.architecture() + "]";
  Reach Reached = reachOf(Request.Reference->ptx(), Kernel);
  readNeeds(Reached, Job);
  for (const ptx::Variable *Parameter : Kernel.Parameters)
    Job.ParameterSizes.push_back(Parameter->Size);
  bool FieldsFit = all_of(Request.Fields, [&](const bundle::Field &F) {
    return F.Parameter < Job.ParameterSizes.size() &&
           F.Offset + F.Size <= Job.ParameterSizes[F.Parameter];
  });
  if (Request.Tile && (Request.Fields.empty() || !FieldsFit))
    return fail(
        "fpin cannot launch a kernel with tensor descriptors or clusters");
  Job.Fields = !Request.Fields.empty() && FieldsFit ? Request.Fields
                                                    : guessFields(Kernel);
  erase_if(Job.Fields, [](const bundle::Field &F) { return F.Size > 8; });
  Job.Tile = Request.Tile;
  Job.Launches = Request.Launches;
  Job.RequiredBlock = Kernel.Attributes.lookup("reqntid");

  // Initialised data is an input that each build brings, and may hold
  // addresses.
  std::vector<std::string> Variables;
  for (const ptx::Variable *V : Reached.Data)
    if (V->Initialiser.empty()) {
      Variables.push_back(ptx::stableName(V->Name));
      Job.Variables.push_back(
          {readableName(V->Name), V->Type == "b8" || V->Type == "f32"});
    }
  auto ProgramOf = [&](const std::string &Name, const Compiled &C,
                       const std::string &Cubin) {
    bundle::Program P{Name, numberOf(Cubin, Into),
                      counterpartOf(Kernel, C.ptx())->Name.str(), Variables,
                      C.sharedBytes()};
    for (StringRef Own : C.ptx().Globals.keys())
      replace(P.Variables, ptx::stableName(Own), Own.str());
    return P;
  };
  Job.Reference = ProgramOf("reference", *Request.Reference,
                            Request.Reference->cubin().bytes());
  for (const auto &[Name, C] : Request.Candidates)
    Job.Candidates.push_back(ProgramOf(Name, *C, C->cubin().bytes()));
  if (!Request.Watches.empty()) {
    const Compiled &Base = *Request.Watched;
    FPIN_TRY(Cubin, Base.build().assemble(
                        controlPtx(Base.ptx(), Request.Watches), Base.variant(),
                        counterpartOf(Kernel, Base.ptx())->Name));
    Job.Control = ProgramOf("control", Base, Cubin);
    for (const Watch &W : Request.Watches)
      Job.Watched.push_back(W.Description);
  }
  Into.Jobs.push_back(std::move(Job));
  return Error::success();
}

void mergeBundles(bundle::Bundle From, bundle::Bundle &Into) {
  for (bundle::Job &Job : From.Jobs) {
    for (bundle::Program *P : {&Job.Reference, &Job.Control})
      P->Cubin += Into.Cubins.size();
    for (bundle::Program &P : Job.Candidates)
      P.Cubin += Into.Cubins.size();
    Into.Jobs.push_back(std::move(Job));
  }
  append_range(Into.Cubins, From.Cubins);
}

void takeIn(GpuResult Run, Comparison &Into) {
  if (Run.Kind == GpuResult::Differs) {
    Into.Reason =
        (Into.Kind < Verdict::Tested
             ? "the GPU contradicts the proof, so either the kernel races "
               "under this made-up launch or fpin has a bug: "
             : "on the GPU, ") +
        Run.Detail;
    Into.Kind = Verdict::Differs;
  } else if (Run.Kind == GpuResult::Equal && Into.Kind == Verdict::Unproven &&
             Into.Moved.empty()) {
    Into.Kind = Verdict::Tested;
  }
  Into.Gpu = std::move(Run);
}

} // namespace fpin

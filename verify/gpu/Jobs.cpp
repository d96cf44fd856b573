#include "verify/gpu/Jobs.h"
#include "verify/gpu/Fields.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/runner/Cuda.h"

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

/// A texture of four channels that suits the instruction.
bundle::Texture textureFor(const ptx::Instruction &I) {
  constexpr unsigned Clamp = 1, Layered = 1, Cube = 4, Bytes = 0x01,
                     Floats = 0x20;
  SmallVector<StringRef, 2> Types = typesOf(I);
  bool IsSurface = I.is(Opcode::Suld, Opcode::Sust);
  bool IsFloat = IsSurface || (!Types.empty() && Types[0].starts_with("f"));
  bundle::Texture T{
      IsSurface, bundle::Texture::Array, IsFloat ? Floats : Bytes, 4, 256, 256};
  if (I.has("1d") || I.has("a1d"))
    T.Height = 0;
  if (I.has("3d") || I.has("a1d") || I.has("a2d") || I.has("cube")) {
    T.Depth = I.has("cube") ? 6 : 16;
    T.ArrayFlags = I.has("3d") ? 0 : I.has("cube") ? Cube : Layered;
  } else if (I.has("1d") && !IsSurface && !Types.empty() &&
             Types.back() == "s32") {
    T.Resource = bundle::Texture::Linear;
    T.Width = 1 << 17;
  }
  cuda::TextureDescription Sampling{
      {Clamp, Clamp, Clamp},
      IsFloat && T.Resource == bundle::Texture::Array,
      IsFloat ? 0U : cuda::TextureDescription::ReadAsInteger};
  T.Sampling.assign(reinterpret_cast<const char *>(&Sampling),
                    sizeof(Sampling));
  return T;
}

void readNeeds(const ptx::Module &M, const ptx::Function &Kernel,
               bundle::Job &Job) {
  Reach Reached = reachOf(M, Kernel);
  Job.HasFloatAtomics |= hasFloatAtomics(M, Kernel);
  for (const ptx::Function *F : Reached.Functions)
    for (const ptx::Instruction &I : F->Instructions) {
      Job.UsesDoubles |= I.has("f64");
      if (I.is(Opcode::Tex, Opcode::Tld4, Opcode::Suld, Opcode::Sust) &&
          (!Job.Sampled.Channels || Job.Sampled.IsSurface))
        Job.Sampled = textureFor(I);
      if (any_of(I.Operands,
                 [](const ptx::Operand &Op) { return Op.Name == "%tid.y"; }))
        Job.BlockDimensions = 2;
    }
  for (const ptx::Variable *V : Reached.Data) {
    std::string Name = ptx::stableName(V->Name);
    // The compiler's own constants have no name that two builds share.
    bool IsLiteral = V->Name.contains('$') || V->Name.starts_with("__unnamed");
    if (!IsLiteral &&
        none_of(Job.Variables, [&](const bundle::Variable &Known) {
          return Known.Name == Name;
        }))
      Job.Variables.push_back(
          {Name,
           V->Initialiser.empty() && (V->Type == "b8" || V->Type == "f32")});
  }
}

std::vector<bundle::Program *> programsOf(bundle::Job &Job) {
  std::vector<bundle::Program *> Programs{&Job.Reference, &Job.ControlBuild};
  append_range(Programs, make_pointer_range(Job.Candidates));
  return Programs;
}

} // namespace

Expected<bundle::Job> describeJob(const GpuRequest &Request) {
  const ptx::Function &Kernel = *Request.Kernel;
  const Build &Origin = Request.Reference->build();
  bundle::Job Job;
  Job.Label = displayPath(Origin.source()) + ": " + readableName(Kernel.Name) +
              " [" + Origin.architecture() + "]";
  readNeeds(Request.Reference->ptx(), Kernel, Job);
  for (const Compiled *C : make_second_range(Request.Candidates))
    if (const ptx::Function *Twin = counterpartOf(Kernel, C->ptx()))
      readNeeds(C->ptx(), *Twin, Job);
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
  if (FieldsFit && Job.Fields.size() == Request.Fields.size())
    Job.Shapes = Request.Shapes;
  Job.Tile = Request.Tile;
  Job.Launches = Request.Launches;
  Job.RequiredBlock = Kernel.Attributes.lookup("reqntid");
  if (Job.RequiredBlock.empty())
    Job.RequiredBlock = Request.Block;
  Job.IsTimed = Request.IsTimed;
  return Job;
}

Error addJob(const GpuRequest &Request, bundle::Bundle &Into) {
  const ptx::Function &Kernel = *Request.Kernel;
  FPIN_TRY(Job, describeJob(Request));
  auto ProgramOf = [&](const std::string &Name, const Compiled &C,
                       const std::string &Cubin) {
    bundle::Program P{Name,
                      numberOf(Cubin, Into),
                      counterpartOf(Kernel, C.ptx())->Name.str(),
                      {},
                      C.sharedBytes()};
    for (const bundle::Variable &V : Job.Variables)
      P.Variables.push_back(V.Name);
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
    FPIN_TRY(Cubin,
             Base.build().assemble(
                 controlPtx(Base.ptx(), *counterpartOf(Kernel, Base.ptx()),
                            Request.Watches),
                 Base.variant(), counterpartOf(Kernel, Base.ptx())->Name));
    Job.ControlBuild = ProgramOf("control", Base, Cubin);
    for (const Watch &W : Request.Watches)
      Job.Watched.push_back(W.Description);
  }
  Into.Jobs.push_back(std::move(Job));
  return Error::success();
}

void mergeBundles(bundle::Bundle From, bundle::Bundle &Into) {
  for (bundle::Job &Job : From.Jobs) {
    for (bundle::Program *P : programsOf(Job))
      P->Cubin += Into.Cubins.size();
    Into.Jobs.push_back(std::move(Job));
  }
  append_range(Into.Cubins, From.Cubins);
}

bundle::Bundle extractLaunch(const bundle::Bundle &From, size_t Job,
                             size_t Launch) {
  bundle::Bundle Result{{}, {From.Jobs[Job]}};
  for (bundle::Program *P : programsOf(Result.Jobs[0]))
    P->Cubin = numberOf(From.Cubins[P->Cubin], Result);
  if (Launch < From.Jobs[Job].Launches.size())
    Result.Jobs[0].Launches = {From.Jobs[Job].Launches[Launch]};
  return Result;
}

} // namespace fpin

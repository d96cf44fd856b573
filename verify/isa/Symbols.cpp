#include "verify/isa/Symbols.h"
#include "support/Cache.h"
#include "verify/isa/Opcodes.h"
#include "llvm/Demangle/Demangle.h"
#include <set>

using namespace llvm;

namespace fpin {
namespace {

/// Adds \p V and every variable and function that its initialiser leads to.
void follow(const ptx::Module &M, const ptx::Variable &V, Reach &Into) {
  if (!Into.Data.insert(&V))
    return;
  for (StringRef Token : V.Initialiser) {
    if (const ptx::Variable *Next = M.Globals.lookup(Token))
      follow(M, *Next, Into);
    else if (const ptx::Function *F = M.function(Token))
      Into.Functions.insert(F);
  }
}

void follow(const ptx::Module &M, const ptx::Operand &Operand, Reach &Into) {
  for (const ptx::Operand &Item : Operand.Items)
    follow(M, Item, Into);
  if (Operand.Kind != ptx::Operand::Symbol)
    return;
  if (Operand.Var) {
    if (Operand.Var->Space == StateSpace::Global ||
        Operand.Var->Space == StateSpace::Const)
      follow(M, *Operand.Var, Into);
  } else if (const ptx::Function *F = M.function(Operand.Name)) {
    Into.Functions.insert(F);
  }
}

std::string nameOf(StringRef Symbol) {
  // nvcc numbers these in the order in which it meets them.
  for (StringRef Prefix : {"$str", "__unnamed_", "__local_depot"})
    if (Symbol.starts_with(Prefix))
      return Prefix.str();
  return ptx::stableName(Symbol);
}

std::string partOfName(StringRef Symbol,
                       char *(ItaniumPartialDemangler::*Part)(char *, size_t *)
                           const) {
  std::string Name = ptx::stableName(Symbol);
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()))
    return Name;
  std::unique_ptr<char, decltype(&std::free)> Text(
      (Demangler.*Part)(nullptr, nullptr), &std::free);
  return Text ? Text.get() : Name;
}

} // namespace

std::string identityOf(const ptx::Module &M, const ptx::Variable &V) {
  Reach Reached;
  follow(M, V, Reached);
  std::string Text;
  for (const ptx::Variable *Part : Reached.Data) {
    Text += (spellingOf(Part->Space) + " " + nameOf(Part->Name) + " " +
             Twine(Part->Size) + (Part->External ? " extern " : " ") +
             Twine(Part->Align))
                .str();
    if (!Part->Initialiser.empty())
      Text += Part->Type;
    for (StringRef Token : Part->Initialiser) {
      const ptx::Variable *Target = M.Globals.lookup(Token);
      Text += Target ? " #" + std::to_string(find(Reached.Data, Target) -
                                             Reached.Data.begin())
                     : " " + ptx::stableName(Token);
    }
    Text += ';';
  }
  return nameOf(V.Name) + ":" + digest({Text});
}

Reach reachOf(const ptx::Module &M, const ptx::Function &F) {
  Reach Result;
  Result.Functions.insert(&F);
  for (size_t Next = 0; Next < Result.Functions.size(); ++Next)
    for (const ptx::Instruction &I : Result.Functions[Next]->Instructions) {
      for (const ptx::Operand &Operand : I.Operands) {
        follow(M, Operand, Result);
        Result.CallsIndirectly |=
            I.is(Opcode::Call) && Operand.Kind == ptx::Operand::Register;
      }
      if (!Result.CallsIndirectly || !I.is(Opcode::Call))
        continue;
      for (const ptx::Function &Other : M.Functions)
        if (!Other.IsKernel)
          Result.Functions.insert(&Other);
    }
  return Result;
}

const ptx::Function *counterpartOf(const ptx::Function &F,
                                   const ptx::Module &M) {
  if (const ptx::Function *Same = M.function(F.Name))
    return Same;
  std::string Wanted = ptx::stableName(F.Name);
  for (const ptx::Function &Other : M.Functions)
    if (ptx::stableName(Other.Name) == Wanted)
      return &Other;
  return nullptr;
}

std::map<const ptx::Variable *, std::string>
renamedSharedArrays(const ptx::Module &OldModule, const ptx::Function &Old,
                    const ptx::Module &NewModule, const ptx::Function &New) {
  std::array<SetVector<const ptx::Variable *>, 2> Arrays;
  for (auto [F, Own] : zip(std::array{&Old, &New}, Arrays))
    for (const ptx::Instruction &I : F->Instructions) {
      if (!F->IsKernel || I.is(Opcode::Call))
        return {};
      for (const ptx::Operand &Each : I.Operands)
        if (const ptx::Variable *V =
                Each.Items.empty() ? Each.Var : Each.Items[0].Var;
            V && V->Space == StateSpace::Shared)
          Own.insert(V);
    }
  std::set<std::string> Had, Taken;
  for (const ptx::Variable *V : Arrays[0])
    Had.insert(identityOf(OldModule, *V));
  for (const ptx::Variable *V : Arrays[1])
    Taken.insert(identityOf(NewModule, *V));
  std::map<const ptx::Variable *, std::string> Renamed;
  for (const ptx::Variable *V : Arrays[1])
    for (const ptx::Variable *W : Arrays[0])
      if (!Renamed.contains(V) && W->Size == V->Size && W->Align == V->Align &&
          W->External == V->External &&
          !Had.contains(identityOf(NewModule, *V)) &&
          Taken.insert(identityOf(OldModule, *W)).second)
        Renamed[V] = identityOf(OldModule, *W);
  return Renamed;
}

bool haveSameOperations(const ptx::Function &A, const ptx::Function &B) {
  return std::ranges::equal(A.Instructions, B.Instructions, {},
                            &ptx::Instruction::Mnemonic,
                            &ptx::Instruction::Mnemonic);
}

uint64_t threadLimitOf(const ptx::Function &Kernel) {
  constexpr uint64_t MaxThreads = 1024;
  uint64_t Limit = Kernel.Attributes.contains("maxntid") ? 1 : MaxThreads;
  for (uint64_t Each : Kernel.Attributes.lookup("maxntid"))
    Limit = SaturatingMultiply(Limit, Each);
  return std::min(Limit, MaxThreads);
}

bool haveSameInterface(const ptx::Function &A, const ptx::Function &B) {
  auto SameLayout = [](const ptx::Variable *X, const ptx::Variable *Y) {
    // On a 64-bit scalar, .align describes what it points to.
    return X->Size == Y->Size && X->Space == Y->Space &&
           (X->Type == "b8") == (Y->Type == "b8") &&
           (X->Type != "b8" || X->Align == Y->Align);
  };
  auto SameAttribute = [&](StringRef Name) {
    bool IsHint =
        Name == "minnctapersm" || Name == "maxnreg" || Name == "maxntid";
    return IsHint ||
           (A.Attributes.contains(Name) == B.Attributes.contains(Name) &&
            A.Attributes.lookup(Name) == B.Attributes.lookup(Name));
  };
  return A.IsKernel == B.IsKernel && A.Defined == B.Defined &&
         llvm::equal(A.Parameters, B.Parameters, SameLayout) &&
         llvm::equal(A.Results, B.Results, SameLayout) &&
         all_of(A.Attributes.keys(), SameAttribute) &&
         all_of(B.Attributes.keys(), SameAttribute);
}

bool hasFloatAtomics(const ptx::Module &M, const ptx::Function &Kernel) {
  return any_of(reachOf(M, Kernel).Functions, [](const ptx::Function *F) {
    return any_of(F->Instructions, [](const ptx::Instruction &I) {
      return I.is(OpcodeFacts::Atomic) && floatTypeOf(I);
    });
  });
}

std::string withoutHiddenScopes(std::string Name) {
  for (StringRef Hidden : {"_INTERNAL::", "(anonymous namespace)::"})
    for (size_t At = 0; (At = Name.find(Hidden, At)) != std::string::npos;)
      Name.erase(At, Hidden.size());
  return Name;
}

std::string variableName(StringRef Symbol) {
  std::string Name = ptx::stableName(Symbol);
  if (!Symbol.starts_with("_Z"))
    return Name;
  return withoutHiddenScopes(demangle(Name));
}

std::string readableName(StringRef Symbol) {
  return partOfName(Symbol, &ItaniumPartialDemangler::getFunctionName);
}

std::string sourceName(StringRef Symbol) {
  return partOfName(Symbol, &ItaniumPartialDemangler::getFunctionBaseName);
}

std::string launchNameOf(StringRef Symbol) {
  return withoutHiddenScopes(readableName(Symbol));
}

std::string identifierOf(StringRef Kernel) {
  std::string Name = sourceName(Kernel);
  StringRef Plain = StringRef(Name).split('<').first;
  return Plain.substr(Plain.rfind(':') + 1).str();
}

bool isKernelNamed(StringRef Symbol, StringRef Name) {
  return is_contained(
      {ptx::stableName(Symbol), readableName(Symbol), sourceName(Symbol)},
      Name);
}

} // namespace fpin

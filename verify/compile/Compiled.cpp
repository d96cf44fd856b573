#include "verify/compile/Compiled.h"
#include "verify/account/Account.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {

static constexpr size_t SmallPtxBytes = 64 << 10;

Error Compiled::prepareListing(const Build &B, const FileTexts &Edited,
                               Variant Setting) {
  FPIN_TRY(Made, B.compile(Edited, Setting));
  if (Made.Ptx.size() <= SmallPtxBytes)
    return Error::success();
  Setting.LineInfo = true;
  FPIN_TRY(Bytes, B.assemble(Made.Ptx, Setting));
  return B.disassemble(Bytes).takeError();
}

Expected<Compiled> Compiled::create(const Build &Own, const FileTexts &Edited,
                                    Variant Setting) {
  const Build &B = Own.makerOf(Setting);
  FPIN_TRY(Made, B.compile(Edited, Setting));
  FPIN_TRY(Bytes, B.assemble(Made.Ptx, Setting));
  FPIN_TRY(Code, Cubin::parse(std::move(Bytes)));
  FPIN_TRY(Ptx, ptx::Module::parse(std::move(Made.Ptx)));
  Compiled Result(B, Setting, std::move(Ptx), std::move(Code),
                  Made.SharedBytes);
  Result.Edited = Edited;
  return Result;
}

std::vector<const ptx::Function *> Compiled::entryPoints() const {
  // Another file can also call a function through a variable of this one.
  StringSet<> InTables;
  for (const ptx::Variable &V : Ptx->Variables)
    InTables.insert_range(V.Initialiser);
  std::vector<const ptx::Function *> Entries;
  for (const ptx::Function &F : Ptx->Functions)
    if (F.Defined && (F.IsKernel || (Origin->isRelocatable() &&
                                     (F.Visible || InTables.contains(F.Name)))))
      Entries.push_back(&F);
  return Entries;
}

Expected<Compiled &> Compiled::withLines() {
  if (Setting.LineInfo)
    return *this;
  std::scoped_lock Guard(*Lock);
  if (!WithLines) {
    Variant Lined = Setting;
    Lined.LineInfo = true;
    Lined.IsDraft = Origin->makesDrafts();
    FPIN_TRY(Built, create(*Origin, Edited, Lined));
    Built.HasOldIndices = HasOldIndices;
    WithLines = std::make_unique<Compiled>(std::move(Built));
  }
  WithLines->WithoutLines = this;
  return *WithLines;
}

std::optional<std::string> Compiled::textOf(const std::string &File) const {
  auto It = Edited.find(File);
  return It != Edited.end() ? It->second : Origin->textRead(File);
}

void Compiled::listOnly(ArrayRef<const ptx::Function *> Kernels) {
  DenseSet<const ptx::Function *> Reached;
  for (const ptx::Function *F : Kernels)
    Reached.insert_range(reachOf(*Ptx, *F).Functions);
  size_t Wanted = 0, All = 0;
  SmallVector<StringRef> Names;
  for (const ptx::Function *F : entryPoints()) {
    All += F->Instructions.size();
    // The account of a callee is of all its copies, one in each caller.
    if (Reach Own = reachOf(*Ptx, *F);
        Own.CallsIndirectly ||
        any_of(Own.Functions, [&](const ptx::Function *Each) {
          return Reached.contains(Each);
        })) {
      Wanted += F->Instructions.size();
      Names.push_back(F->Name);
    }
  }
  // A draft with line information is listed as it is. Under -rdc and -G, the
  // kernels share their callees.
  if (!Setting.LineInfo && !Origin->isRelocatable() && !Origin->isDebug() &&
      Ptx->Text.size() > SmallPtxBytes && 4 * Wanted < 3 * All)
    OnlyListed = join(Names, ",");
}

Expected<Cubin> Compiled::assembleWithLines() const {
  Variant Lined = Setting;
  Lined.LineInfo = true;
  auto Assemble = [&](StringRef Kernels) -> Expected<Cubin> {
    FPIN_TRY(Bytes, Origin->assemble(Ptx->Text, Lined, Kernels));
    return Cubin::parse(std::move(Bytes));
  };
  // Without the other kernels, ptxas may lay out the constants in another way.
  if (!OnlyListed.empty())
    if (std::optional<Cubin> Part = expectedToOptional(Assemble(OnlyListed));
        Part && Part->isPartOf(Code))
      return std::move(*Part);
  return Assemble("");
}

Expected<const sass::Listing &> Compiled::listing() {
  std::scoped_lock Guard(*Lock);
  if (!Listing) {
    FPIN_TRY(Lined, assembleWithLines());
    FPIN_TRY(Text, Origin->disassemble(Lined.bytes()));
    Listed = std::move(Lined);
    Listing.emplace(std::move(Text));
    WasListed = true;
  }
  return *Listing;
}

bool Compiled::isListed() const {
  std::scoped_lock Guard(*Lock);
  return WasListed;
}

void Compiled::release() {
  Listing.reset();
  Listed.reset();
  WithoutFusion.reset();
  WithLines.reset();
}

bool Compiled::isSameUnfused(const ptx::Function &F) {
  // On a small module ptxas costs a fraction of nvdisasm. A large one is worth
  // the try only once it is edited, when ptxas should have nothing left to
  // fuse.
  std::scoped_lock Guard(*Lock);
  if (!F.IsKernel || WasListed || WithoutLines ||
      !Origin->whyNoFusion(Setting.Switch).empty() ||
      (Edited.empty() && Ptx->Text.size() > SmallPtxBytes))
    return false;
  if (!WithoutFusion) {
    Variant Off = Setting;
    Off.Switch = Fusion::Off;
    std::optional<std::string> Bytes =
        expectedToOptional(Origin->assemble(Ptx->Text, Off));
    WithoutFusion =
        expectedToOptional(Cubin::parse(Bytes.value_or(""))).value_or(Cubin());
  }
  std::string Own = Code.codeOf(F.Name);
  return !Own.empty() && WithoutFusion->codeOf(F.Name) == Own;
}

Expected<Reason> Compiled::whyUnlisted(const ptx::Function &F) {
  if (std::scoped_lock Guard(*Lock); !F.Defined || Accounts.contains(&F))
    return Reason();
  FPIN_CHECK(listing().takeError());
  if (Listed && (F.IsKernel ? Listed->codeOf(F.Name) == Code.codeOf(F.Name)
                 : OnlyListed.empty() ? Listed->hasSameCodeAs(Code)
                                      : Listed->isPartOf(Code)))
    return Reason();
  return Reason{Cause::CodeUnread,
                "line information changes the machine code of " +
                    readableName(F.Name) + ", so it cannot be read"};
}

Expected<Contractions> Compiled::account(const ptx::Function &F) {
  // Line information seldom changes an instruction, and a listing is costly.
  if (const ptx::Function *Plain =
          WithoutLines ? counterpartOf(F, WithoutLines->ptx()) : nullptr;
      Plain && WithoutLines->isReadAsBuilt() && haveSameOperations(F, *Plain)) {
    FPIN_TRY(Known, WithoutLines->subject(*Plain));
    return Known.Ptxas;
  }
  TimeTraceScope Step("account", F.Name);
  FPIN_TRY(Why, whyUnlisted(F));
  if (Why)
    return fail(Why.Message);
  if (!Listing || !Listed || !F.Defined)
    return Contractions();
  return accountFor(*Ptx, F, *Listing, *Listed);
}

Subject Compiled::withUnfused(const ptx::Function &F,
                              Contractions &Made) const {
  for (const InstructionRef &Sum : Unfused)
    if (Sum.Function == F.Name) {
      Contraction &Own = Made[Sum.Index];
      Own.Product.reset();
      Own.Kind = F.Instructions[Sum.Index].is(Opcode::Fma)
                     ? Contraction::Split
                     : Contraction::AsWritten;
    }
  return {*Ptx, F, Made, Origin->runsInLockstep(), HasOldIndices};
}

Expected<Subject> Compiled::subject(const ptx::Function &F) {
  std::unique_lock Guard(*Lock);
  if (!Accounts.contains(&F)) {
    Guard.unlock();
    FPIN_TRY(Made, account(F));
    Guard.lock();
    Accounts.try_emplace(&F, std::move(Made));
  }
  return withUnfused(F, Accounts[&F]);
}

Expected<Subject> Compiled::fusionsOf(const ptx::Function &F) {
  std::unique_lock Guard(*Lock);
  if (!Accounts.contains(&F) &&
      ((!Origin->isDebug() && !Origin->whyNoFusion(Setting.Switch).empty()) ||
       !leavesPtxasAChoice(*Ptx, F) || isSameUnfused(F)))
    return withUnfused(F, Unaccounted[&F]);
  Guard.unlock();
  return subject(F);
}

} // namespace fpin

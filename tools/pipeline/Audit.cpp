#include "tools/pipeline/Audit.h"
#include "tools/pipeline/WholeLaunches.h"
#include "verify/compare/Compare.h"
#include "verify/compare/LibraryCalls.h"
#include "verify/compare/Quote.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Latitude.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

bool isWanted(const ptx::Function &Kernel, const Narrowing &Only) {
  return Only.Kernels.empty() || any_of(Only.Kernels, [&](StringRef Name) {
           return isKernelNamed(Kernel.Name, Name);
         });
}

/// What is open, and how to close it.
Opening openingFor(Latitude Kind, const ptx::Instruction &I, bool IsTriton) {
  std::string Name = ("`" + I.Mnemonic + "`").str();
  switch (Kind) {
  case Latitude::ApproximateDivision:
    return {{},
            Opening::ApproximateDivision,
            "this division is approximate, so even a whole quotient can be off "
            "by an ulp or two",
            IsTriton
                ? "write `tl.div_rn(a, b)`"
                : "write `__fdiv_rn(a, b)`; under --use_fast_math, `fpin fix "
                  "--rule fast-math` states the approximation instead"};
  case Latitude::ApproximateFunction:
    return {{},
            Opening::ApproximateFunction,
            "this is the approximate instruction " + Name +
                ", whose last bits are the GPU's choice",
            IsTriton ? "call the function of `libdevice`, or for a root "
                       "`tl.sqrt_rn`; or keep to one kind of GPU"
                     : "call the plain function in a build without "
                       "--use_fast_math; or keep to one kind of GPU"};
  case Latitude::Flushes:
    return {
        {},
        Opening::FlushToZero,
        "from this line on, the kernel flushes subnormal numbers to zero",
        IsTriton
            ? "launch it with `enable_reflect_ftz=False`"
            : "build with -ftz=false; or state -ftz=true wherever it is built"};
  case Latitude::Tf32:
    return {{},
            Opening::Tf32,
            "this matrix product cuts its floats to TF32, which has 11 of "
            "their 24 bits",
            IsTriton ? "pass `input_precision=\"ieee\"`; or write today's with "
                       "`fpin fix --rule dot-precision`"
                     : "multiply floats with fma, if all their bits count"};
  case Latitude::Atomic:
    return {{},
            Opening::Atomic,
            "the hardware orders these floating atomics, so the bits change "
            "from run to run",
            "store each part, and add the parts in a fixed order"};
  case Latitude::SharedSum:
    return {
        {},
        Opening::SumOrder,
        "threads add this up together, so its order depends on how the work is "
        "split",
        IsTriton
            ? "keep the block sizes and `num_warps` fixed, or tune within one "
              "class of configs"
            : "keep the block's size fixed, whatever the size of the batch"};
  case Latitude::StridedSum:
    return {{},
            Opening::SumOrder,
            "this sum steps by the size of the launch, so its order depends on "
            "that",
            "keep the block and the grid fixed, or step by a constant"};
  }
  llvm_unreachable("not a latitude");
}

/// Whether a comment `fpin: ignore` accepts the line.
bool isAccepted(const Position &Line, const Analysis &Work,
                Exemptions &Exempt) {
  auto Text = Work.Reference.Texts.find(Line.File);
  if (!Line.Line || Text == Work.Reference.Texts.end())
    return false;
  Site Whole;
  Whole.Where = Line;
  Whole.Offset = Whole.Text.Begin = Whole.Text.End =
      lineOf(Text->second, Line.Line).data() - Text->second.data();
  return Exempt.of(Whole, "", Text->second) == Exemption::Ignored;
}

Error scan(Unit &U, const Narrowing &Only, std::vector<Opening> &Into) {
  bool IsTriton = U.describe().Kind == Language::Triton;
  Compiled *Built = U.Reference.get();
  if (Built->ptx().Frames.empty()) {
    FPIN_TRY(Lined, Built->withLines());
    Built = &Lined;
  }
  // The compiler has an instruction for these, in place of the library's code.
  auto IsSubstituted = [&](StringRef Name, StringRef Statement) {
    if (IsTriton)
      return Statement.contains(("tl." + Name + "(").str()) &&
             is_contained({"exp", "exp2"}, Name);
    Name.consume_back("f");
    return U.math().Fast &&
           is_contained({"exp", "exp10", "log", "log2", "log10", "sin", "cos",
                         "sincos", "tan", "tanh", "pow"},
                        Name);
  };
  for (const ptx::Function *Kernel : Built->entryPoints()) {
    if (!isWanted(*Kernel, Only))
      continue;
    auto Add = [&](Opening Found, const Quotation &At) {
      Found.Where = {At.Where ? At.Where.File : U.build().source(),
                     At.Where.Line};
      Found.SourceLine = At.Text;
      Found.Kernels = {sourceName(Kernel->Name)};
      Into.push_back(std::move(Found));
    };
    bool HasFlushed = false;
    for (const ptx::Function *F : reachOf(Built->ptx(), *Kernel).Functions) {
      // Instructions of one position share their statement.
      std::map<std::optional<unsigned>, Quotation> Statements;
      auto StatementOf = [&](unsigned Index) -> const Quotation & {
        auto [It, IsNew] =
            Statements.try_emplace(F->Instructions[Index].SourceFrame);
        if (IsNew)
          It->second = quote(*Built, *F, Index);
        return It->second;
      };
      std::map<Position, SmallVector<StringRef>> Calls;
      for (auto [Index, I] : enumerate(F->Instructions)) {
        if (!touchesFloats(I) && !I.is(Opcode::Call))
          continue;
        const Quotation &At = StatementOf(Index);
        auto [Own, IsNew] = Calls.try_emplace({At.Where.File, At.Where.Line});
        if (!IsNew)
          continue;
        Own->second = libraryCallsIn(At.Text);
        erase_if(Own->second,
                 [&](StringRef Name) { return IsSubstituted(Name, At.Text); });
        if (!Own->second.empty())
          Add({{},
               Opening::LibraryCall,
               "`" + join(Own->second, "`, `") +
                   "` comes from the math library, whose next release may give "
                   "other bits",
               IsTriton ? "keep today's library with TRITON_LIBDEVICE_PATH; "
                          "`fpin verify --new-python` checks an upgrade"
                        : "keep the toolkit's version fixed; `fpin verify "
                          "--new-nvcc` checks an upgrade"},
              At);
      }
      for (auto [Index, Kind] : latitudeIn(*F)) {
        const Quotation &At = StatementOf(Index);
        // What a library function does inside is its own affair.
        bool IsInLibrary =
            !At.Where || !Calls[{At.Where.File, At.Where.Line}].empty();
        if (Kind == Latitude::Flushes
                ? (IsInLibrary && !U.math().FlushesToZero) || !At.Where ||
                      std::exchange(HasFlushed, true)
            : Kind == Latitude::ApproximateFunction ? IsInLibrary
            : Kind == Latitude::ApproximateDivision
                ? IsInLibrary && !(StringRef(At.Text).contains('/') &&
                                   (IsTriton || U.math().ApproximatesDivision))
                : false)
          continue;
        Add(openingFor(Kind, F->Instructions[Index], IsTriton), At);
      }
    }
  }
  return Error::success();
}

void addFusions(const Analysis &Work, std::vector<Opening> &Into) {
  for (const Target &T : Work.Planned.Targets) {
    if (T.Unwanted ||
        (T.Plan.Finding != Plan::Fused && T.Plan.Finding != Plan::Mixed))
      continue;
    const Position &Where = T.Site.Where;
    Opening &Found = Into.emplace_back(Opening{
        {Where.File, Where.Line},
        Opening::Fusion,
        "the compiler fuses a product into a sum here, and may stop doing so",
        "`fpin fix` writes today's rounding into the source",
        lineOf(Work.Reference.Texts.at(Where.File), Where.Line).trim().str()});
    for (KernelId Id : make_first_range(T.Uses))
      Found.Kernels.insert(sourceName(
          Work.Reference.Units[Id.Unit]->Kernels[Id.Kernel].Function->Name));
  }
}

/// Puts each config into the first class whose first config it equals.
Error sortConfigs(ArrayRef<Unit *> Configs, const RealLaunches &Launches,
                  Tuning &Sorted, std::vector<Opening> &Into) {
  std::vector<Unit *> Firsts;
  for (Unit *Own : Configs) {
    Tuning::Class Apart{{Own->describe().Config}};
    bool IsPlaced = false;
    for (auto [First, Class] : zip(Firsts, Sorted.Classes)) {
      FPIN_TRY(Found, compareConfigs(*First, *Own, Launches));
      if (Found.holds()) {
        IsPlaced = true;
        Class.Configs.push_back(Apart.Configs[0]);
        break;
      }
      if (First != Firsts[0])
        continue;
      Apart.Differs = Found.Kind == Verdict::Differs;
      Apart.Why = !Found.Witness                 ? Found.Why.Message
                  : Found.Witness->Cause.empty() ? "another value"
                                                 : Found.Witness->Cause;
      if (!Found.Where)
        continue;
      Position Line{Found.Where.File, Found.Where.Line};
      Apart.Why += ", at " + Line.str();
      if (Found.Witness && Found.Witness->Kind == Difference::Rounding)
        Into.push_back(
            {Line,
             Opening::SumOrder,
             "the autotuner's choice changes the rounding here",
             "tune within one class of configs",
             lineOf(Own->build().textRead(Line.File).value_or(""), Line.Line)
                 .trim()
                 .str(),
             {Sorted.Kernel}});
    }
    if (!IsPlaced) {
      Firsts.push_back(Own);
      Sorted.Classes.push_back(std::move(Apart));
    }
  }
  return Error::success();
}

} // namespace

Audit audit(const Analysis &Work, const Narrowing &Only, bool IsWhole,
            const RealLaunches &Launches, Exemptions &Exempt, RunContext &Run) {
  const auto &Units = Work.Reference.Units;
  MapVector<std::array<std::string, 4>, std::vector<Unit *>,
            std::map<std::array<std::string, 4>, unsigned>>
      Families;
  for (const std::unique_ptr<Unit> &U : Units)
    if (BuildInfo Its = U->describe();
        IsWhole && !U->IsCompanion && !Its.Config.empty() &&
        !U->Kernels.empty() && isWanted(*U->Kernels[0].Function, Only))
      Families[{Its.File, Its.Kernel, Its.Untuned, Its.Architecture}].push_back(
          U.get());
  Families.remove_if([](const auto &Each) { return Each.second.size() < 2; });

  Audit Result{{}, std::vector<Tuning>(Families.size())};
  std::vector<std::vector<Opening>> Found(Families.size() + Units.size() + 1);
  Run.Pool.forEach(Families.size(), [&](size_t Index) {
    const auto &[Key, Configs] = Families.begin()[Index];
    Run.Pool.say("comparing the configs of " + Key[1]);
    Result.Tunings[Index] = {Key[0], Key[1], Key[2]};
    if (Error Failure =
            sortConfigs(Configs, Launches, Result.Tunings[Index], Found[Index]))
      Run.Log.error(Key[0], std::move(Failure));
  });
  Run.Pool.forEach(Units.size(), [&](size_t Index) {
    if (Error Failure =
            Units[Index]->IsCompanion
                ? Error::success()
                : scan(*Units[Index], Only, Found[Families.size() + Index]))
      Run.Log.error(Units[Index]->build().source(), std::move(Failure));
  });
  if (IsWhole) {
    addFusions(Work, Found.back());
    for (const std::unique_ptr<Unit> &U : Units)
      Result.Kernels += count_if(U->Kernels, [&](const auto &Each) {
        return !U->IsCompanion && isWanted(*Each.Function, Only);
      });
  }

  std::map<std::pair<Position, Opening::KindType>, Opening> Merged;
  for (std::vector<Opening> &Some : Found)
    for (Opening &Each : Some)
      if (Only.At.empty() || any_of(Only.At, [&](const Position &Asked) {
            return Position{Asked.File, Asked.Line} == Each.Where;
          }))
        Merged.try_emplace({Each.Where, Each.Kind}, Each)
            .first->second.Kernels.merge(Each.Kernels);
  copy_if(make_second_range(Merged), std::back_inserter(Result.Openings),
          [&](const Opening &Each) {
            return !IsWhole || !isAccepted(Each.Where, Work, Exempt);
          });
  return Result;
}

} // namespace fpin

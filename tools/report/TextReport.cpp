// The report as a compiler would print it.
#include "support/Files.h"
#include "tools/report/Printers.h"
#include "tools/report/TextAudit.h"
#include "tools/report/TextConclusion.h"
#include "tools/report/TextDetails.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

void printList(const std::set<FileProblem> &Problems, StringRef Kind,
               raw_ostream &Out) {
  for (const FileProblem &P : Problems)
    Out << (P.File.empty() ? "fpin" : displayPath(P.File)) << ": " << Kind
        << ": " << P.Message << "\n";
}

class Printer {
public:
  Printer(const Report &R, raw_ostream &Out) : R(R), Out(Out) {}

  void print() {
    for (const SiteReport &S :
         isSummary() ? ArrayRef<SiteReport>() : ArrayRef(R.Sites))
      printSite(S);
    printAudit(R.Audited, Out);
    if (R.Command == CommandKind::Explain)
      return printProblems();
    if (R.Command == CommandKind::Audit) {
      printProblems();
      printRecording();
      printInferred();
      return R.Builds.empty() ? void() : printAuditConclusion(R, Out);
    }
    if (R.IsHook)
      return printForHook();
    std::vector<std::vector<const KernelReport *>> ByBuild(R.Builds.size());
    for (const KernelReport &K : R.Kernels) {
      ByBuild[K.Build].push_back(&K);
      if (R.Builds[K.Build].isSpecialisation() && !isQuiet(K))
        Siblings[keyOf(K)].push_back(&K);
    }
    if (isSummary())
      printSummary();
    else
      for (auto [B, Own] : zip(R.Builds, ByBuild))
        printBuild(B, Own);
    printQuiet();
    printProblems();
    printPassedOver();
    if (R.Builds.empty() && !R.Sites.empty() &&
        R.Sites[0].Finding == Plan::Candidate)
      Out << "Found " << counted(R.Sites.size(), "candidate")
          << "; without --quick, the compiler says which fuse.\n";
    if (R.Builds.empty() && R.IsSweep && R.Trouble.Errors.empty())
      Out << "Verdict: identical (the change reaches no kernel)"
          << exceptionsTo(R) << ".\n";
    if (R.Builds.empty())
      return;
    Out << "\n";
    if (!R.TargetNote.empty())
      Out << "Target: " << R.TargetNote << ".\n";
    printRecording();
    printInferred();
    printUnlaunched();
    if (R.Command != CommandKind::Check)
      printGpu();
    if (R.Command == CommandKind::Verify)
      Out << "Verdict: " << nameOf(R.overallVerdict()) << " ("
          << counted(R.Kernels.size(), "kernel") << ")" << exceptionsTo(R)
          << ".\n";
    else
      printConclusion(R, Out);
  }

private:
  bool isSummary() const {
    constexpr size_t MaxListed = 50;
    return R.Sites.size() > MaxListed && !R.ShowsDetails && !R.IsHook &&
           !R.Builds.empty() && R.Command != CommandKind::Explain;
  }

  /// One line for each source that has a site or a blocker, and the warnings.
  void printSummary() {
    std::map<std::string, std::map<StringRef, size_t>> ByFile;
    Names Fragile, Costly, Slower;
    for (const KernelReport &K : R.Kernels) {
      if (K.Sites || R.blocks(K))
        ++ByFile[displayPath(R.Builds[K.Build].File)][statusOf(K)];
      if (!K.costWarning().empty())
        Costly.insert(K.SourceName);
      if (K.isSlower())
        Slower.insert(K.SourceName);
    }
    for (const auto &[File, Counts] : ByFile) {
      Out << File << ": ";
      interleaveComma(Counts, Out, [&](const auto &Each) {
        Out << counted(Each.second, "kernel") << " " << Each.first;
      });
      Out << "\n";
    }
    for (const SiteReport &S : R.Sites)
      if (S.Fragile != Fragility::None && R.Rule.AsksAboutFusion)
        Fragile.insert(Position{S.Where.File, S.Where.Line}.str());
    if (!Fragile.empty())
      Out << "Fusion changes the meaning of the fragile sites at "
          << listed(Fragile) << ".\n";
    if (!Costly.empty())
      Out << "More registers, spills or instructions in " << listed(Costly)
          << ".\n";
    if (!Slower.empty())
      Out << "Slower on the GPU by more than 3%: " << listed(Slower) << ".\n";
    Out << "This is a summary; --details lists every site and kernel.\n";
  }

  void printSite(const SiteReport &S) {
    bool Pinned = !S.Replacement.empty();
    Out << S.Where.str()
        << (!Pinned ? (S.IsAdvisory ? ": note: " : ": warning: ")
                    : ": note: " + R.Rule.Words.Participle + ": ")
        << findingOf(S) << " [" << S.Rule << "]\n";
    Out << format_decimal(S.Where.Line, 5) << " | " << S.SourceLine
        << "\n      | ";
    // Tabs keep their width, and a UTF-8 character counts once.
    for (char C : StringRef(S.SourceLine).take_front(S.Where.Column - 1))
      if ((C & 0xC0) != 0x80)
        Out << (C == '\t' ? '\t' : ' ');
    std::string New = S.Replacement + S.Suggestion;
    Out << "^" << (New.empty() ? "" : " " + brief(New)) << "\n";
    for (const UseReport &Use : S.Uses) {
      Out << "  in " << Use.Build << ": "
          << (!Use.FusedSide   ? "not fused"
              : *Use.FusedSide ? "the right operand fuses"
                               : "the left operand fuses")
          << "\n    PTX   " << brief(Use.Ptx) << "\n";
      for (const std::string &Line : Use.Sass)
        Out << "    SASS  " << brief(Line) << "\n";
    }
    if (S.Fragile != Fragility::None && R.Rule.AsksAboutFusion)
      Out << "      = fragile: " << describe(S.Fragile)
          << "; `fpin fix --rule as-written --at "
          << Position{S.Where.File, S.Where.Line}.str()
          << "` forbids the fusion\n";
    if (!S.Why)
      return;
    Out << "      = left implicit: " << S.Why.Message << "\n";
    if (S.Refused && S.Refused->Parting && S.Refused->Moved.empty())
      printMismatch(*S.Refused->Parting, /*Indent=*/8, Out);
    Out << "      = " << R.Rule.Words.AdviceLabel << ": " << S.Why.advice()
        << "\n";
  }

  /// A hook that has nothing to say is silent.
  void printForHook() {
    printProblems();
    Names Inert;
    for (const BuildInfo &B : R.Builds)
      if (!B.WhyNoFusion.empty())
        Inert.insert(B.WhyNoFusion);
    if (!Inert.empty())
      Out << "fpin: warning: builds with " << listed(Inert)
          << " do not fuse, and so show no sites\n";
    if (R.Written)
      Out << "Rewrote " << counted(R.Changes.size(), "file")
          << ", with every bit kept.\n";
    printCreated(R, Out);
    if (size_t Count = count_if(R.Sites, [](const SiteReport &S) {
          return !S.IsAdvisory && S.Replacement.empty();
        }))
      Out << "Found " << counted(Count, "site")
          << ". For each, write the rounding that you mean; or keep today's "
             "with `fpin fix"
          << (any_of(R.Builds, std::mem_fn(&BuildInfo::IsInferred)) ? " --infer"
                                                                    : "")
          << "`; or accept it with a comment `fpin: ignore[" << R.Sites[0].Rule
          << "]`.\n";
  }

  void printPassedOver() {
    if (R.Skipped.Ignored)
      Out << "Passed over " << counted(R.Skipped.Ignored, "site")
          << " with an ignore comment.\n";
    if (R.Skipped.Baselined)
      Out << "Passed over " << counted(R.Skipped.Baselined, "site") << " in "
          << displayPath(R.BaselinePath) << ".\n";
    if (R.BaselineSize)
      Out << "Wrote " << displayPath(R.BaselinePath) << ", with "
          << counted(*R.BaselineSize, "finding")
          << " that later checks pass over.\n";
  }

  void printBuild(const BuildInfo &B, ArrayRef<const KernelReport *> Own) {
    // The specialisations of a file's kernels share a heading.
    const LanguageFacts &Facts = factsOf(B.Kind);
    std::string Heading = formatv(
        "{0} [{1}, {2} {3}]", displayPath(B.File), B.Architecture,
        isPtx(B.File) ? "ptxas" : Facts.Compiler.str(), B.CompilerVersion);
    if (B.IsCompanion)
      Heading += ", checked because " + Facts.WhyCompanion.str();
    bool IsNew =
        !B.isSpecialisation() || LastHeading != Heading + B.WhyNoFusion;
    LastHeading = Heading + B.WhyNoFusion;
    if (IsNew) {
      printQuiet();
      Out << "\n" << Heading << (Own.empty() ? ": no kernels\n" : ":\n");
    }
    if (IsNew && B.WhyInert != B.WhyNoFusion && !B.WhyInert.empty())
      Out << "  warning: " << B.WhyInert << ", so it shows no sites\n";
    else if (IsNew && !B.WhyInert.empty())
      Out << "  warning: this build does not fuse (" << B.WhyNoFusion
          << "), so it shows no sites"
          << (B.IsDebug
                  ? "; check a build without -G\n"
                  : "; --reference fused pins what it gave with fusion on\n");

    for (const KernelReport &K : make_pointee_range(Own)) {
      if (isQuiet(K))
        Quiet.push_back(&B);
      else if (!B.isSpecialisation() || R.ShowsDetails)
        printKernel(K, {});
      else if (ArrayRef All = Siblings[keyOf(K)]; &K == worstOf(All))
        printKernel(K, All);
      if (isUntouched(K) && K.OtherBuild)
        Harmless.insert(K.HarmlessCalls.begin(), K.HarmlessCalls.end());
    }
  }

  static bool isUntouched(const KernelReport &K) {
    return !K.Sites && (!K.Kept || K.Kept->holds()) &&
           (!K.OtherBuild || K.OtherBuild->holds());
  }
  /// It is only counted.
  bool isQuiet(const KernelReport &K) const {
    return R.Command == CommandKind::Verify ? R.IsSweep && K.isIdentical()
                                            : isUntouched(K);
  }

  using KernelKey = std::array<std::string, 3>;
  KernelKey keyOf(const KernelReport &K) const {
    const BuildInfo &B = R.Builds[K.Build];
    return {B.File, B.Kernel, B.Architecture};
  }
  static const KernelReport *worstOf(ArrayRef<const KernelReport *> All) {
    auto Rank = [](const KernelReport *K) {
      auto KindOf = [](const std::optional<Comparison> &C) {
        return C ? C->Kind : Verdict::Identical;
      };
      return std::tuple(std::max(KindOf(K->Kept), KindOf(K->OtherBuild)),
                        K->SitesLeft, K->isSlower(), !K->costWarning().empty(),
                        K->Sites);
    };
    return *max_element(All, [&](const KernelReport *A, const KernelReport *B) {
      return Rank(A) < Rank(B);
    });
  }

  void printQuiet() {
    if (!Quiet.empty() && (R.IsSweep || Quiet[0]->WhyInert.empty()))
      Out << "  " << counted(Quiet.size(), factsOf(Quiet[0]->Kind).BuiltThing)
          << (R.IsSweep               ? " identical\n"
              : Quiet[0]->IsCompanion ? " kept\n"
                                      : " with nothing to pin\n");
    for (const std::string &Callee : std::exchange(Harmless, {}))
      Out << "    a sum inside " << Callee
          << " fuses, and is proved to round the same either way\n";
    Quiet.clear();
  }

  StringRef statusOf(const KernelReport &K) const {
    if (R.Command == CommandKind::Verify)
      return nameOf(K.Kept ? K.Kept->Kind : Verdict::Unproven);
    if (R.Command == CommandKind::Check && R.Rule.OthersName.empty())
      return "found";
    if (R.Command == CommandKind::Check)
      return K.isSafe() ? "safe" : "at risk";
    if (K.Kept && !K.Kept->holds())
      return !R.applies(K)        ? "will move"
             : R.Rule.ChangesBits ? "changed"
                                  : "unproven";
    if (R.Builds[K.Build].TakesFlag)
      return K.isSafe() ? "ready" : "changing";
    if (K.isPinned())
      return R.Rule.Words.Finished;
    return R.Rule.ChangesBits ? "partly" : "kept";
  }

  /// Such as ", the worst of 5 kept and 20 pinned".
  std::string standingAmong(ArrayRef<const KernelReport *> All) const {
    std::map<StringRef, size_t> Counts;
    for (const KernelReport *Each : All)
      ++Counts[statusOf(*Each)];
    if (Counts.size() == 1)
      return All.size() == 1
                 ? ""
                 : ", and " + utostr(All.size() - 1) + " more alike";
    SmallVector<std::string> Words;
    for (auto [Status, Count] : Counts)
      Words.push_back(utostr(Count) + " " + Status.str());
    return Counts.empty() ? "" : ", the worst of " + join(Words, " and ");
  }

  /// \p Among are the specialisations that its line stands for.
  void printKernel(const KernelReport &K,
                   ArrayRef<const KernelReport *> Among) {
    std::vector<std::string> Facts;
    if (R.Command == CommandKind::Verify) {
      Out << "  " << left_justify(statusOf(K), 11);
    } else {
      Out << "  " << left_justify(statusOf(K), 10);
      Facts.push_back(counted(K.Sites, "site"));
      if (K.After && K.SitesLeft)
        Facts.back() += ", " + std::to_string(K.SitesLeft) + " left";
      if (K.Kept)
        Facts.push_back(R.Rule.KeptName + ": " + nameOf(K.Kept->Kind).str());
    }
    bool HasOther = K.OtherBuild && !R.Rule.OthersName.empty();
    if (HasOther)
      Facts.push_back(R.Rule.OthersName + ": " +
                      nameOf(K.OtherBuild->Kind).str());
    if (K.HasFloatAtomics && R.Command != CommandKind::Check)
      Facts.emplace_back("nondeterministic: floating-point atomics");
    const BuildInfo &B = R.Builds[K.Build];
    Out << brief(K.Name)
        << (K.NewName.empty() ? "" : ", then " + brief(K.NewName))
        << (B.isSpecialisation() ? " <" + B.SignatureOrigin + ": " +
                                       B.Signature + ">" + standingAmong(Among)
                                 : "")
        << (Facts.empty() ? "" : " (" + join(Facts, "; ") + ")") << "\n";
    bool QuotesSource = R.Command == CommandKind::Verify;
    if (K.Kept)
      printDetails(*K.Kept, "", QuotesSource, Out);
    // The sites that are left already say why.
    if (HasOther && (!K.SitesLeft || K.OtherBuild->Kind == Verdict::Differs ||
                     K.OtherBuild->holds()))
      printDetails(*K.OtherBuild, "with " + R.Rule.OthersName + ": ",
                   QuotesSource, Out);
    if (std::string Warning = K.costWarning(); !Warning.empty())
      Out << "    warning: it now takes " << Warning << "\n";
  }

  void printProblems() {
    printList(R.Trouble.NotCovered, "not covered", Out);
    printList(R.Trouble.Warnings, "warning", Out);
  }

  void printRecording() {
    if (!R.RecordingPath.empty())
      Out << "Recorded the specialisations in " << displayPath(R.RecordingPath)
          << "; later runs read them there.\n";
  }

  void printInferred() {
    if (size_t Count =
            count_if(R.Builds, [](const BuildInfo &B) { return B.IsInferred; }))
      Out << "Inferred " << counted(Count, "signature")
          << ", which your program may not use; --run records the real ones.\n";
  }

  void printUnlaunched() {
    constexpr size_t MaxShown = 40;
    Names Never;
    for (const KernelReport &K : R.Kernels)
      if (K.Launched == false)
        Never.insert(K.Name);
    // One specialisation of a Triton kernel is enough.
    for (const KernelReport &K : R.Kernels)
      if (K.Launched == true)
        Never.remove(K.Name);
    if (!Never.empty())
      Out << "The command never launched " << listed(Never, MaxShown) << ".\n";
  }

  void printGpu() {
    if (!R.Gpu.Name.empty())
      Out << "GPU: ran on " << R.Gpu.Name << ".\n";
    else
      Out << "GPU: nothing was run (" << R.Gpu.WhyNone << ")"
          << (R.Gpu.BundlePath.empty()
                  ? "; --bundle FILE writes a run for another machine.\n"
                  : ".\n");
    if (!R.Gpu.BundlePath.empty())
      Out << "Wrote " << R.Gpu.BundlePath << "; `fpin-runner "
          << R.Gpu.BundlePath << "` runs it on a GPU.\n";
  }

  const Report &R;
  raw_ostream &Out;
  std::string LastHeading;
  /// The specialisations of each Triton kernel that have something to say.
  std::map<KernelKey, std::vector<const KernelReport *>> Siblings;
  /// The build of each kernel under this heading that got no line.
  std::vector<const BuildInfo *> Quiet;
  /// The library calls of those kernels in which a sum fuses.
  std::set<std::string> Harmless;
};

} // namespace

void printText(const Report &R, raw_ostream &Out) { Printer(R, Out).print(); }

void printErrors(const Report &R, raw_ostream &Out) {
  printList(R.Trouble.Errors, "error", Out);
}

} // namespace fpin

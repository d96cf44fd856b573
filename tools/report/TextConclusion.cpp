#include "tools/report/TextConclusion.h"
#include "tools/report/BuildLines.h"
#include "tools/report/TextDetails.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {

std::string exceptionsTo(const Report &R) {
  Names Places;
  for (const FileProblem &Each : R.Trouble.NotCovered)
    Places.insert(Each.File.empty() ? "what is listed above"
                                    : displayPath(Each.File));
  for (const BuildInfo &B : R.Builds)
    if (!B.WhyInert.empty() && !B.IsCompanion)
      Places.insert("a build of " + displayPath(B.File));
  return Places.empty() ? ""
                        : ". Not covered, or only in part: " + listed(Places);
}

void printCreated(const Report &R, raw_ostream &Out) {
  for (const FileChange &Change : R.Changes)
    if (R.Written && !Change.Before)
      Out << "Created " << displayPath(Change.Path)
          << ", which the rewritten sources need; commit it with them.\n";
}

namespace {

class Conclusion {
public:
  Conclusion(const Report &R, raw_ostream &Out)
      : R(R), Out(Out), Pinned(count_if(R.Sites, [](const SiteReport &S) {
          return !S.Replacement.empty();
        })) {}

  void print() {
    printBlockers();
    const Wording &Words = R.Rule.Words;
    if (R.Command == CommandKind::Check)
      Out << "Found " << counted(R.Sites.size(), "site")
          << (R.Sites.empty() ? "" : "; " + Words.WhatFixDoes) << ".\n";
    else
      Out << (R.Written || !Pinned ? Words.Past : "The patch " + Words.Present)
          << " " << Pinned << " of " << counted(R.Sites.size(), "site") << "; "
          << (R.Written ? "wrote " + counted(R.Changes.size(), "file")
              : R.Recovered.empty() ? "nothing was written"
                                    : "nothing more was written")
          << ".\n";

    printCreated(R, Out);
    if (R.Rule.AsksAboutFusion)
      printSafety();
    else if (R.Command != CommandKind::Check || !R.Rule.OthersName.empty())
      printAgreement();
    printFlagChange();
  }

private:
  /// What a yes speaks for, and what it does not.
  std::string extent() const {
    return ", for " + counted(R.kernelsCovered(), "kernel") +
           " in the builds above" + exceptionsTo(R);
  }

  Names blockedKernels() const {
    Names Kernels;
    for (const KernelReport *K : R.blockers())
      Kernels.insert(K->SourceName);
    return Kernels;
  }

  void printBlockers() {
    constexpr size_t MaxShown = 10;
    ArrayRef<Blocker> Shown =
        ArrayRef(R.Blockers)
            .take_front(R.ShowsDetails ? R.Blockers.size() : MaxShown);
    if (!Shown.empty())
      Out << "Blockers, by the kernels that mending each would free:\n";
    for (const Blocker &Each : Shown) {
      Names Places, Kernels;
      for (const Position &Where : Each.Places)
        Places.insert(Where.str());
      for (unsigned Row : Each.Kernels)
        Kernels.insert(R.Kernels[Row].SourceName);
      Out << "  frees " << Each.Frees << " of the "
          << counted(Each.Kernels.size(), "kernel") << " that it blocks ("
          << listed(Kernels, 3) << "): " << brief(Each.Why.Message, 300)
          << "\n";
      if (!Places.empty())
        Out << "    at " << listed(Places, 4) << "\n";
      if (R.Rule.Aim != Switching::Settle)
        Out << "    what to do: " << Each.Why.advice() << "\n";
    }
    if (Shown.size() < R.Blockers.size())
      Out << "  and " << R.Blockers.size() - Shown.size()
          << " more, which --details lists\n";
  }

  void printAgreement() {
    if (R.Rule.ChangesBits && R.Command != CommandKind::Check)
      Out << "These edits change bits.\n";
    std::optional<bool> Agrees = R.agrees();
    Names Kernels = blockedKernels();
    Out << "Must agree: " << R.Rule.Agreement << ". Do they? "
        << (!Agrees   ? "Unknown"
            : *Agrees ? "Yes" + extent()
                      : "No")
        << (Kernels.empty() ? "" : ". Blocked by " + listed(Kernels)) << ".\n";
  }

  void printSafety() {
    Names Switches;
    std::string Upgrade;
    for (const BuildInfo &B : R.Builds) {
      Switches.insert(factsOf(B.Kind).FusionOffSwitch.str());
      if (!B.NewRelease.empty())
        Upgrade = " and to upgrade to Triton " + B.NewRelease;
    }
    std::optional<bool> Safe = R.agrees();
    if (Safe == false && R.Rule.Aim == Switching::Settle)
      return printChanging(listed(Switches));
    Out << "Safe to turn fusion off (" << listed(Switches) << ")" << Upgrade
        << "? ";
    if (!Safe) {
      Out << "Unknown: "
          << (R.Trouble.Errors.empty()
                  ? "no build fuses, so there is nothing to compare with.\n"
                  : "not every file could be checked.\n");
    } else if (*Safe) {
      Out << (Pinned && !R.Written ? "Yes, with the patch" : "Yes") << extent()
          << ".\n";
    } else {
      Out << "No. Blocked by " << listed(blockedKernels()) << ".\n";
      if (Upgrade.empty())
        printWhatKeepsFusion();
    }
  }

  void printWhatKeepsFusion() {
    std::map<Language, Names> Files;
    Names OptedIn, Gates;
    for (const KernelReport *K : R.blockers()) {
      const BuildInfo &B = R.Builds[K->Build];
      // Only `fix` can tell whether a site has to stay.
      if (R.Command == CommandKind::Check && K->Sites && !B.OptsIn)
        continue;
      B.OptsIn ? OptedIn.insert(K->SourceName)
               : Files[B.Kind].insert(displayPath(B.File));
      if (!B.Gate.empty())
        Gates.insert(B.Gate);
    }
    for (const auto &[Kind, Own] : reverse(Files))
      Out << formatv(/*Validate=*/false, factsOf(Kind).KeepFusion.str().c_str(),
                     listed(Own))
          << "\n";
    if (!OptedIn.empty())
      Out << "The launches of " << listed(OptedIn)
          << " already pass enable_fp_fusion=True.\n";
    if (!Gates.empty())
      Out << "This Triton obeys that option only with " << listed(Gates)
          << " in the environment.\n";
    if (!Files.empty() && !R.Narrowed)
      Out << "Or let those kernels change once, with `fpin fix --settle`.\n";
  }

  void printChanging(StringRef Switches) {
    std::vector<const KernelReport *> Changing = R.blockers();
    Out << "With fusion off (" << Switches << "), the bits of "
        << Changing.size() << " of " << counted(R.kernelsCovered(), "kernel")
        << " change once, or may" << exceptionsTo(R) << ":\n";
    std::set<std::array<std::string, 3>> Listed;
    for (const KernelReport *K : Changing) {
      const BuildInfo &B = R.Builds[K->Build];
      if (!Listed.insert({B.File, K->Symbol, B.Architecture}).second &&
          !R.ShowsDetails)
        continue;
      Out << "  " << brief(K->Name) << " in " << displayPath(B.File) << " ["
          << B.Architecture << "]";
      if (K->OtherBuild && K->OtherBuild->Gpu && K->OtherBuild->Gpu->Outputs)
        Out << ": " << describeDifference(*K->OtherBuild->Gpu);
      Out << "\n";
    }
  }

  void printFlagChange() {
    if (none_of(R.Builds, std::mem_fn(&BuildInfo::TakesFlag)))
      return;
    Out << "The patch was verified with fusion off, so change the flag in the "
           "same commit.\n";
    Names Modules;
    for (const BuildInfo &B : R.Builds)
      if (B.TakesFlag && B.isSpecialisation())
        Modules.insert(displayPath(B.File));
    if (!Modules.empty())
      Out << "Launch the kernels of " << listed(Modules, Modules.size())
          << " with " << factsOf(Language::Triton).FusionOffSwitch << ".\n";
    for (const BuildLines &Each : buildLinesFor(R)) {
      Out << "\nIn this folder's " << Each.Place << ":\n";
      for (StringRef Line : split(StringRef(Each.Text).rtrim(), '\n'))
        Out << "    " << Line << "\n";
    }
  }

  const Report &R;
  raw_ostream &Out;
  size_t Pinned;
};

} // namespace

void printConclusion(const Report &R, raw_ostream &Out) {
  Conclusion(R, Out).print();
}

} // namespace fpin

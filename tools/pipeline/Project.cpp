#include "tools/pipeline/Project.h"

using namespace llvm;

namespace fpin {

void observeBuilds(Loaded New, const Rule &Active, Fusion Reference,
                   const Workspace &Tree, RunContext &Run, Project &Into) {
  Into.Scope.merge(New.Scope);
  Into.Unbuilt.merge(New.Unbuilt);
  Into.Bystanders.merge(New.Bystanders);
  Into.WidelyRead.merge(New.WidelyRead);
  Into.ReadOnHost.merge(New.ReadOnHost);
  std::set<std::string> Read = std::move(New.AlsoRead);
  for (const std::unique_ptr<Unit> &U : New.Units)
    for (const Dependency &File : U->build().dependencies())
      Read.insert(File.Real);
  for (const std::string &File : Read)
    if (!Into.Texts.contains(File))
      if (std::optional<std::string> Text = expectedToOptional(Tree.read(File)))
        Into.Texts[File] = std::move(*Text);

  auto Observe = [&](Unit &U) -> Error {
    FPIN_CHECK(Run.Pool.withGuesses([&] { return U.compile(Reference); },
                                    Active.Info.HasCandidates && !U.DefersProbe
                                        ? U.guessProbe(Reference, Into.Texts)
                                        : Guesses()));
    FPIN_CHECK(U.findSites(Active, Into.Texts, Run.Pool));
    U.logGaps(Run.Log);
    U.Reference->release();
    return Error::success();
  };
  auto SizeOf = [&](size_t Index) {
    auto It = Into.Texts.find(New.Units[Index]->build().source());
    return It == Into.Texts.end() ? 0 : It->second.size();
  };
  Run.Pool.forEach(
      New.Units.size(),
      [&](size_t Index) {
        std::unique_ptr<Unit> &U = New.Units[Index];
        Run.Pool.say("observing " + displayPath(U->build().source()) + " [" +
                     U->build().architecture() + "]");
        if (Error Failure = Observe(*U)) {
          logFailure(U->build().source(), U->IfItFails, std::move(Failure),
                     Run);
          U.reset();
        }
      },
      SizeOf);
  erase(New.Units, nullptr);
  std::ranges::move(New.Units, std::back_inserter(Into.Units));
}

} // namespace fpin

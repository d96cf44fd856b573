#include "tools/pipeline/Confirmation.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

Error Confirmation::placeControls(const KernelCheck &Check,
                                  GpuRequest &Into) const {
  Compiled &Reference = *Source.Reference;
  if (!Check.Changed) {
    Into.Watched = &Reference;
    Into.Watches = Check.Sites;
    if (Check.LacksProof)
      append_range(Into.Watches,
                   watchEveryBlock(Reference.ptx(), *Check.Kernel));
    return Error::success();
  }
  const ptx::Module &New = Check.Changed->ptx();
  Into.Watched = Check.Changed;
  Into.Watches = watchEveryBlock(New, *counterpartOf(*Check.Kernel, New));
  if (Check.LacksProof) {
    FPIN_TRY(Changes, watchChanges(Reference, *Check.Kernel, *Check.Changed));
    append_range(Into.Watches, Changes);
  }
  return Error::success();
}

Error Confirmation::add(const KernelCheck &Check) {
  GpuRequest Request{.Reference = Source.Reference.get(),
                     .Kernel = Check.Kernel,
                     .IsTimed = IsFinal};
  FPIN_CHECK(Source.describeLaunch(Request));
  Launches.supply(Request);
  // The new version may lean on the block that the host always gives.
  if (Check.Changed && Check.LacksProof && Request.Launches.empty())
    FPIN_CHECK(Source.soleBlockOf(*Check.Kernel).moveInto(Request.Block));
  FPIN_CHECK(placeControls(Check, Request));
  std::vector<Comparison *> Verdicts;
  for (const Contender &Each : Check.Contenders) {
    Request.Candidates.emplace_back(Each.Name, Each.Built);
    Verdicts.push_back(Each.Verdict);
  }
  FPIN_CHECK(addJob(Request, Jobs));
  Waiting.push_back(std::move(Verdicts));
  return Error::success();
}

Error Confirmation::run() {
  FPIN_TRY(Runs, Device.run(Jobs, digest({Launches.Opts.RunCommand,
                                          Launches.Opts.LaunchesPath})));
  if (IsFinal)
    Device.keep(std::move(Jobs));
  for (auto [Verdicts, Results] : zip(Waiting, Runs))
    for (auto [Into, Result] : zip(Verdicts, Results))
      takeIn(Result, *Into);
  return Error::success();
}

} // namespace fpin

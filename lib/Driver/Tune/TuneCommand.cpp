// Searches in rounds. A round builds the whole model once, with one trial for
// each op or kernel, and races it against the best build so far. The trials
// that look faster are built again without the others, and must then win beyond
// noise. If a build is wrong, its trials are halved until the one at fault is
// alone.

#include "../Compilation.h"
#include "../Diagnostics.h"
#include "../Median.h"
#include "../Outputs.h"
#include "../Table.h"
#include "Measure.h"
#include "Progress.h"
#include "Trial.h"
#include "ingot/Driver/Commands.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace ingot {
namespace tune {
namespace {

class Tuner {
public:
  Tuner(const Options &options, std::string output)
      : options(options), output(std::move(output)), builder(options),
        progress(options.budget) {}

  /// Builds the default, and what the file at `from` makes of the model.
  LogicalResult start(StringRef from);
  LogicalResult search();
  LogicalResult summarize();

private:
  using Trials = std::vector<Trial>;

  LogicalResult runDefault();
  Expected<std::vector<Array>> run(const Build &build);
  Error checkNumbers(const Build &build);

  ScheduleFile fileWith(ArrayRef<Trial> trials) const;
  /// Fails unless the build gives the default's numbers.
  Expected<Build> buildWith(ArrayRef<Trial> trials);

  // These leave their work unfinished if the search must stop.
  /// The trials of `build` whose duels with the best pass `test`.
  Expected<Trials> select(const Build &build, ArrayRef<Trial> trials,
                          bool (Duel::*test)() const, bool asWhole);
  Trials screen(ArrayRef<Trial> trials);
  void playRound(ArrayRef<Trial> trials);

  LogicalResult save();
  bool mustStop() { return stopped |= progress.mustStop(raceSeconds); }
  const Build &best() const { return tuned ? *tuned : *byDefault; }

  const Options &options;
  std::string output;
  Builder builder;
  Progress progress;

  std::vector<Array> inputs, expected;
  int threads = 0;
  /// Empty on a CPU.
  std::string gpuName;
  std::optional<Build> byDefault, tuned;
  /// What `best` was built from.
  ScheduleFile file;

  bool stopped = false;
  /// How long the last race took. The summary needs one more.
  double raceSeconds = 0;
  size_t measured = 0, dropped = 0, kept = 0, remaining = 0;
};

} // namespace

Expected<std::vector<Array>> Tuner::run(const Build &build) {
  Expected<Instance> instance = build.runnable.model.create(options.threads);
  if (!instance)
    return instance.takeError();
  threads = static_cast<int>(instance->info().threads);
  gpuName = instance->gpuName();
  return instance->run(inputs);
}

Error Tuner::checkNumbers(const Build &build) {
  // A crash here would come back each time that the search went on. A GPU
  // reports its faults, and its driver does not survive a fork.
  if (gpuName.empty() && crashes([&] { consumeError(run(build).takeError()); }))
    return createStringError("it crashes");
  Expected<std::vector<Array>> outputs = run(build);
  if (!outputs)
    return outputs.takeError();
  for (auto [got, want, spec] :
       zip_equal(*outputs, expected, build.runnable.model.outputs()))
    if (std::optional<std::string> mismatch =
            findMismatch(got, want, options.stages.precision))
      return createStringError("output '" + spec.name + "' " + *mismatch);
  return Error::success();
}

LogicalResult Tuner::runDefault() {
  const LoadedModel &model = byDefault->runnable.model;
  if (Error error = (options.inputs.empty() ? model.sampleInputs()
                                            : model.readInputs(options.inputs))
                        .moveInto(inputs))
    return refuse(std::move(error));
  if (Error error = run(*byDefault).moveInto(expected))
    return refuse(options.model + ": " + toString(std::move(error)));
  if (std::vector<SymbolValue> symbols = model.symbols(inputs);
      !symbols.empty())
    progress.say("tuning at " + describeValues(symbols));
  if (none_of(expected, isInformative))
    progress.say("warning: the outputs are all zero or not finite, which hides "
                 "wrong candidates; give other inputs with --input");
  return success();
}

LogicalResult Tuner::start(StringRef from) {
  progress.erase();
  if (from.empty())
    file.comments = {
        "# Written by 'ingot tune'. Compile with --schedules FILE.",
        "# A kernel without lines keeps its default schedule."};
  else if (Error error = ScheduleFile::read(from).moveInto(file))
    return refuse(std::move(error));
  if (failed(builder.survey()) || !(byDefault = builder.build("")) ||
      failed(runDefault()))
    return failure();
  if (!from.empty()) {
    progress.erase();
    if (!(tuned = builder.build(from)))
      return failure();
    if (Error error = checkNumbers(*tuned))
      return refuse(from + ": it changes the model's numbers: " +
                    toString(std::move(error)) + "; tune into a new file");
  }
  return save();
}

LogicalResult Tuner::save() {
  pinKernels(builder, best(), file);
  Error error = writeText(output, [&](raw_ostream &os) { file.print(os); });
  if (error)
    progress.erase();
  return refuseIf(std::move(error));
}

ScheduleFile Tuner::fileWith(ArrayRef<Trial> trials) const {
  ScheduleFile changed = file;
  for (const Trial &trial : trials)
    trial.applyTo(changed, builder.target());
  return changed;
}

Expected<Build> Tuner::buildWith(ArrayRef<Trial> trials) {
  Expected<Build> build = builder.build(fileWith(trials));
  if (build)
    if (Error error = checkNumbers(*build))
      return error;
  return build;
}

Expected<Tuner::Trials> Tuner::select(const Build &build,
                                      ArrayRef<Trial> trials,
                                      bool (Duel::*test)() const,
                                      bool asWhole) {
  double started = progress.elapsed();
  std::optional<Race> times;
  if (Error error = race(best().runnable.model, build.runnable.model, inputs,
                         threads, [&] { return mustStop(); })
                        .moveInto(times))
    return error;
  if (!times)
    return Trials();
  raceSeconds = progress.elapsed() - started;
  // A kernel can gain at the cost of its neighbours.
  if (asWhole && times->whole().reversed().isWon())
    return Trials();
  Trials passed;
  for (const Trial &trial : trials) {
    auto [before, after] = trial.calls(best(), build);
    Duel duel = times->of(before, after);
    // What a file brought along must beat the default, like any candidate.
    bool passes =
        trial.restores(*byDefault) ? !duel.reversed().isWon() : (duel.*test)();
    if (passes && !after.empty())
      passed.push_back(trial);
  }
  return passed;
}

Tuner::Trials Tuner::screen(ArrayRef<Trial> trials) {
  if (mustStop())
    return {};
  std::string fault;
  if (Expected<Build> build = buildWith(trials); !build)
    fault = toString(build.takeError());
  else if (Expected<Trials> passed =
               select(*build, trials, &Duel::isPromising, /*asWhole=*/false))
    return std::move(*passed);
  else
    fault = toString(passed.takeError());

  if (trials.size() == 1) {
    ++dropped;
    progress.say("warning: dropped " + trials[0].describe() + ": " + fault);
    return {};
  }
  Trials passed = screen(trials.take_front(trials.size() / 2));
  append_range(passed, screen(trials.drop_front(trials.size() / 2)));
  return passed;
}

void Tuner::playRound(ArrayRef<Trial> trials) {
  Trials winners = screen(trials);
  std::optional<Build> build;
  // Each may be right alone, while their rounding errors together are too much.
  auto rebuild = [&] {
    build.reset();
    while (!winners.empty() && !mustStop() &&
           !(build = expectedToOptional(buildWith(winners))))
      winners.resize(winners.size() / 2);
  };
  rebuild();
  if (build) {
    size_t built = winners.size();
    winners = expectedToOptional(
                  select(*build, winners, &Duel::isWon, /*asWhole=*/true))
                  .value_or(Trials());
    if (winners.size() != built)
      rebuild();
  }
  if (stopped)
    return;

  for (const Trial &trial : trials)
    markTried(builder, best(), trial, file, threads);
  measured += trials.size();
  if (!build)
    return;
  file = fileWith(winners);
  tuned = std::move(build);
  kept += winners.size();
}

LogicalResult Tuner::search() {
  while (true) {
    Agenda agenda = planTrials(builder, best(), file, threads);
    remaining = agenda.remaining;
    progress.update(measured, remaining, kept);
    if (agenda.next.empty() || mustStop())
      return success();
    playRound(agenda.next);
    if (failed(save()))
      return failure();
  }
}

LogicalResult Tuner::summarize() {
  std::set<std::string> defaults;
  for (const auto &[key, text] : byDefault->kernels)
    defaults.insert(key.fingerprint + join(text.lines, "\n"));
  auto changed = count_if(best().kernels, [&](const Build::Kernel &kernel) {
    return !defaults.contains(kernel.key.fingerprint +
                              join(kernel.text.lines, "\n"));
  });
  std::optional<Race> times;
  Error error = changed == 0
                    ? Error::success()
                    : race(byDefault->runnable.model, best().runnable.model,
                           inputs, threads, Progress::isInterrupted)
                          .moveInto(times);
  progress.erase();
  if (error)
    return refuse(std::move(error));

  outs() << formatv(
      "tried {0} in {1:F0} s on {2}: {3} kept, {4} dropped as "
      "wrong\n",
      countOf(static_cast<int64_t>(measured), "candidate"), progress.elapsed(),
      gpuName.empty() ? countOf(threads, "thread") : gpuName, kept, dropped);
  outs() << formatv("{0}: {1} of {2} changed from the default\n", output,
                    changed, countOf(std::ssize(best().kernels), "kernel"));
  if (times) {
    Duel duel = times->whole();
    double before = median(duel.holder), after = median(duel.challenger);
    outs() << formatv("default {0:F3} ms, tuned {1:F3} ms, speed-up {2:F2}\n",
                      before * 1e3, after * 1e3, before / after);
  }
  if (remaining > 0)
    outs() << formatv("{0} with {1} left; run it again to go on\n",
                      Progress::isInterrupted() ? "interrupted" : "out of time",
                      countOf(static_cast<int64_t>(remaining), "candidate"));
  outs().flush();
  return success();
}

} // namespace tune

/// The file to go on from, if there is one.
static std::string startingFile(const Options &options, StringRef output) {
  uint64_t size = 0;
  if (fs::is_regular_file(output) && !fs::file_size(output, size) && size > 0)
    return output.str();
  return options.stages.schedules;
}

LogicalResult tuneCommand(const Options &options) {
  // Timings would be those of whichever level this machine runs.
  if (StringRef(options.target).contains(','))
    return refuse("tuning measures one target: name the best level alone");
  if (options.stages.optLevel == 0)
    return refuse("-O0 uses no schedules, so there is nothing to tune");
  std::string output =
      options.output.empty()
          ? (sys::path::stem(options.model) + ".schedules").str()
          : options.output;
  // The schedules that it starts from may be the ones that it writes.
  Options others = options;
  others.stages.schedules.clear();
  if (Error error = checkOutputPaths({output}, filesRead(others)))
    return refuse(std::move(error));
  {
    tune::Tuner tuner(options, output);
    if (failed(tuner.start(startingFile(options, output))) ||
        failed(tuner.search()) || failed(tuner.summarize()))
      return failure();
  }
  // So that a script that runs the tuner stops too.
  if (tune::Progress::isInterrupted())
    std::ignore = raise(SIGINT);
  return success();
}

} // namespace ingot

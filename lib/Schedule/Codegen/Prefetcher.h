// Generates the `prefetch` directive: during one iteration of a loop, fetches
// the memory that the next one will touch.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_PREFETCHER_H
#define INGOT_LIB_SCHEDULE_CODEGEN_PREFETCHER_H

#include "Evaluator.h"

namespace ingot {

class Prefetcher {
public:
  Prefetcher(Emitter &emitter, const Plan &plan, const Evaluator &evaluator,
             const std::vector<Buffer> &outputs)
      : emitter(emitter), plan(plan), evaluator(evaluator), outputs(outputs) {}

  /// These go around the body of every loop, of every stage.
  void enterLoop(const Index &value, const Index &extent);
  void leaveLoop();

  /// Starts what the schedule asks for at `site`, which was entered last.
  void start(const Site &site, const Reach &reach);

  /// Fetches the current iteration's even share of what `stage` is to fetch,
  /// unless a loop around it did. If rolled loops follow, it leaves to them any
  /// share of more than a few lines.
  void fetch(unsigned stage, bool isInnermost);

private:
  struct Stream {
    unsigned stage;
    const Buffer *buffer;
    int64_t lineElements;
    Interval addresses;
    /// How many of `enclosing` are its site and the loops outside that.
    size_t depth;
    /// The same for the loop that fetches it, once that has been entered.
    std::optional<size_t> fetchedAt;
  };

  void add(unsigned stage, const Node &tensor, const Buffer &buffer,
           const Point &touched);
  void addRuns(unsigned stage, const Node &tensor, const Buffer &buffer,
               Point touched);
  void addAll(unsigned stage, const Reach &reach, bool ofWeights);
  void emitShare(const Stream &stream, const Index &progress, int64_t share);

  Emitter &emitter;
  const Plan &plan;
  const Evaluator &evaluator;
  const std::vector<Buffer> &outputs;
  std::vector<Stream> streams;
  /// The value and the extent of each loop around the current place.
  std::vector<Interval> enclosing;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_PREFETCHER_H

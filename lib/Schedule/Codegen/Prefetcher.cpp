#include "Prefetcher.h"

#include "ingot/Schedule/Analysis.h"
#include "ingot/Support/Constant.h"

using llvm::divideCeilSigned;

namespace ingot {

void Prefetcher::enterLoop(const Index &value, const Index &extent) {
  enclosing.push_back({value, extent});
}

void Prefetcher::leaveLoop() {
  enclosing.pop_back();
  std::erase_if(streams, [&](const Stream &stream) {
    return stream.depth > enclosing.size();
  });
  for (Stream &stream : streams)
    if (stream.fetchedAt > enclosing.size())
      stream.fetchedAt.reset();
}

void Prefetcher::add(unsigned stage, const Node &tensor, const Buffer &buffer,
                     const Point &touched) {
  IndexSpace &space = emitter.space;
  std::optional<Interval> span = space.sweep(buffer.address(space, touched));
  if (!span)
    return;
  // Iterations that leave gaps between them are followed across those.
  Index step = span->extent;
  if (const Index &counter = enclosing.back().start;
      counter.terms.size() == 1 && step.isConstant())
    step = std::max(step.constant,
                    span->start.coefficientOf(counter.terms[0].atom));
  streams.push_back({stage,
                     &buffer,
                     plan.target->lineBytes / elementBytes(tensor.elementType),
                     {span->start + step, span->extent},
                     enclosing.size()});
}

/// Whether `touched` is only a part of its tensor, mostly without gaps, and
/// more than the likes of a bias.
static bool isDensePart(IndexSpace &space, const Node &tensor,
                        const Buffer &buffer, const Point &touched) {
  constexpr int64_t kMinBytes = 2048;
  std::optional<Interval> span = space.sweep(buffer.address(space, touched));
  if (!span)
    return false;
  int64_t elements = 1;
  for (auto [x, extent] : llvm::zip(touched, tensor.shape)) {
    std::optional<Interval> along = space.sweep(x);
    elements *= along ? space.typical(along->extent) : sizeOf(extent);
  }
  int64_t length = space.typical(span->extent);
  return length < sizeOf(tensor.shape) && length / 2 <= elements &&
         length >= kMinBytes / elementBytes(tensor.elementType);
}

/// Adds `touched` if it is dense, or else its few dense parts: an image's rows,
/// or its planes.
void Prefetcher::addRuns(unsigned stage, const Node &tensor,
                         const Buffer &buffer, Point touched) {
  constexpr int64_t kMaxRuns = 8;
  IndexSpace &space = emitter.space;
  if (isDensePart(space, tensor, buffer, touched))
    return add(stage, tensor, buffer, touched);
  auto outermost =
      llvm::find_if(touched, [&](const Index &x) { return space.isFree(x); });
  if (outermost == touched.end())
    return;
  std::optional<Interval> runs = space.sweep(*outermost);
  if (!runs || !runs->extent.isConstant() || runs->extent.constant > kMaxRuns)
    return;
  for (int64_t i = 0; i < runs->extent.constant; ++i) {
    *outermost = runs->start + i;
    if (isDensePart(space, tensor, buffer, touched))
      add(stage, tensor, buffer, touched);
  }
}

void Prefetcher::addAll(unsigned stage, const Reach &reach, bool ofWeights) {
  const Algorithm &algorithm = plan.algorithm;
  auto consider = [&](const Node &tensor, const Buffer &buffer,
                      const Point &touched) {
    if (tensor.isConstant == ofWeights)
      addRuns(stage, tensor, buffer, touched);
  };
  for (const auto &[id, touched] : reach.arguments)
    consider(algorithm.nodes[id], *evaluator.buffers[id], touched);
  if (auto out = reach.loops.find(algorithm.root()); out != reach.loops.end())
    for (auto [output, buffer] : llvm::zip(algorithm.outputs, outputs))
      consider(output.argument, buffer,
               emitter.space.apply(output.map, out->second));
}

void Prefetcher::start(const Site &site, const Reach &reach) {
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  for (const auto &[id, loops] : reach.loops)
    for (const StagePlan::Prefetch &request : plan.stages[id].prefetches) {
      if (!request.site.isAt(site))
        continue;
      if (request.subject != StagePlan::Prefetch::Operand) {
        addAll(id, reach, request.subject == StagePlan::Prefetch::Weights);
        continue;
      }
      const Node::Read &read = nodes[id].reads[request.read];
      add(id, nodes[read.node], *evaluator.buffers[read.node],
          emitter.space.apply(read.map, loops));
    }
}

void Prefetcher::fetch(unsigned stage, bool isInnermost) {
  constexpr int64_t kFewLines = 4;
  IndexSpace &space = emitter.space;
  for (Stream &stream : streams) {
    if (stream.stage != stage || stream.fetchedAt)
      continue;
    Index progress;
    int64_t steps = 1;
    for (const Interval &loop : llvm::drop_begin(enclosing, stream.depth)) {
      int64_t extent = std::max<int64_t>(space.typical(loop.extent), 1);
      progress = progress * extent + loop.start;
      steps *= extent;
    }
    int64_t share = divideCeilSigned(
        std::max<int64_t>(space.typical(stream.addresses.extent), 1), steps);
    if (!isInnermost && share > kFewLines * stream.lineElements)
      continue;
    emitShare(stream, progress, share);
    stream.fetchedAt = enclosing.size();
  }
}

/// Fetches `share` elements, at step `progress` of the stream.
void Prefetcher::emitShare(const Stream &stream, const Index &progress,
                           int64_t share) {
  // More would stall on the memory that they are meant to hide.
  constexpr int64_t kMaxLines = 16;
  constexpr int64_t kLinesInPage = 64;

  IndexSpace &space = emitter.space;
  int64_t line = stream.lineElements;
  int64_t total = std::max<int64_t>(space.typical(stream.addresses.extent), 1);
  int64_t lines = std::min(divideCeilSigned(share, line), kMaxLines);

  // The hardware runs ahead in each page that is being read, so some is faster
  // when several parts, of a page or more, are fetched side by side. A slow
  // stream is not worth the arithmetic of taking turns.
  int64_t parts =
      std::min(plan.target->prefetchStreams, total / (kLinesInPage * line));
  if (parts <= 1 || share * 2 < line) {
    for (int64_t i = 0; i < lines; ++i)
      stream.buffer->prefetch(emitter, stream.addresses.start +
                                           progress * share + i * line);
    return;
  }
  // A step fetches from `lines` parts, and `turns` steps reach all of them.
  auto turns = static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(std::max<int64_t>(parts / lines, 1)));
  int64_t part = divideCeilSigned(total, turns * lines);
  int64_t pace = std::min(divideCeilSigned(share, lines), line);
  Index first = stream.addresses.start +
                space.mod(progress, turns) * (lines * part) +
                space.floorDiv(progress, turns) * pace;
  for (int64_t i = 0; i < lines; ++i)
    stream.buffer->prefetch(emitter, first + i * part);
}

} // namespace ingot

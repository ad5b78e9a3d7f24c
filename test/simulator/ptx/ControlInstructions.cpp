// Branches, calls and barriers.

#include "Lanes.h"

using namespace simulator;

static bool decodeBra(Decoder &decoder) {
  decoder.take("uni");
  decoder.emitBranch(decoder.operand(0));
  return true;
}

static bool decodeBrx(Decoder &decoder) {
  decoder.takeOne({"idx"});
  decoder.take("uni");
  decoder.emitTable(decoder.source(0, kB32), decoder.operand(1));
  return true;
}

static bool decodeCall(Decoder &decoder) {
  decoder.take("uni");
  size_t next = 0;
  auto takeList = [&] {
    return next < decoder.operandCount() &&
                   decoder.operand(next).kind == Operand::List
               ? decoder.operand(next++).items
               : std::vector<Operand>();
  };
  std::vector<Operand> results = takeList();
  const Operand &callee = decoder.operand(next++);
  decoder.emitCall(callee, results, takeList());
  return true;
}

static bool decodeRet(Decoder &decoder) {
  decoder.take("uni");
  decoder.emitReturn();
  return true;
}

static bool decodeExit(Decoder &decoder) {
  decoder.emit(nullptr, {}, {}).flow = Flow::Exit;
  return true;
}

static bool decodeTrap(Decoder &decoder) {
  decoder.emit(
      [](Warp &warp, const Step &step, Mask active) {
        warp.fail(step, firstLane(active), Fault::Other, "trap");
      },
      {}, {});
  return true;
}

/// Memory is sequentially consistent here, so a fence has nothing to do.
static bool decodeFence(Decoder &decoder) {
  decoder.takeAny({"sc", "acq_rel"});
  decoder.takeOne({"cta", "gl", "gpu", "sys"});
  return true;
}

static void checkThreadCount(Warp &warp, const Step &step, Mask active) {
  unsigned lane = firstLane(active);
  if (warp.lanes<uint32_t>(step.slots[0])[lane] !=
      alignTo(warp.block.threads, kLanes))
    warp.fail(step, lane, Fault::Other,
              "a barrier for part of a block is not simulated");
}

static void castVotes(Warp &warp, const Step &step, Mask active) {
  Mask votes = warp.predicate(step.slots[0]);
  warp.block.openVotes.yes += std::popcount(active & votes);
  warp.block.openVotes.no += std::popcount(active & ~votes);
}

static void readVotes(Warp &warp, const Step &step, Mask active) {
  auto [yes, no] = warp.block.closedVotes;
  if (step.immediate == 0)
    forEachLane(active, [&](unsigned lane) {
      warp.lanes<uint32_t>(step.slots[0])[lane] = yes;
    });
  else
    warp.writePredicate(step.slots[0],
                        (step.immediate == 1 ? !no : yes) ? kAllLanes : 0,
                        active);
}

static bool decodeBarrier(Decoder &decoder) {
  if (decoder.opcode() == "bar" && decoder.take("warp")) {
    decoder.takeOne({"sync"});
    Handler run = [](Warp &warp, const Step &step, Mask active) {
      ++warp.barriers;
      warp.block.shared.synchronizeWarp(warp, step, active,
                                        warp.lanes<Mask>(step.slots[0]));
    };
    decoder.emit(run, {}, {decoder.source(0, kB32)}).flow = Flow::Converge;
    return true;
  }
  decoder.take("cta");
  bool isAligned = decoder.opcode() == "bar" || decoder.take("aligned");
  bool reduces = decoder.takeOne({"sync", "red"});
  size_t next = reduces;
  // Barriers of the whole block differ in nothing but their number.
  decoder.source(next++, kB32);
  if (decoder.operandCount() > next + reduces)
    decoder.emit(checkThreadCount, {}, {decoder.source(next++, kB32)});
  if (reduces)
    decoder.emit(castVotes, {}, {decoder.source(next, kPred)});
  Step &barrier = decoder.emit(nullptr, {}, {});
  barrier.flow = Flow::Barrier;
  barrier.immediate = isAligned;
  if (reduces) {
    int operation = decoder.takeOne({"popc", "and", "or"});
    decoder.takeOne({operation ? "pred" : "u32"});
    decoder.emit(readVotes, {decoder.result(0, operation ? kPred : kB32)}, {})
        .immediate = operation;
  }
  return true;
}

void simulator::addControlOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"bra", decodeBra},
                  {"brx", decodeBrx},
                  {"call", decodeCall},
                  {"ret", decodeRet},
                  {"exit", decodeExit},
                  {"trap", decodeTrap},
                  {"brkpt", decodeTrap},
                  {"membar", decodeFence},
                  {"fence", decodeFence},
                  {"bar", decodeBarrier},
                  {"barrier", decodeBarrier}});
}

// Runs a grid: block after block, and within a block each warp in turn up to
// the next barrier.

#include "Warp.h"

#include <algorithm>

using namespace simulator;

/// Fills what nothing has written: a NaN in every floating-point type.
constexpr char kPoison = char(0xff);
constexpr uint64_t kMaxInstructionsPerBlock = 1ull << 32;

static uint64_t product(const std::array<uint32_t, 3> &size) {
  return uint64_t(size[0]) * size[1] * size[2];
}

static void checkLaunch(const Program &program, const Launch &launch) {
  auto fail = [&](const std::string &message) {
    throw Fault(Fault::Other, "kernel '" + program.name + "': " + message);
  };
  auto describe = [](const std::array<uint32_t, 3> &size) {
    return format("(%u, %u, %u)", size[0], size[1], size[2]);
  };
  std::string block = "the block is " + describe(launch.block);
  if (!product(launch.block) || product(launch.block) > 1024)
    fail(block + ", but must have 1 to 1024 threads");
  if (program.requiredThreads && launch.block != *program.requiredThreads)
    fail(block + ", but .reqntid is " + describe(*program.requiredThreads));
  if (program.maxThreads &&
      product(launch.block) > product(*program.maxThreads))
    fail(block + ", but .maxntid is " + describe(*program.maxThreads));
  if (!std::ranges::equal(launch.parameters, program.parameterBytes, {},
                          [](auto &bytes) { return bytes.size(); }))
    fail("the parameters do not match their declarations");
}

Block::Block(const Program &program, const Launch &launch,
             const DeviceMemory &memory, const DeviceMemory &variables)
    : program(program), launch(launch), memory(memory), variables(variables),
      threads(product(launch.block)),
      dynamicSharedOffset(
          alignTo(program.staticSharedBytes, program.dynamicSharedAlignment)),
      parameters(program.parameterSpaceBytes),
      local(program.localBytes * threads),
      shared(launch.dynamicSharedBytes
                 ? dynamicSharedOffset + launch.dynamicSharedBytes
                 : program.staticSharedBytes,
             program.sharedGranule, alignTo(threads, kLanes) / kLanes) {
  for (size_t i = 0; i < launch.parameters.size(); ++i)
    std::ranges::copy(launch.parameters[i],
                      parameters.data() + program.parameterOffsets[i]);
}

static uint64_t valueOf(const Input &input, const Warp &warp, unsigned lane) {
  const Block &block = warp.block;
  switch (input.kind) {
  case Input::Literal:
    return input.value;
  case Input::Parameter: {
    uint64_t value = 0;
    memcpy(&value, &block.parameters[input.value], input.bytes);
    return value;
  }
  case Input::DynamicShared:
    return kSharedStart + block.dynamicSharedOffset + input.value;
  case Input::ThreadId:
    return block.threadId(warp.thread(lane))[input.value];
  case Input::BlockSize:
    return block.launch.block[input.value];
  case Input::BlockId:
    return block.id[input.value];
  case Input::GridSize:
    return block.launch.grid[input.value];
  case Input::LaneId:
    return lane;
  case Input::WarpId:
    return warp.index;
  case Input::LaneMask: {
    Mask self = 1u << lane, below = self - 1;
    return (input.value & 1 ? below : 0) | (input.value & 2 ? self : 0) |
           (input.value & 4 ? ~(below | self) : 0);
  }
  case Input::DynamicSharedSize:
    return block.launch.dynamicSharedBytes;
  }
  return 0;
}

static void fill(const Input &input, const Warp &warp) {
  auto fillAs = [&]<typename T>(T) {
    T *values = warp.lanes<T>(input.slot);
    if (input.kind != Input::ThreadId && input.kind != Input::LaneId &&
        input.kind != Input::LaneMask)
      std::fill_n(values, kLanes, T(valueOf(input, warp, 0)));
    else
      for (unsigned lane = 0; lane < kLanes; ++lane)
        values[lane] = T(valueOf(input, warp, lane));
  };
  switch (input.bytes) {
  case 0:
    warp.predicate(input.slot) = input.value;
    return;
  case 1:
    return fillAs(uint8_t());
  case 2:
    return fillAs(uint16_t());
  case 4:
    return fillAs(uint32_t());
  default:
    return fillAs(uint64_t());
  }
}

static void runBlock(Block &block, std::vector<Warp> &warps) {
  std::ranges::fill(block.local, kPoison);
  block.shared.reset();
  block.deadline = block.counts.instructions + kMaxInstructionsPerBlock;
  for (Warp &warp : warps) {
    unsigned lanes = std::min(kLanes, block.threads - warp.thread(0));
    warp.live = kAllLanes >> (kLanes - lanes);
    warp.paths.push_back({block.program.steps.data(), warp.live, false});
  }
  for (;;) {
    const Step *barrier = nullptr;
    for (Warp &warp : warps) {
      const Step *reached = warp.run();
      if (!reached)
        continue;
      if (barrier && reached != barrier &&
          (barrier->immediate || reached->immediate))
        warp.fail(*reached, firstLane(warp.live), Fault::Other,
                  format("other warps do not reach this barrier, but wait at "
                         "line %u",
                         barrier->line));
      barrier = reached;
    }
    if (!barrier)
      return;
    ++block.counts.barriers;
    block.shared.synchronizeBlock();
    block.closedVotes = block.openVotes;
    block.openVotes = {};
  }
}

Counts Program::run(const Launch &launch, const DeviceMemory &memory,
                    const DeviceMemory &variables) const {
  checkLaunch(*this, launch);
  Block block(*this, launch, memory, variables);
  unsigned warpCount = alignTo(block.threads, kLanes) / kLanes;
  std::vector<char> storage(registerBytes * warpCount + 64, kPoison);
  char *registers = storage.data() + -uintptr_t(storage.data()) % 64;
  std::vector<Warp> warps;
  for (unsigned index = 0; index < warpCount; ++index) {
    warps.push_back({block, index, registers + index * registerBytes, 0, {}});
    for (const Input &input : inputs)
      fill(input, warps.back());
  }

  std::vector<Input> blockIds = inputs;
  std::erase_if(blockIds, [](auto &in) { return in.kind != Input::BlockId; });
  auto &[x, y, z] = block.id;
  for (z = 0; z < launch.grid[2]; ++z)
    for (y = 0; y < launch.grid[1]; ++y)
      for (x = 0; x < launch.grid[0]; ++x) {
        for (const Warp &warp : warps)
          for (const Input &input : blockIds)
            fill(input, warp);
        runBlock(block, warps);
      }
  return block.counts;
}

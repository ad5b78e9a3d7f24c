// Writes a schedule from code, as a back end or a plugin does.
//
//   ScheduleBuilder schedule;
//   schedule.stage("out").split("d0", "o", "i", 8).vectorize("i");

#ifndef INGOT_SCHEDULE_SCHEDULEBUILDER_H
#define INGOT_SCHEDULE_SCHEDULEBUILDER_H

#include "ingot/Schedule/Schedule.h"

namespace ingot {

class ScheduleBuilder {
public:
  using Name = const std::string &;
  using Names = std::vector<std::string>;

  /// The directives that follow apply to this stage.
  ScheduleBuilder &stage(Name name) {
    current = name;
    return *this;
  }

  ScheduleBuilder &split(Name loop, Name outer, Name inner, int64_t size) {
    return add("split", {loop, outer, inner, std::to_string(size)});
  }
  ScheduleBuilder &fuse(Name outer, Name inner, Name fused) {
    return add("fuse", {outer, inner, fused});
  }
  ScheduleBuilder &reorder(Names loops) {
    return loops.size() < 2 ? *this : add("reorder", std::move(loops));
  }
  ScheduleBuilder &unroll(Names loops) {
    return loops.empty() ? *this : add("unroll", std::move(loops));
  }
  ScheduleBuilder &parallel(Names loops) {
    return loops.empty() ? *this : add("parallel", std::move(loops));
  }
  ScheduleBuilder &vectorize(Name loop) { return add("vectorize", {loop}); }
  ScheduleBuilder &group(Name loop) { return add("group", {loop}); }
  ScheduleBuilder &peel(Name loop) { return add("peel", {loop}); }
  ScheduleBuilder &rfactor(Name loop, Name part, int64_t size) {
    return add("rfactor", {loop, part, std::to_string(size)});
  }

  /// `level` is "block", "warp" or "thread".
  ScheduleBuilder &bind(Name level, Names loops) {
    loops.insert(loops.begin(), level);
    return loops.size() < 2 ? *this : add("bind", std::move(loops));
  }
  ScheduleBuilder &threads(int64_t count) {
    return add("threads", {std::to_string(count)});
  }
  ScheduleBuilder &pipeline(Name loop, int64_t depth) {
    return add("pipeline", {loop, std::to_string(depth)});
  }
  ScheduleBuilder &tensorize(Name rows, Name columns, Name terms) {
    return add("tensorize", {rows, columns, terms});
  }

  /// A site is "STAGE.LOOP", or "root".
  ScheduleBuilder &computeAt(Name site) {
    return site == "root" ? add("compute_root", {}) : add("compute_at", {site});
  }
  ScheduleBuilder &makeInline() { return add("inline", {}); }
  ScheduleBuilder &cache(Name operand, Name site) {
    return add("cache", {operand, site});
  }
  ScheduleBuilder &pack(Name operand, Name loop, int64_t size) {
    return add("pack", {operand, loop, std::to_string(size)});
  }
  ScheduleBuilder &pack(Name operand, Name loop, int64_t size, Name site) {
    return add("pack", {operand, loop, std::to_string(size), site});
  }
  ScheduleBuilder &interleave(Name operand, Name loop, int64_t size) {
    return add("interleave", {operand, loop, std::to_string(size)});
  }
  ScheduleBuilder &presum(Name site) { return add("presum", {site}); }
  ScheduleBuilder &prefetch(Name operand, Name site) {
    return add("prefetch", {operand, site});
  }

  std::vector<std::string> lines() const { return printSchedule(directives); }

private:
  ScheduleBuilder &add(std::string name, Names arguments) {
    directives.push_back({current, std::move(name), std::move(arguments)});
    return *this;
  }

  std::string current;
  std::vector<Directive> directives;
};

using Names = ScheduleBuilder::Names;

/// Joins lists of loops.
inline Names operator+(Names a, const Names &b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

inline Names without(llvm::ArrayRef<std::string> loops, unsigned dropped) {
  Names names = loops.vec();
  names.erase(names.begin() + dropped);
  return names;
}

/// Fuses the current stage's adjacent `loops` into one called `name`, and
/// returns what the loop is called.
inline std::string fuseAll(ScheduleBuilder &schedule,
                           llvm::ArrayRef<std::string> loops,
                           const std::string &name) {
  std::string fused = loops.back();
  for (const std::string &outer : llvm::reverse(loops.drop_back())) {
    schedule.fuse(outer, fused, name);
    fused = name;
  }
  return fused;
}

} // namespace ingot

#endif // INGOT_SCHEDULE_SCHEDULEBUILDER_H

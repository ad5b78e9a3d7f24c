// A group with a reduction holds values of two shapes, and only when it is
// complete is it known which of them others read. One loop nest writes one
// shape, so a group that would write both is cut:
//
//   {e = exp(x); s = sum(e); y = e / s}, y and s read   ->   {e} {s} {y}
//
// Runs of ops in the block's order cannot form a cycle.

#include "Grouping.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"

using namespace mlir;
using namespace ingot;

namespace {

struct Member {
  /// The shape of the loops that would write the op's result.
  Shape shape;
  bool reduces;
  /// The index of its last user in the group, or the group's size if it is read
  /// from outside.
  size_t lastUser;
};

SmallVector<Member> describeMembers(ArrayRef<Operation *> group) {
  llvm::SmallDenseMap<Operation *, size_t, 16> indices;
  for (auto [index, op] : llvm::enumerate(group))
    indices[op] = index;

  SmallVector<Member> members;
  for (Operation *op : group) {
    FusionRole role = fusionRole(op);
    Value written = role == FusionRole::Permutation ? op->getOperand(0)
                                                    : Value(op->getResult(0));
    size_t lastUser = op->use_empty() ? group.size() : 0;
    for (Operation *user : op->getUsers())
      lastUser = std::max(lastUser, indices.lookup_or(user, group.size()));
    members.push_back(
        {shapeOf(written), role == FusionRole::Reduction, lastUser});
  }
  return members;
}

/// Whether `run`, which ends before index `end`, can be a kernel. Without a
/// reduction, even the values that are not written must have the one shape, or
/// the smaller ones would be computed many times over.
bool hasOneShape(ArrayRef<Member> run, size_t end) {
  bool reduces = llvm::any_of(run, [](const Member &m) { return m.reduces; });
  return llvm::all_of(run, [&](const Member &member) {
    return member.shape == run.back().shape ||
           (reduces && member.lastUser < end);
  });
}

} // namespace

void fusion::splitByShape(ArrayRef<Operation *> group,
                          std::vector<OpGroup> &groups) {
  SmallVector<Member> members = describeMembers(group);
  for (size_t begin = 0, end = 0; begin < group.size(); begin = end) {
    end = group.size();
    while (!hasOneShape(ArrayRef(members).slice(begin, end - begin), end))
      --end;
    groups.emplace_back(group.slice(begin, end - begin));
  }
}

#include "ingot/Support/Notes.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

static constexpr llvm::StringLiteral kKindField = "ingot.note";

static DictionaryAttr noteIn(FusedLoc loc) {
  auto fields = dyn_cast_if_present<DictionaryAttr>(loc.getMetadata());
  return fields && fields.contains(kKindField) ? fields : DictionaryAttr();
}

Location ingot::withNote(Location loc, StringRef kind,
                         ArrayRef<NamedAttribute> fields) {
  Builder b(loc.getContext());
  NamedAttrList note(fields);
  note.set(kKindField, b.getStringAttr(kind));
  return b.getFusedLoc(loc, note.getDictionary(b.getContext()));
}

Location ingot::withoutNotes(Location loc) {
  auto fused = dyn_cast<FusedLoc>(loc);
  if (!fused || !noteIn(fused))
    return loc;
  return FusedLoc::get(loc.getContext(),
                       llvm::map_to_vector(fused.getLocations(), withoutNotes));
}

SmallVector<ingot::Note> ingot::notesOf(Location loc, StringRef kind) {
  SmallVector<Note> notes;
  DenseSet<Location> seen;
  for (SmallVector<Location> pending = {loc}; !pending.empty();) {
    auto fused = dyn_cast<FusedLoc>(pending.pop_back_val());
    if (!fused || !seen.insert(fused).second)
      continue;
    if (DictionaryAttr note = noteIn(fused);
        note && note.get(kKindField) == StringAttr::get(loc.getContext(), kind))
      notes.push_back({note, fused});
    llvm::append_range(pending, llvm::reverse(fused.getLocations()));
  }
  return notes;
}

ArrayAttr ingot::toAttribute(ArrayRef<Reason> reasons, MLIRContext *context) {
  Builder b(context);
  SmallVector<Attribute> list;
  for (const Reason &reason : reasons) {
    NamedAttrList fields;
    fields.set("cause", b.getStringAttr(reason.cause));
    fields.set("text", b.getStringAttr(reason.text));
    if (!reason.node.empty())
      fields.set("node", b.getStringAttr(reason.node));
    if (!reason.hint.empty())
      fields.set("hint", b.getStringAttr(reason.hint));
    list.push_back(fields.getDictionary(context));
  }
  return b.getArrayAttr(list);
}

Location ingot::withTransposeNote(Location loc, Type type,
                                  ArrayRef<int64_t> permutation,
                                  ArrayRef<Reason> reasons, int64_t id) {
  Builder b(loc.getContext());
  return withNote(withoutNotes(loc), kTransposeNote,
                  {{"type", TypeAttr::get(type)},
                   {"permutation", b.getI64ArrayAttr(permutation)},
                   {"reasons", toAttribute(reasons, b.getContext())},
                   {"id", b.getI64IntegerAttr(id)}});
}

// A pass leaves a note to say why it decided as it did, for the report. Notes
// are metadata of locations: they follow an op into its kernel and through
// text, and have no effect on the code.

#ifndef INGOT_SUPPORT_NOTES_H
#define INGOT_SUPPORT_NOTES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace ingot {

/// On a transpose: `{type, permutation, reasons}`, and an `id` that tells equal
/// ones apart.
inline constexpr llvm::StringLiteral kTransposeNote = "transpose";
/// On a transpose that is a kernel of its own: `{reasons}`.
inline constexpr llvm::StringLiteral kUnfusedNote = "unfused";
/// On an op whose result's axes are not in the model's order: `{order}`.
inline constexpr llvm::StringLiteral kReorderedNote = "reordered";
/// On a convolution's kernels: `{algorithm, problem, alternatives}`.
inline constexpr llvm::StringLiteral kConvNote = "conv";

struct Note {
  mlir::DictionaryAttr fields;
  /// The location that it was added to.
  mlir::Location about;
};

mlir::Location withNote(mlir::Location loc, llvm::StringRef kind,
                        llvm::ArrayRef<mlir::NamedAttribute> fields);
/// For a new op that takes its nodes from another, but not its notes.
mlir::Location withoutNotes(mlir::Location loc);
llvm::SmallVector<Note> notesOf(mlir::Location loc, llvm::StringRef kind);

/// One of a note's `reasons`.
struct Reason {
  /// One of the words that docs/report.md lists.
  llvm::StringRef cause;
  std::string text;
  /// The node that it is about, and what the user can do, if any.
  std::string node, hint;
};

mlir::ArrayAttr toAttribute(llvm::ArrayRef<Reason> reasons,
                            mlir::MLIRContext *context);

/// Adds a `kTransposeNote`. `type` is that of the transpose's input.
mlir::Location withTransposeNote(mlir::Location loc, mlir::Type type,
                                 llvm::ArrayRef<int64_t> permutation,
                                 llvm::ArrayRef<Reason> reasons,
                                 int64_t id = 0);

} // namespace ingot

#endif // INGOT_SUPPORT_NOTES_H

# The only files that see ONNX and protobuf. As a library of their own they keep
# ONNX's definitions and include path from the rest, and their symbols can be
# hidden, so that a process may load another ONNX beside libIngot.
add_library(IngotOnnxBridge STATIC
            Onnx/CheckLimits.cpp Onnx/Convert.cpp Onnx/Describe.cpp
            Onnx/Names.cpp Onnx/Schemas.cpp Onnx/Standard.cpp)
target_include_directories(IngotOnnxBridge PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(IngotOnnxBridge SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
target_link_libraries(IngotOnnxBridge PRIVATE IngotOnnx IngotBuildFlags)
target_link_libraries(Ingot PRIVATE IngotOnnxBridge)
target_link_options(Ingot PRIVATE
  LINKER:--exclude-libs=$<TARGET_FILE_NAME:IngotOnnx>
  LINKER:--exclude-libs=$<TARGET_FILE_NAME:IngotOnnxBridge>)

ingot_sources(
  Body.cpp
  Budget.cpp
  Census.cpp
  Constraints.cpp
  DimAnalysis.cpp
  Evaluation.cpp
  Extents.cpp
  GraphImporter.cpp
  Import.cpp
  Inputs.cpp
  LateExtents.cpp
  LocalConstraints.cpp
  Model.cpp
  ModelFile.cpp
  Node.cpp
  OldOpsets.cpp
  Ordering.cpp
  PackedTensors.cpp
  Refusal.cpp
  Registry.cpp
  Routine.cpp
  Scalar.cpp
  SchemaCheck.cpp
  SymbolicScalars.cpp
  SymbolicValues.cpp
  TensorBuilder.cpp
  TensorLoader.cpp
  TypicalValues.cpp
  Ops/Activation.cpp
  Ops/Attention.cpp
  Ops/BlockQuantized.cpp
  Ops/Branches.cpp
  Ops/Carried.cpp
  Ops/Col2Im.cpp
  Ops/Constant.cpp
  Ops/ControlFlow.cpp
  Ops/Conv.cpp
  Ops/Counting.cpp
  Ops/Determinant.cpp
  Ops/Einsum.cpp
  Ops/Elementwise.cpp
  Ops/Fourier.cpp
  Ops/FourierTransform.cpp
  Ops/Grid.cpp
  Ops/Index.cpp
  Ops/Interpolation.cpp
  Ops/Loops.cpp
  Ops/Matmul.cpp
  Ops/Microsoft/Attention.cpp
  Ops/Microsoft/Fused.cpp
  Ops/Microsoft/GroupQueryAttention.cpp
  Ops/Microsoft/Microsoft.cpp
  Ops/Microsoft/Normalization.cpp
  Ops/Microsoft/RotaryEmbedding.cpp
  Ops/NGrams.cpp
  Ops/Normalization.cpp
  Ops/Packing.cpp
  Ops/Pool.cpp
  Ops/QLinear.cpp
  Ops/Quantize.cpp
  Ops/QuantizedProducts.cpp
  Ops/Random.cpp
  Ops/Recurrent.cpp
  Ops/Reduction.cpp
  Ops/Region.cpp
  Ops/Resize.cpp
  Ops/RunTimeOperands.cpp
  Ops/RunTimeSampling.cpp
  Ops/Sampling.cpp
  Ops/Scatter.cpp
  Ops/Selection.cpp
  Ops/Sequence.cpp
  Ops/Shape.cpp
  Ops/Slice.cpp
  Ops/Sorting.cpp
  Ops/Suppression.cpp
  Ops/TopK.cpp
  Ops/Unpool.cpp
  Ops/Window.cpp)

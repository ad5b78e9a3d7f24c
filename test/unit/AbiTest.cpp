// Released libraries and programs have these numbers compiled in. A new field
// goes after those of its struct, and gets a line here.

#include "Link/Note.h"
#include "ingot/Runtime/Interface.h"

#include <gtest/gtest.h>

namespace {

using Numbers = std::vector<size_t>;

TEST(AbiTest, ConstantsKeepTheirValues) {
  EXPECT_EQ((Numbers{INGOT_OK, INGOT_INVALID_ARGUMENT, INGOT_OUT_OF_RESOURCES,
                     INGOT_UNSUPPORTED_MACHINE, INGOT_RUN_FAILED, INGOT_BUSY,
                     INGOT_DEVICE_FAILED}),
            (Numbers{0, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(
      (Numbers{INGOT_FLOAT32, INGOT_UINT8, INGOT_INT8, INGOT_UINT16,
               INGOT_INT16, INGOT_INT32, INGOT_INT64, INGOT_BOOL, INGOT_FLOAT16,
               INGOT_FLOAT64, INGOT_UINT32, INGOT_UINT64, INGOT_BFLOAT16}),
      (Numbers{1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 16}));
  EXPECT_EQ((Numbers{INGOT_HOST_MEMORY, INGOT_DEVICE_MEMORY}), (Numbers{0, 1}));
  EXPECT_EQ(INGOT_DATA_DEPENDENT, 1U);
  EXPECT_EQ(INGOT_DYNAMIC, -1);
  EXPECT_EQ(INGOT_WHOLE_CALL, -1);
}

TEST(AbiTest, ALibraryIsFoundByTheSameNoteAndSymbol) {
  ingot::ArtifactNote note;
  EXPECT_EQ((Numbers{note.ownerBytes, note.valueBytes, note.type, sizeof note}),
            (Numbers{6, 4, 0x494e, 24}));
  EXPECT_STREQ(note.owner, "Ingot");
  EXPECT_STREQ(INGOT_INTERFACE_SYMBOL, "ingot_interface");
}

TEST(AbiTest, StructsThatCallersAllocateKeepTheirSizes) {
  EXPECT_EQ(sizeof(IngotError), 1024U);
  EXPECT_EQ(sizeof(IngotTensor), 40U);
  EXPECT_EQ(sizeof(IngotSpan), 24U);
  EXPECT_EQ(sizeof(IngotTimeline), 32U);
}

TEST(AbiTest, FieldsKeepTheirPlaces) {
  EXPECT_EQ(offsetof(IngotTensorInfo, name), 0U);
  EXPECT_EQ(offsetof(IngotTensorInfo, type), 8U);
  EXPECT_EQ(offsetof(IngotTensorInfo, rank), 12U);
  EXPECT_EQ(offsetof(IngotTensorInfo, shape), 16U);
  EXPECT_EQ(offsetof(IngotTensorInfo, dimension_names), 24U);
  EXPECT_EQ(offsetof(IngotTensorInfo, flags), 32U);

  EXPECT_EQ(offsetof(IngotKernelInfo, name), 0U);
  EXPECT_EQ(offsetof(IngotKernelInfo, algorithm), 8U);
  EXPECT_EQ(offsetof(IngotKernelInfo, node_count), 16U);
  EXPECT_EQ(offsetof(IngotKernelInfo, nodes), 24U);
  EXPECT_EQ(offsetof(IngotKernelInfo, flops), 32U);
  EXPECT_EQ(offsetof(IngotKernelInfo, kind), 40U);
  EXPECT_EQ(offsetof(IngotKernelInfo, problem), 48U);
  EXPECT_EQ(offsetof(IngotKernelInfo, arithmetic), 56U);
  EXPECT_EQ(offsetof(IngotKernelInfo, bytes), 64U);
  EXPECT_EQ(offsetof(IngotKernelInfo, symbol_count), 72U);
  EXPECT_EQ(offsetof(IngotKernelInfo, symbols), 80U);

  EXPECT_EQ(offsetof(IngotTargetInfo, name), 0U);
  EXPECT_EQ(offsetof(IngotTargetInfo, feature_count), 8U);
  EXPECT_EQ(offsetof(IngotTargetInfo, features), 16U);
  EXPECT_EQ(offsetof(IngotTargetInfo, arena_bytes), 24U);
  EXPECT_EQ(offsetof(IngotTargetInfo, scratch_bytes), 32U);

  EXPECT_EQ(offsetof(IngotModelInfo, abi_version), 0U);
  EXPECT_EQ(offsetof(IngotModelInfo, name), 8U);
  EXPECT_EQ(offsetof(IngotModelInfo, compiler_version), 16U);
  EXPECT_EQ(offsetof(IngotModelInfo, header), 24U);
  EXPECT_EQ(offsetof(IngotModelInfo, input_count), 32U);
  EXPECT_EQ(offsetof(IngotModelInfo, inputs), 40U);
  EXPECT_EQ(offsetof(IngotModelInfo, output_count), 48U);
  EXPECT_EQ(offsetof(IngotModelInfo, outputs), 56U);
  EXPECT_EQ(offsetof(IngotModelInfo, kernel_count), 64U);
  EXPECT_EQ(offsetof(IngotModelInfo, kernels), 72U);
  EXPECT_EQ(offsetof(IngotModelInfo, target_count), 80U);
  EXPECT_EQ(offsetof(IngotModelInfo, targets), 88U);
  EXPECT_EQ(offsetof(IngotModelInfo, weight_bytes), 96U);

  EXPECT_EQ(offsetof(IngotInstanceInfo, target), 0U);
  EXPECT_EQ(offsetof(IngotInstanceInfo, threads), 8U);
  EXPECT_EQ(offsetof(IngotInstanceInfo, kernel_calls), 16U);
  EXPECT_EQ(offsetof(IngotInstanceInfo, kernel_nanoseconds), 24U);
  EXPECT_EQ(offsetof(IngotInstanceInfo, device_name), 32U);

  EXPECT_EQ(offsetof(IngotSpan, begin), 0U);
  EXPECT_EQ(offsetof(IngotSpan, end), 8U);
  EXPECT_EQ(offsetof(IngotSpan, kernel), 16U);
  EXPECT_EQ(offsetof(IngotSpan, thread), 20U);

  EXPECT_EQ(offsetof(IngotTimeline, spans), 0U);
  EXPECT_EQ(offsetof(IngotTimeline, capacity), 8U);
  EXPECT_EQ(offsetof(IngotTimeline, count), 16U);
  EXPECT_EQ(offsetof(IngotTimeline, dropped), 24U);

  EXPECT_EQ(offsetof(IngotTensor, data), 0U);
  EXPECT_EQ(offsetof(IngotTensor, bytes), 8U);
  EXPECT_EQ(offsetof(IngotTensor, shape), 16U);
  EXPECT_EQ(offsetof(IngotTensor, rank), 24U);
  EXPECT_EQ(offsetof(IngotTensor, type), 28U);
  EXPECT_EQ(offsetof(IngotTensor, memory), 32U);
  EXPECT_EQ(offsetof(IngotTensor, flags), 36U);

  EXPECT_EQ(offsetof(IngotOptions, size), 0U);
  EXPECT_EQ(offsetof(IngotOptions, pool), 8U);
  EXPECT_EQ(offsetof(IngotOptions, threads), 16U);
  EXPECT_EQ(offsetof(IngotOptions, device), 20U);

  EXPECT_EQ(offsetof(IngotInterface, abi_version), 0U);
  EXPECT_EQ(offsetof(IngotInterface, size), 8U);
  EXPECT_EQ(offsetof(IngotInterface, describe), 16U);
  EXPECT_EQ(offsetof(IngotInterface, create), 24U);
  EXPECT_EQ(offsetof(IngotInterface, output_shapes), 32U);
  EXPECT_EQ(offsetof(IngotInterface, run), 40U);
  EXPECT_EQ(offsetof(IngotInterface, destroy), 48U);
  EXPECT_EQ(offsetof(IngotInterface, describe_instance), 56U);
  EXPECT_EQ(offsetof(IngotInterface, reset_profile), 64U);
  EXPECT_EQ(offsetof(IngotInterface, create_pool), 72U);
  EXPECT_EQ(offsetof(IngotInterface, release_pool), 80U);
  EXPECT_EQ(offsetof(IngotInterface, wait_for_stream), 88U);
  EXPECT_EQ(offsetof(IngotInterface, host_steps), 96U);
  EXPECT_EQ(offsetof(IngotInterface, attach_timeline), 104U);
}

} // namespace

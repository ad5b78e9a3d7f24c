#include "Embedded.h"

// clang-format off
static const unsigned char kX86Runtime[] = {
#embed <x86_64/runtime.o>
};
static const unsigned char kX86Program[] = {
#embed <x86_64/program.o>
};
static const unsigned char kX86Cpu[] = {
#embed <x86_64/cpu.o>
};
static const unsigned char kX86Cuda[] = {
#embed <x86_64/cuda.o>
};
static const unsigned char kX86Libc[] = {
#embed <x86_64/libc.so>
};
static const unsigned char kX86Libm[] = {
#embed <x86_64/libm.so>
};
static const unsigned char kArmRuntime[] = {
#embed <aarch64/runtime.o>
};
static const unsigned char kArmProgram[] = {
#embed <aarch64/program.o>
};
static const unsigned char kArmCpu[] = {
#embed <aarch64/cpu.o>
};
static const unsigned char kArmCuda[] = {
#embed <aarch64/cuda.o>
};
static const unsigned char kArmLibc[] = {
#embed <aarch64/libc.so>
};
static const unsigned char kArmLibm[] = {
#embed <aarch64/libm.so>
};
static const unsigned char kInterface[] = {
#embed <ingot/Runtime/Interface.h>
};
// clang-format on

#define FILE_OF(array) {array, sizeof(array)}

const struct IngotRuntimeFiles ingot_rt_x86_64_files = {
    FILE_OF(kX86Runtime), FILE_OF(kX86Program), FILE_OF(kX86Cpu),
    FILE_OF(kX86Cuda),    FILE_OF(kX86Libc),    FILE_OF(kX86Libm)};
const struct IngotRuntimeFiles ingot_rt_aarch64_files = {
    FILE_OF(kArmRuntime), FILE_OF(kArmProgram), FILE_OF(kArmCpu),
    FILE_OF(kArmCuda),    FILE_OF(kArmLibc),    FILE_OF(kArmLibm)};
const struct IngotFile ingot_rt_interface_header = FILE_OF(kInterface);

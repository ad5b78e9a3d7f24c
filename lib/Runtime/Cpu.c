// Chooses the code that this processor can run.

#include "Instance.h"
#include "Message.h"

#include <stdbool.h>

#ifdef __x86_64__

#include <cpuid.h>

static const char kPortableTarget[] = "x86-64-v2";

enum {
  kLeaf1Ecx,
  kLeaf7Ebx,
  kLeaf7Ecx,
  kLeaf7Edx,
  kLeaf7Sub1Eax,
  kLeaf7Sub1Edx,
  kExtendedEcx,
  /// Bit N stands for AVX10.N.
  kAvx10Versions,
  /// XCR0: the registers that the system saves when it switches threads.
  kSavedState,
  kWordCount
};
enum { kNoState = 0, kAvxState = 6, kAvx512State = 0xe6, kApxState = 1 << 19 };

typedef struct Cpu {
  unsigned words[kWordCount];
} Cpu;

static Cpu detect(void) {
  Cpu cpu = {{0}};
  unsigned *words = cpu.words, unused, subleaves = 0, avx10 = 0;
  __get_cpuid(1, &unused, &unused, &words[kLeaf1Ecx], &unused);
  __get_cpuid(0x80000001, &unused, &unused, &words[kExtendedEcx], &unused);
  __get_cpuid_count(7, 0, &subleaves, &words[kLeaf7Ebx], &words[kLeaf7Ecx],
                    &words[kLeaf7Edx]);
  if (subleaves >= 1)
    __get_cpuid_count(7, 1, &words[kLeaf7Sub1Eax], &unused, &unused,
                      &words[kLeaf7Sub1Edx]);
  if (words[kLeaf7Sub1Edx] & bit_AVX10)
    __get_cpuid_count(0x24, 0, &unused, &avx10, &unused, &unused);
  for (unsigned version = 1; version <= (avx10 & 31); ++version)
    words[kAvx10Versions] |= 1U << version;
  if (words[kLeaf1Ecx] & bit_OSXSAVE)
    __asm__ volatile("xgetbv"
                     : "=a"(words[kSavedState]), "=d"(unused)
                     : "c"(0));
  return cpu;
}

static bool has(const Cpu *cpu, const char *feature) {
  static const struct {
    const char *name;
    unsigned word, bit, state;
  } kFeatures[] = {
#define X86_FEATURE(name, word, bit, state) {name, word, bit, state},
#include "CpuFeatures.def"
  };
  for (size_t i = 0; i < sizeof kFeatures / sizeof *kFeatures; ++i)
    if (strcmp(kFeatures[i].name, feature) == 0)
      return (cpu->words[kFeatures[i].word] >> kFeatures[i].bit & 1) &&
             (kFeatures[i].state & ~cpu->words[kSavedState]) == 0;
  return false;
}

#else

static const char kPortableTarget[] = "aarch64";

typedef struct Cpu {
  unsigned long words[AT_HWCAP2 + 1];
} Cpu;

static Cpu detect(void) {
  return (Cpu){
      {[AT_HWCAP] = getauxval(AT_HWCAP), [AT_HWCAP2] = getauxval(AT_HWCAP2)}};
}

static bool has(const Cpu *cpu, const char *feature) {
  static const struct {
    const char *name;
    unsigned word, bit;
  } kFeatures[] = {
#define AARCH64_FEATURE(name, word, bit) {name, word, bit},
#include "CpuFeatures.def"
  };
  for (size_t i = 0; i < sizeof kFeatures / sizeof *kFeatures; ++i)
    if (strcmp(kFeatures[i].name, feature) == 0)
      return cpu->words[kFeatures[i].word] >> kFeatures[i].bit & 1;
  return false;
}

#endif

IngotStatus ingot_rt_choose_target(size_t *index, IngotError *error) {
  Cpu cpu = detect();
  const IngotTargetInfo *target = ingot_rt_model.targets[0];
  for (*index = 0; *index < ingot_rt_model.target_count; ++*index) {
    target = ingot_rt_model.targets[*index];
    size_t found = 0;
    while (found < target->feature_count && has(&cpu, target->features[found]))
      ++found;
    if (found == target->feature_count)
      return INGOT_OK;
  }

  // The last target asks for least.
  ingot_rt_error(error, INGOT_UNSUPPORTED_MACHINE,
                 "model '%s' was compiled for target %s, but this CPU lacks",
                 ingot_rt_model.name, target->name);
  const char *separator = " ";
  for (size_t i = 0; i < target->feature_count; ++i) {
    if (has(&cpu, target->features[i]))
      continue;
    ingot_rt_append(error, "%s%s", separator, target->features[i]);
    separator = ", ";
  }
  ingot_rt_append(error, "; for a portable build, compile with --target %s",
                  kPortableTarget);
  return INGOT_UNSUPPORTED_MACHINE;
}

# What INGOT_SANITIZE adds to the compiler, its tools and its unit tests. ONNX's
# library, the Python module, the simulator and artifacts are left as they are.

if(NOT INGOT_SANITIZE)
  return()
endif()

# AddressSanitizer finds what object-size would. The other two need type
# information from libraries that were built without these checks.
set(checks -fsanitize=address,undefined -fno-sanitize=object-size,function,vptr)
set(lists ${CMAKE_CURRENT_LIST_DIR}/sanitize)
set(INGOT_SANITIZE_FLAGS
    ${checks} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only
    -fsanitize-ignorelist=${lists}/ignored.txt
    # Calls take less time to compile than inline checks.
    -fsanitize-address-outline-instrumentation
    # For libFuzzer, so that one build serves both the tests and the fuzzers.
    -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
    -fsanitize-coverage-allowlist=${lists}/covered.txt)

# The system's LLVM and MLIR are not instrumented, so they would not undo the
# poisoning that their allocators' inline code does here. A report aborts, since
# the usual exit status of 1 would pass for a refusal.
set(options ${PROJECT_BINARY_DIR}/SanitizerOptions.c)
file(CONFIGURE OUTPUT ${options} CONTENT [[
const char *__asan_default_options(void) {
  return "allow_user_poisoning=0:detect_container_overflow=0:abort_on_error=1:"
         "allocator_may_return_null=1";
}
const char *__ubsan_default_options(void) {
  return "print_stacktrace=1:abort_on_error=1";
}
]])
add_library(IngotSanitizerOptions OBJECT ${options})
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
set(INGOT_SANITIZE_OBJECTS $<${is_program}:$<TARGET_OBJECTS:IngotSanitizerOptions>>)
# Only programs hold the sanitizers' runtime, so libraries leave it undefined.
set(INGOT_SANITIZE_LINK_FLAGS ${checks} $<$<NOT:${is_program}>:LINKER:-z,undefs>)

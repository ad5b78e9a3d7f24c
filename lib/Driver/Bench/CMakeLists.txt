ingot_sources(BenchCommand.cpp Ceiling.cpp PrintProfile.cpp Profile.cpp Trace.cpp)

# multiply_add(<suffix> <flag>...) builds MultiplyAdd.c for an instruction set.
function(multiply_add suffix)
  set(name IngotMultiplyAdd${suffix})
  add_library(${name} OBJECT MultiplyAdd.c)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${name} PRIVATE multiplyAdd=multiplyAdd${suffix})
  target_compile_options(${name} PRIVATE -O2 -ffp-contract=fast
                         -fno-sanitize=all -fvisibility=hidden ${ARGN})
  target_link_libraries(Ingot PRIVATE ${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  multiply_add(Baseline -march=x86-64)
  multiply_add(Avx -march=x86-64 -mavx)
  multiply_add(Fma -march=x86-64 -mavx -mfma)
  multiply_add(Avx512 -march=x86-64 -mavx512f -mprefer-vector-width=512)
else()
  multiply_add(Baseline)
endif()

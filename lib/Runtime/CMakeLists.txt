# The runtime is compiled for every architecture and embedded in libIngot, as
# objects, so that compiling a model only has to link it.

set(portable Builtins.c Cgroup.c CpuCount.c MemorySize.c Message.c Peers.c
             Pool.c SharedPool.c Tensor.c)
set(runtime ${portable} Context.c Cpu.c Instance.c Late.c Run.c Shapes.c
            Timeline.c)
# An artifact has one of these two implementations of Device.h.
set(cpu CpuDevice.c Guard.c Region.c Trap.c Workspace.c)
set(cuda Cuda/Calls.c Cuda/Gpu.c Cuda/Late.c Cuda/Launch.c Cuda/Memory.c
         Cuda/Profile.c Cuda/Resident.c)
set(files Program/Files.c Program/NpyRead.c Program/NpyWrite.c
          Program/Pending.c)
set(program ${files} Program/Main.c Program/Start.c)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h *.def *.map)
list(APPEND headers ${PROJECT_SOURCE_DIR}/include/ingot/Runtime/Interface.h)
set(common -O2 -ffreestanding -nostdlibinc -Wall -Wextra -Wno-unused-parameter)

# cross_compile(<output> SOURCES <file>... FLAGS <flag>...), for ${arch}.
function(cross_compile output)
  cmake_parse_arguments(arg "" "" "SOURCES;FLAGS" ${ARGN})
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${arch}/${output})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --target=${arch}-unknown-linux-gnu
            -std=gnu17 ${common} ${${arch}_flags} -fbuiltin -fPIC
            -fvisibility=hidden -ffunction-sections -fdata-sections -fno-ident
            -fno-stack-protector -I ${PROJECT_SOURCE_DIR}/include
            -nostdlib -fuse-ld=lld ${arg_FLAGS} ${arg_SOURCES} -o ${path}
    DEPENDS ${arg_SOURCES} ${headers}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Building the runtime's ${arch}/${output}")
  set_property(SOURCE Embedded.c APPEND PROPERTY OBJECT_DEPENDS ${path})
endfunction()

# Outlined atomics would need libgcc.
set(aarch64_flags -mno-outline-atomics)
set(stub -shared -Wl,-z,max-page-size=4096 -Wl,--version-script=Stubs/Versions.map)
foreach(arch x86_64 aarch64)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${arch})
  cross_compile(runtime.o SOURCES ${runtime} FLAGS -r)
  cross_compile(cpu.o SOURCES ${cpu} FLAGS -r)
  cross_compile(cuda.o SOURCES ${cuda} FLAGS -r)
  cross_compile(program.o SOURCES ${program} FLAGS -r)
  cross_compile(libc.so SOURCES Stubs/Libc.c FLAGS ${stub} -Wl,-soname,libc.so.6)
  cross_compile(libm.so SOURCES Stubs/Libm.c FLAGS ${stub} -Wl,-soname,libm.so.6)
endforeach()

# The parts that need no model also serve libIngot and its unit tests.
add_library(IngotRuntime OBJECT Embedded.c ${portable} ${files})
set_target_properties(IngotRuntime PROPERTIES C_STANDARD 17)
target_include_directories(IngotRuntime PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(IngotRuntime PRIVATE ${common} ${INGOT_SANITIZE_FLAGS})
set_property(SOURCE Embedded.c PROPERTY COMPILE_OPTIONS -Wno-c23-extensions
  --embed-dir=${CMAKE_CURRENT_BINARY_DIR} --embed-dir=${PROJECT_SOURCE_DIR}/include)
target_link_libraries(Ingot PRIVATE IngotRuntime)

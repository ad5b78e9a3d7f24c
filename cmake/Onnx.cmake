# Builds ONNX's C++ library from the sources in its Python package. Debian's
# libonnx-dev stops at opset 17, which is too old for today's exporters.

find_package(Protobuf REQUIRED)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import onnx; print(onnx.__path__[0], onnx.__version__, sep=';', end='')"
  OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
list(GET found 0 package)
list(GET found 1 version)

set(root ${PROJECT_BINARY_DIR}/onnx-${version})
file(COPY ${package} DESTINATION ${root} FILES_MATCHING
     PATTERN *.cc PATTERN *.h PATTERN *.proto
     PATTERN test EXCLUDE PATTERN cpp2py_export.cc EXCLUDE)
file(GLOB_RECURSE sources ${root}/onnx/*.cc)
list(FILTER sources EXCLUDE REGEX "\\.pb\\.cc$")

foreach(proto onnx-ml onnx-operators-ml onnx-data)
  add_custom_command(
    OUTPUT ${root}/onnx/${proto}.pb.cc ${root}/onnx/${proto}.pb.h
    COMMAND protobuf::protoc -I ${root} --cpp_out ${root}
            ${root}/onnx/${proto}.proto)
  list(APPEND sources ${root}/onnx/${proto}.pb.cc)
endforeach()

# A line for each version of each standard op, for lib/Import/Onnx/Schemas.cpp.
file(READ ${root}/onnx/defs/operator_sets.h text)
string(REGEX MATCHALL "GetOpSchema<[A-Z_]+\\(Onnx, [0-9]+, [A-Za-z0-9]+\\)" rows "${text}")
list(TRANSFORM rows REPLACE ".*\\(Onnx, " "INGOT_ONNX_SCHEMA(")
list(JOIN rows "\n" rows)
file(CONFIGURE OUTPUT ${root}/OnnxSchemas.inc CONTENT "${rows}\n")

add_library(IngotOnnx STATIC ${sources})
target_include_directories(IngotOnnx SYSTEM PUBLIC ${root})
target_compile_definitions(IngotOnnx PUBLIC
  ONNX_ML=1 ONNX_NAMESPACE=onnx ONNX_USE_LITE_PROTO=1)
# Almost all of it is schema tables that run once, and that take minutes to
# optimise.
target_compile_options(IngotOnnx PRIVATE -O0 -w -fvisibility=hidden)
target_link_libraries(IngotOnnx PUBLIC protobuf::libprotobuf-lite)

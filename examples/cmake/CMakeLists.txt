# Links the digits model into a C program, which then needs no other file.
#
#   cmake -S examples/cmake -B build-digits -DCMAKE_PREFIX_PATH=$HOME/ingot
#   cmake --build build-digits
#   build-digits/classify

cmake_minimum_required(VERSION 3.20)
project(Digits LANGUAGES C)

find_package(Ingot 0.1 REQUIRED CONFIG)
ingot_add_model(digits MODEL ../digits/digits.onnx)

add_executable(classify ../digits/classify.c)
target_link_libraries(classify PRIVATE digits)

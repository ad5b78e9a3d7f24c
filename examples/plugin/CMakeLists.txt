cmake_minimum_required(VERSION 3.25)
# LLVM's own package needs C.
project(Acme LANGUAGES C CXX)

if(NOT TARGET Ingot::Ingot)
  find_package(Ingot 0.1 REQUIRED CONFIG)
endif()

ingot_add_plugin(acme Acme.cpp DIALECT Acme.td)

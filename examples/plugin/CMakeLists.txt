cmake_minimum_required(VERSION 3.25)
project(Acme LANGUAGES C CXX)

if(NOT TARGET Ingot::Ingot)
  find_package(Ingot 0.1 REQUIRED CONFIG)
endif()

ingot_add_plugin(acme Acme.cpp DIALECT Acme.td)

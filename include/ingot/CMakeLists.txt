add_subdirectory(Dialect/Ingot/IR)

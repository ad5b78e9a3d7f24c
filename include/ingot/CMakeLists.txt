add_subdirectory(Dialect/Ingot/IR)
ingot_passes(Dispatch Dispatch)
ingot_passes(Driver Driver)

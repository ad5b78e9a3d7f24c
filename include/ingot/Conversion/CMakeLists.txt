ingot_tablegen(LinalgLowering.td LinalgLowering.h.inc -gen-op-interface-decls)
ingot_tablegen(LinalgLowering.td LinalgLowering.cpp.inc -gen-op-interface-defs)

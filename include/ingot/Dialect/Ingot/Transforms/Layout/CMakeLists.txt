ingot_tablegen(Interfaces.td Interfaces.h.inc -gen-op-interface-decls)
ingot_tablegen(Interfaces.td Interfaces.cpp.inc -gen-op-interface-defs)
ingot_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Layout)

ingot_tablegen(Scalable.td Scalable.h.inc -gen-op-interface-decls)
ingot_tablegen(Scalable.td Scalable.cpp.inc -gen-op-interface-defs)

include "ingot/Dialect/Ingot/IR/BufferOps.td"
include "ingot/Dialect/Ingot/IR/ConvOps.td"
include "ingot/Dialect/Ingot/IR/CoreOps.td"
include "ingot/Dialect/Ingot/IR/ShapeOps.td"

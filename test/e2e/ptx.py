"""Runs a few lines of PTX as a kernel."""

import numpy as np

PROLOGUE = """.version 8.0
.target {target}
.address_size 64
{module}
.visible .entry kernel(.param .u64 data) {attributes}
{{
.reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t, %lane, %s, %own;
.reg .b64 %rd<8>, %data, %mine;
.shared .align 16 .b8 tile[4096];
ld.param.u64 %data, [data];
mov.u32 %t, %tid.x; mov.u32 %lane, %laneid;
mad.wide.u32 %mine, %t, {row_bytes}, %data;
mov.u32 %s, tile; mad.lo.u32 %own, %t, 4, %s;
"""


def run(gpu, body, data=None, threads=None, target="sm_80", module="", attributes="", blocks=1):
    """Runs blocks with a thread for each row of `data`, and returns what `data` becomes.

    %t is the thread, %data the array and %mine the thread's row. %s is 4096 bytes of shared
    memory, and %own the thread's word of it.
    """
    data = np.zeros(threads or 32, np.int32) if data is None else data
    prologue = PROLOGUE.format(
        target=target, module=module, attributes=attributes, row_bytes=data[:1].nbytes
    )
    array = gpu.to_device(data)
    try:
        ptx = f"{prologue}{body}\nret;\n}}"
        gpu.run_ptx(ptx, "kernel", [blocks], [threads or len(data)], [array])
        return gpu.from_device(array)
    finally:
        # A fault lasts as long as the context, which this array holds.
        array.free()

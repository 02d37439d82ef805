// What a profiler writes into a trace itself.
#pragma once

#include <stdint.h>

// The first eight bytes of a gfx9 trace.
typedef union rocprof_trace_decoder_gfx9_header_t {
    __extension__ struct {
        uint64_t legacy_version : 13;  // 0 or 0x11
        uint64_t gfx9_version2 : 3;    // 4 up to MI200, 5 for MI300 and 6 for MI350
        uint64_t DSIMDM : 4;           // the SIMDs whose instructions are traced
        uint64_t DCU : 5;              // their compute unit
        uint64_t DSA : 1;              // its shader array
        uint64_t SEID : 6;             // the shader engine
        uint64_t double_buffer : 1;    // whether the capture rotated between buffers
        uint64_t reserved2 : 31;
    };
    uint64_t raw;
} rocprof_trace_decoder_gfx9_header_t;

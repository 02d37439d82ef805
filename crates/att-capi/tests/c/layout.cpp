// The headers are valid C++, and have the vendor's sizes and offsets.
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>
#include <rocprof_trace_decoder/trace_decoder_instrument.h>
#include <rocprofiler-systems/categories.h>
#include <rocprofiler-systems/causal.h>

#define LAYOUT(name, size, last, offset)                                  \
    static_assert(sizeof(rocprofiler_thread_trace_decoder_##name##_t) == size && \
                  offsetof(rocprofiler_thread_trace_decoder_##name##_t, last) == offset, #name)

LAYOUT(pc, 16, code_object_id, 8);
LAYOUT(perfevent, 24, bank, 17);
LAYOUT(occupancy, 32, wave_id, 27);
LAYOUT(wave_state, 8, duration, 4);
LAYOUT(inst, 32, pc, 16);
LAYOUT(wave, 64, instructions_array, 56);
LAYOUT(realtime, 24, reserved, 16);
LAYOUT(shaderdata, 24, flags, 19);
LAYOUT(inst_other_simd, 24, category, 19);
LAYOUT(event, 40, byte_offset, 32);
LAYOUT(event_payload, 8, cluster_barrier.barrier_id, 4);
LAYOUT(dispatch, 80, entry_point, 64);
static_assert(sizeof(rocprof_trace_decoder_version_t) == 24, "version");
static_assert(sizeof(rocprof_trace_decoder_gfx9_header_t) == 8, "gfx9 header");
static_assert(sizeof(rocprofsys_user_callbacks_t) == 80 && sizeof(rocprofsys_annotation_t) == 24, "user");

/* What the clients share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

#define CALL(name) rocprof_trace_decoder_##name
#define TYPE(name) rocprofiler_thread_trace_decoder_##name##_t
#define STATUS(name) ROCPROFILER_THREAD_TRACE_DECODER_STATUS_##name
#define RECORD(name) ROCPROFILER_THREAD_TRACE_DECODER_RECORD_##name

typedef struct {
    uint8_t* bytes;
    uint64_t size;
} file_t;

static inline file_t read_file(const char* path) {
    FILE* stream = fopen(path, "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
    file_t file = {NULL, (uint64_t)ftell(stream)};
    file.bytes = (uint8_t*)malloc(file.size + 1);
    rewind(stream);
    CHECK(file.bytes && fread(file.bytes, 1, file.size, stream) == file.size && fclose(stream) == 0);
    return file;
}

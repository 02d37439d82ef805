// The names of the markers that an instrumented kernel writes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace rocprof_trace_decoder::codeobj {

// In the order of att_decoder_marker_kind_t.
enum class FuncmapEntryKind { Function, Kernel, UserScope, Point };

struct FuncmapEntry {
    FuncmapEntryKind kind = FuncmapEntryKind::Function;
    uint32_t id = 0;  // a kernel has none
    std::string name;
    std::string source_loc;            // can be empty
    uint32_t extra_payload_count = 0;  // the words of data that follow each such marker
};

// The rows of one code object's `.sqtt_funcmap` section.
struct Funcmap {
    using EntryPtr = std::shared_ptr<const FuncmapEntry>;

    std::vector<EntryPtr> entries;
    std::unordered_map<uint32_t, EntryPtr> by_id;  // all but the kernels

    // Null if no row has this id.
    EntryPtr find(uint32_t marker_id) const {
        auto found = by_id.find(marker_id);
        return found == by_id.end() ? nullptr : found->second;
    }
};

}  // namespace rocprof_trace_decoder::codeobj

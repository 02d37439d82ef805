// Instructions, functions and markers of code objects, for C++17. It needs only this library.
//
// Lookups may run on several threads at once, but not while an object is added or removed.
#pragma once

#include <exception>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "../rocprof_trace_decoder.h"
#include "disassembly.hpp"
#include "funcmap.hpp"

namespace rocprof_trace_decoder::codeobj {
namespace detail {

// Passes the records of a C function to `take`. An exception must not travel through the library,
// so it is kept until that function has returned.
template <typename Record, typename Key, typename Take>
bool ask(rocprofiler_thread_trace_decoder_status_t (*function)(
             rocprof_trace_decoder_handle_t, Key, void (*)(const Record*, void*), void*),
         rocprof_trace_decoder_handle_t handle, Key key, Take take) {
    struct Call {
        Take& take;
        std::exception_ptr thrown;
    } call{take, nullptr};
    auto callback = [](const Record* record, void* userdata) {
        auto& own = *static_cast<Call*>(userdata);
        try {
            own.take(*record);
        } catch (...) {
            own.thrown = std::current_exception();
        }
    };
    auto status = function(handle, key, callback, &call);
    if (call.thrown) std::rethrow_exception(call.thrown);
    return status == ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
}

// A handle of the C library that is destroyed with its owner.
class Handle {
public:
    Handle() { rocprof_trace_decoder_create_handle(&raw); }
    ~Handle() { rocprof_trace_decoder_destroy_handle(raw); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;

    rocprof_trace_decoder_handle_t raw{};
};

// One loaded code object. It has a handle to itself, so that any id will do, 0 included.
class Object {
public:
    Object(const void* data, uint64_t data_size, uint64_t address, uint64_t size)
        : load_address(address), load_size(size) {
        auto status = rocprof_trace_decoder_codeobj_load(handle.raw, OWN_ID, 0, 0, data, data_size);
        if (status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS)
            throw std::runtime_error("not an AMDGPU code object");
        ask(att_decoder_list_functions, handle.raw, OWN_ID, [this](const att_decoder_function_t& found) {
            functions[found.address] = {found.name, found.file_offset, found.address, found.size};
        });
        ask(att_decoder_list_markers, handle.raw, OWN_ID, [this](const att_decoder_marker_t& found) {
            auto kind = static_cast<FuncmapEntryKind>(found.kind);
            auto entry = std::make_shared<const FuncmapEntry>(
                FuncmapEntry{kind, found.id, found.name, found.source, found.payload_words});
            markers.entries.push_back(entry);
            if (kind != FuncmapEntryKind::Kernel) markers.by_id[found.id] = entry;
        });
    }

    std::unique_ptr<Instruction> instruction(code_object_id_t id, uint64_t vaddr) const {
        std::unique_ptr<Instruction> result;
        rocprofiler_thread_trace_decoder_pc_t pc{vaddr, OWN_ID};
        ask(att_decoder_get_instruction, handle.raw, pc, [&](const att_decoder_instruction_t& found) {
            result = std::make_unique<Instruction>(Instruction{
                found.text, found.source, found.file_offset, vaddr, found.size, load_address + vaddr, id});
        });
        return result;
    }

    bool holds(uint64_t address) const { return address >= load_address && address - load_address < load_size; }

    const uint64_t load_address;
    const uint64_t load_size;
    std::map<uint64_t, SymbolInfo> functions;
    Funcmap markers;

private:
    static constexpr uint64_t OWN_ID = 1;
    Handle handle;
};

}  // namespace detail

// Code objects by id. An offset is an ELF virtual address.
class CodeobjMap {
public:
    virtual ~CodeobjMap() = default;

    // Copies a code object, in place of any with the same id. Throws if the bytes are none.
    void addDecoder(const void* data, size_t data_size, code_object_id_t id, uint64_t load_addr,
                    uint64_t load_size) {
        objects[id] = std::make_shared<const detail::Object>(data, data_size, load_addr, load_size);
    }

    // The same, from a file.
    void addDecoder(const char* path, code_object_id_t id, uint64_t load_addr, uint64_t load_size) {
        std::ifstream file(path, std::ios::binary);
        if (!file) throw std::runtime_error(std::string("cannot open ") + path);
        std::string bytes(std::istreambuf_iterator<char>(file), {});
        addDecoder(bytes.data(), bytes.size(), id, load_addr, load_size);
    }

    // Whether there was such an object.
    bool removeDecoderbyId(code_object_id_t id) { return objects.erase(id) != 0; }

    // Null if there is no instruction there.
    std::unique_ptr<Instruction> get(code_object_id_t id, uint64_t offset) const {
        auto object = find(id);
        return object ? object->instruction(id, offset) : nullptr;
    }

    // The name of the function that starts at `offset`, or null. It lasts as long as the object.
    const char* getSymbolName(code_object_id_t id, uint64_t offset) const {
        auto object = find(id);
        if (!object) return nullptr;
        auto function = object->functions.find(offset);
        return function == object->functions.end() ? nullptr : function->second.name.c_str();
    }

    // The functions of one object by their offsets. An unknown id has none.
    std::map<uint64_t, SymbolInfo> getSymbolMap(code_object_id_t id) const {
        auto object = find(id);
        return object ? object->functions : std::map<uint64_t, SymbolInfo>{};
    }

    // Throws std::out_of_range for an unknown id.
    const Funcmap& getFuncmap(code_object_id_t id) const { return objects.at(id)->markers; }

    // Null if either id is unknown.
    Funcmap::EntryPtr getMarker(code_object_id_t id, uint32_t marker_id) const {
        auto object = find(id);
        return object ? object->markers.find(marker_id) : nullptr;
    }

protected:
    const detail::Object* find(code_object_id_t id) const {
        auto found = objects.find(id);
        return found == objects.end() ? nullptr : found->second.get();
    }

    std::map<code_object_id_t, std::shared_ptr<const detail::Object>> objects;
};

// Code objects by id, and also by the GPU addresses at which they are loaded.
class CodeobjAddressTranslate : public CodeobjMap {
public:
    using CodeobjMap::getSymbolMap;
    using CodeobjMap::getSymbolName;

    // Whether there was such an object at that address.
    bool removeDecoder(code_object_id_t id, uint64_t load_addr) {
        auto object = find(id);
        return object && object->load_address == load_addr && removeDecoderbyId(id);
    }

    // Null if there is no instruction at this GPU address.
    std::unique_ptr<Instruction> get(uint64_t address) const {
        auto [id, offset] = translate(address);
        return CodeobjMap::get(id, offset);
    }

    // The instruction at a PC. With id 0, `offset` is a GPU address.
    std::unique_ptr<Instruction> get(code_object_id_t id, uint64_t offset) const {
        return id == 0 ? get(offset) : CodeobjMap::get(id, offset);
    }

    // The name of the function that starts at this GPU address, or null.
    const char* getSymbolName(uint64_t address) const {
        auto [id, offset] = translate(address);
        return getSymbolName(id, offset);
    }

    // The functions of all objects by their GPU addresses.
    std::map<uint64_t, SymbolInfo> getSymbolMap() const {
        std::map<uint64_t, SymbolInfo> all;
        for (const auto& [id, object] : objects)
            for (const auto& [offset, function] : object->functions) all[object->load_address + offset] = function;
        return all;
    }

private:
    // The id and the offset of a GPU address, or 0 and the address itself.
    std::pair<code_object_id_t, uint64_t> translate(uint64_t address) const {
        for (const auto& [id, object] : objects)
            if (object->holds(address)) return {id, address - object->load_address};
        return {0, address};
    }
};

}  // namespace rocprof_trace_decoder::codeobj

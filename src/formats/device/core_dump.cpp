#include "formats/device/core_dump.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.hpp"
#include "formats/elf/elf_file.hpp"

namespace cuwhy {
namespace {

constexpr std::string_view table_entry = "core dump table";
using Index = std::array<std::uint32_t, 3>;

// These are the starts of the tables' entries, which later drivers make longer.
struct LaneEntry {
  std::uint64_t instruction, offset;
  std::uint32_t lane;
  Index thread;
  std::uint32_t exception, depth;
};
struct WarpEntry {
  std::uint64_t instruction;
  std::array<std::uint32_t, 4> unused;
  std::uint32_t has_instruction, padding;
};
struct BlockEntry {
  std::uint64_t grid;
  Index block;
  std::uint32_t padding;
};
struct GridEntry {
  std::uint64_t grid, context, function, entry;
};
struct SmEntry {
  std::uint32_t number, padding, exception, has_instruction;
  std::uint64_t instruction;
};

// The argument is a CUDBGException_t.
int status_of_exception(std::uint32_t exception) {
  switch (exception) {
    case 1:
    case 5:
    case 10:
    case 14: return 700;
    case 4: return 715;
    case 6:
    case 11: return 716;
    case 7: return 717;
    case 8: return 718;
    case 9: return 714;
    case 12: return 710;
    default: return 719;
  }
}

class DumpReader {
 public:
  explicit DumpReader(const Bytes& bytes) : sections_(ElfFile(bytes).sections()) {}

  [[nodiscard]] std::optional<DumpedFault> read() const {
    for (const Section& section : sections_) {
      if (!section.name.starts_with(".cudbg.lntbl.")) continue;
      for (const LaneEntry& lane : entries<LaneEntry>(section)) {
        if (lane.exception != 0) return fault_of_lane(lane, section.name);
      }
    }
    for (const Section& section : sections_) {
      if (!section.name.starts_with(".cudbg.smtbl.")) continue;
      for (const SmEntry& sm : entries<SmEntry>(section)) {
        if (sm.exception != 0 && sm.has_instruction != 0) return fault_at(sm.exception, sm.instruction, sm.instruction);
      }
    }
    return std::nullopt;
  }

 private:
  template <typename Entry>
  static std::vector<Entry> entries(const Section& section) {
    std::vector<Entry> read;
    const Bytes table = section.bytes.loaded(table_entry);
    for (std::uint64_t at = 0; section.entry_size >= sizeof(Entry) && table.holds(at, section.entry_size);
         at += section.entry_size)
      read.push_back(table.get<Entry>(at, table_entry));
    return read;
  }

  // `place` is as in "dev0.sm3.cta1", and a table is named after the places that hold it.
  template <typename Entry>
  [[nodiscard]] std::vector<Entry> table(std::string_view kind, std::string_view place) const {
    const auto section = std::ranges::find(sections_, fmt::format(".cudbg.{}.{}", kind, place), &Section::name);
    return section != sections_.end() ? entries<Entry>(*section) : std::vector<Entry>();
  }

  template <typename Entry>
  [[nodiscard]] Entry entry_for(std::string_view kind, std::string_view place, std::string_view part) const {
    const std::vector<Entry> all = table<Entry>(kind, before(place, part));
    const auto index = static_cast<std::uint64_t>(leading_integer(after(place, part)).value_or(-1));
    return index < all.size() ? all[index] : Entry{};
  }

  [[nodiscard]] DumpedFault fault_of_lane(const LaneEntry& lane, std::string_view section_name) const {
    const std::string_view place = after(section_name, "lntbl.");
    const auto warp = entry_for<WarpEntry>("wptbl", place, ".wp");
    const auto block = entry_for<BlockEntry>("ctatbl", place, ".cta");
    const std::uint64_t instruction = warp.has_instruction != 0 ? warp.instruction : lane.instruction;
    const std::vector<GridEntry> grids = table<GridEntry>("gridtbl", before(place, "."));
    const auto grid = std::ranges::find(grids, block.grid, &GridEntry::grid);
    DumpedFault fault = fault_at(lane.exception, instruction, grid != grids.end() ? grid->entry : instruction);
    fault.thread = fmt::format("thread ({}) of block ({})", fmt::join(lane.thread, ", "), fmt::join(block.block, ", "));
    return fault;
  }

  [[nodiscard]] DumpedFault fault_at(std::uint32_t exception, std::uint64_t instruction,
                                     std::uint64_t in_kernel) const {
    return {status_of_exception(exception), find_function(in_kernel).value_or(CubinFunction{}).symbol, "", instruction,
            find_function(instruction)};
  }

  [[nodiscard]] std::optional<CubinFunction> find_function(std::uint64_t address) const {
    for (const Section& section : sections_) {
      if (!section.name.starts_with(".cudbg.relfimg.") || !ElfFile::is_elf(section.bytes)) continue;
      if (std::optional<CubinFunction> found = function_at(section.bytes, address)) return found;
    }
    return std::nullopt;
  }

  std::vector<Section> sections_;
};

}  // namespace

bool is_gpu_core_dump(std::string_view head) {
  constexpr std::string_view core_for_cuda("\4\0\xBE\0", 4);
  return head.size() >= 20 && head.starts_with("\177ELF") && head.substr(16, 4) == core_for_cuda;
}

std::optional<DumpedFault> read_core_dump(const Bytes& bytes) { return DumpReader(bytes).read(); }

}  // namespace cuwhy

#include "collect/core_dump.hpp"

#include "formats/device/core_dump.hpp"
#include "symbols/demangle.hpp"
#include "symbols/device_lines.hpp"

namespace cuwhy {

bool is_core_dump_file(const Host& host, const std::string& path) {
  // Opening a pipe here would take its writer from the reader of the log.
  if (host.status(path).value_or({}).kind != FileKind::Regular) return false;
  const Result<Bytes> file = host.open_file(path);
  const Result<std::string> head = file ? reading([&file] { return file->text(0, 20, "ELF header"); }) : file.error();
  return head && is_gpu_core_dump(*head);
}

Result<FaultSite> read_core_dump_file(const Host& host, const std::string& path) {
  const Result<Bytes> file = host.open_file(path);
  if (!file) return file.error();
  const Result<std::optional<DumpedFault>> dump = reading([&file] { return read_core_dump(*file); });
  if (!dump) return dump.error();
  if (!*dump) return Error{"this GPU core dump shows no fault; cuda-gdb can show what was running"};
  const DumpedFault& fault = **dump;
  FaultSite site{
      .kernel = demangle(fault.kernel), .is_confirmed = true, .status = fault.status, .thread = fault.thread};
  if (!fault.function) return site;
  const Frame place = device_line(fault.function->cubin, "", fault.instruction);
  if (fault.function->symbol == fault.kernel) site.offset = fault.instruction - fault.function->address;
  site.file = place.file;
  site.line = place.line;
  return site;
}

}  // namespace cuwhy

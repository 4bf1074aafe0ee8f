#include "formats/device/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

namespace cuwhy {
namespace {

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t packed_size;
  std::uint32_t options_offset;
  std::uint16_t minor;
  std::uint16_t major;
  std::uint32_t architecture;
  std::uint64_t source_name;
  std::uint64_t flags;
  std::uint64_t obfuscation;
  std::uint64_t unpacked_size;
};

enum EntryFlag : std::uint64_t {
  Lz4Block = 0x2000,
  ZstdFrame = 0x8000,
  Obfuscated = 0x10000,
  SuffixA = 0x100000,
  SuffixF = 0x200000,
};

Image image_of(const EntryHeader& header) {
  Image image{.kind = ImageKind::Other, .architecture = static_cast<int>(header.architecture & 0xFFFFU)};
  if (header.kind == 1) image.kind = ImageKind::Ptx;
  if (header.kind == 2) image.kind = ImageKind::MachineCode;
  if (header.kind == 8) image.kind = ImageKind::LinkTimeIr;
  if ((header.flags & SuffixA) != 0) image.suffix = "a";
  if ((header.flags & SuffixF) != 0) image.suffix = "f";
  if (image.kind == ImageKind::Ptx) image.ptx_version = header.major * 10 + header.minor;
  image.zstd = (header.flags & ZstdFrame) != 0;
  return image;
}

FatbinEntry::Packing packing_of(const EntryHeader& header) {
  if ((header.flags & Obfuscated) != 0) return FatbinEntry::Packing::Obfuscated;
  if ((header.flags & ZstdFrame) != 0) return FatbinEntry::Packing::Zstd;
  return (header.flags & Lz4Block) != 0 ? FatbinEntry::Packing::Lz4 : FatbinEntry::Packing::None;
}

}  // namespace

Fatbin read_fatbin(const Bytes& bytes, std::uint64_t offset) {
  constexpr std::string_view entry_name = "fatbin entry";
  const auto container = bytes.get<ContainerHeader>(offset, "fatbin container");
  if (container.magic != 0xBA55ED50 || container.header_size != sizeof container)
    bytes.fail(offset, "fatbin container", "is not valid");
  const Bytes entries = bytes.slice(offset + sizeof container, container.entries_size, "fatbin container");
  Fatbin fatbin{.size = sizeof container + entries.size()};
  for (std::uint64_t at = 0; at < entries.size();) {
    const auto header = entries.get<EntryHeader>(at, entry_name);
    if (header.header_size < sizeof header || header.kind == 0)
      entries.fail(at, entry_name, "has an impossible header");
    if (fatbin.entries.size() == 65536) entries.fail(0, "fatbin container", "has too many entries");
    Bytes payload = entries.slice(at + header.header_size, header.payload_size, entry_name);
    const FatbinEntry::Packing packing = packing_of(header);
    const bool packed = packing == FatbinEntry::Packing::Lz4 || packing == FatbinEntry::Packing::Zstd;
    if (packed && header.unpacked_size > largest_unpacked_entry)
      entries.fail(at, entry_name, "unpacks to more than 2 GiB");
    if (packed) payload = payload.slice(0, header.packed_size, entry_name);
    fatbin.entries.push_back(
        {image_of(header), packing, packed ? header.unpacked_size : header.payload_size, std::move(payload)});
    at += header.header_size + header.payload_size;
  }
  return fatbin;
}

Bytes FatbinEntry::unpack() const {
  if (packing == Packing::None) return payload;
  const std::string packed = payload.text(0, payload.size(), "compressed fatbin entry");
  std::string plain(unpacked_size, '\0');
  // The context is reused: making one queries the CPU, which in a VM takes longer than unpacking a small image.
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const std::size_t length =
      packing == Packing::Zstd
          ? ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(), packed.data(), packed.size())
          : static_cast<std::size_t>(LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()),
                                                         static_cast<int>(plain.size())));
  if (length > plain.size()) payload.fail(0, "compressed fatbin entry", "does not unpack");
  plain.resize(length);
  return Bytes::in_memory(std::move(plain));
}

}  // namespace cuwhy

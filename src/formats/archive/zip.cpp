#include "formats/archive/zip.hpp"

#include <unzip.h>

#include "formats/archive/deflated.hpp"

namespace cuwhy {
namespace {

// Lets minizip read from Bytes, and so from inside another zip.
struct ZipCursor {
  const Bytes& bytes;
  std::uint64_t position = 0;
  bool ran_out = false;  // minizip takes a short read for zeros

  static ZipCursor& of(voidpf stream) { return *static_cast<ZipCursor*>(stream); }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](voidpf self, const void* /*name*/, int /*mode*/) { return self; };
    table.zclose_file = table.zerror_file = [](voidpf /*self*/, voidpf /*stream*/) { return 0; };
    table.ztell64_file = [](voidpf self, voidpf /*stream*/) -> ZPOS64_T { return of(self).position; };
    table.zseek64_file = [](voidpf self, voidpf /*stream*/, ZPOS64_T offset, int origin) -> long {
      ZipCursor& cursor = of(self);
      if (origin == ZLIB_FILEFUNC_SEEK_END) cursor.position = cursor.bytes.size();
      cursor.position = origin == ZLIB_FILEFUNC_SEEK_SET ? offset : cursor.position + offset;
      return 0;
    };
    table.zread_file = [](voidpf self, voidpf /*stream*/, void* into, uLong size) -> uLong {
      ZipCursor& cursor = of(self);
      // No exception may cross minizip's C frames.
      const auto length = reading([&] {
        cursor.bytes.read(cursor.position, {static_cast<char*>(into), size}, "zip");
        return size;
      });
      cursor.position += length ? size : 0;
      cursor.ran_out = cursor.ran_out || !length;
      return length ? size : 0;
    };
    return table;
  }
};

ZipMember describe_current_member(unzFile archive, const Bytes& zip, const ZipCursor& cursor) {
  unz_file_info64 info{};
  std::string name(4096, '\0');
  if (unzGetCurrentFileInfo64(archive, &info, name.data(), static_cast<uLong>(name.size()), nullptr, 0, nullptr, 0) !=
      UNZ_OK) {
    zip.fail(cursor.position, "zip directory entry", "is not valid");
  }
  name.resize(std::min<std::size_t>(info.size_filename, name.size()));
  ZipMember member{name,
                   info.uncompressed_size,
                   0,
                   info.compressed_size,
                   static_cast<std::uint32_t>(info.crc),
                   info.compression_method == Z_DEFLATED};
  if ((info.flag & 1U) != 0) {
    member.problem = "is encrypted";
  } else if (!member.is_deflated && info.compression_method != 0) {
    member.problem = "is compressed by a method other than deflate; unpack the archive first";
  } else if (member.is_deflated && member.size > largest_unpacked_entry) {
    member.problem = "unpacks to more than 2 GiB; unpack the archive first";
  } else if (unzOpenCurrentFile2(archive, nullptr, nullptr, 1) != UNZ_OK) {
    member.problem = "has a header that is not valid";
  } else {
    member.data_offset = unzGetCurrentFileZStreamPos64(archive);
    unzCloseCurrentFile(archive);
  }
  if (!member.problem.empty()) member.data_offset = unzGetOffset64(archive);
  return member;
}

}  // namespace

bool is_zip(const Bytes& bytes) { return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6"); }

std::vector<ZipMember> list_zip(const Bytes& zip) {
  if (zip.starts_with("PK\5\6")) return {};
  ZipCursor cursor{zip};
  zlib_filefunc64_def functions = cursor.functions();
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen2_64("", &functions), unzClose);
  if (!archive || cursor.ran_out)
    zip.fail(zip.size(), "end of the zip directory", "is missing: the file is cut short or damaged");
  std::vector<ZipMember> members;
  for (int status = unzGoToFirstFile(archive.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(archive.get())) {
    // minizip runs past the last entry of a directory that claims exactly 65,535.
    if (status != UNZ_OK && members.size() >= 0xFFFF) break;
    if (status != UNZ_OK) zip.fail(cursor.position, "zip directory entry", "is not valid");
    ZipMember member = describe_current_member(archive.get(), zip, cursor);
    if (!member.name.ends_with('/')) members.push_back(std::move(member));
  }
  return members;
}

Bytes open_zip_member(const Bytes& zip, const ZipMember& member) {
  if (!member.problem.empty()) zip.fail(member.data_offset, "zip member", member.problem);
  Bytes stored = zip.slice(member.data_offset, member.packed_size, "zip member");
  return member.is_deflated ? inflate_on_demand(std::move(stored), member.size, member.crc) : stored;
}

}  // namespace cuwhy

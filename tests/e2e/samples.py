"""Writes small binaries from their descriptions, so that `check` is tested without a toolkit or a cross-compiler."""

import io
import struct
import zipfile

SUFFIX_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}


def ptx(architecture, kernel="blur", version="8.0"):
    return f".version {version}\n.target sm_{architecture}\n.visible .entry {kernel}()\n{{\nret;\n}}\n".encode()


def fatbin(*images, kernel="blur"):
    """An image is "sm_90a" or "compute_75". Each holds PTX text, which is all that a kernel's name needs."""
    entries = b""
    for image in images:
        kind, target = image.split("_")
        number = target.rstrip("af")
        payload = ptx(target, kernel).ljust(256 if kind == "compute" else 9000, b"\0")
        fields = (1 if kind == "compute" else 2, 0x101, 64, len(payload), 0, 0, 0, 8, int(number))
        entries += struct.pack("<HHIQIIHHI8xQ16x", *fields, SUFFIX_FLAGS[target[len(number) :]]) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def dll(imports=(), delayed=(), code=b"", is_program=False):
    """A 64-bit PE file. Its first section holds the import tables, at address 0x1000."""
    names, normal, late = b"", b"", b""
    for name in [*imports, *delayed]:
        address = 0x1200 + len(names)
        names += name.encode() + b"\0"
        if name in imports:
            normal += struct.pack("<5I", 0x11F0, 0, 0, address, 0x11F0)
        else:
            late += struct.pack("<8I", 1, address, 0, 0, 0x11F0, 0, 0, 0)
    tables = (normal.ljust(0x100, b"\0") + late.ljust(0x100, b"\0") + names).ljust(0x400, b"\0")
    directories = bytearray(128)
    struct.pack_into("<I", directories, 8, 0x1000)
    struct.pack_into("<I", directories, 104, 0x1100)
    header = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 64) + b"PE\0\0"
    header += struct.pack("<HH12xHH", 0x8664, 2, 240, 0 if is_program else 0x2000)
    header += struct.pack("<H106xI", 0x20B, 16) + directories
    header += struct.pack("<8s4I12xI", b".rdata", 0x400, 0x1000, 0x400, 0x200, 0x40000040)
    header += struct.pack("<8s4I12xI", b".nv_fatb", len(code), 0x2000, len(code), 0x600, 0x40000040)
    return header.ljust(0x200, b"\0") + tables + code


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def cuda_elf(kind, sections):
    """An ELF file for the GPU. A section is its name, type, link, size of an entry and content."""
    names = b"\0.shstrtab\0" + b"".join(section[0].encode() + b"\0" for section in sections)
    body, headers = b"", bytes(64)
    for name, section_type, link, entry_size, content in [(".shstrtab", 3, 0, 0, names), *sections]:
        place = (names.index(name.encode() + b"\0"), section_type, 0, 0, 64 + len(body), len(content))
        headers += struct.pack("<IIQQQQIIQQ", *place, link, 0, 1, entry_size)
        body += content
    fields = (kind, 190, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections) + 2, 1)
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQIHHHHHH", *fields) + body + headers


def gpu_core_dump(exception):
    """Thread 5 of block (9, 1, 0) stands 0x30 bytes into the kernel `scale`."""
    start = 0x7F0000100000
    symbols = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 1, start, 0x100)
    cubin = cuda_elf(2, [(".strtab", 3, 0, 0, b"\0_Z5scalePf\0"), (".symtab", 2, 2, 24, symbols)])
    tables = {
        "gridtbl.dev0": struct.pack("<4Q", 7, 0, 0, start),
        "ctatbl.dev0.sm0": struct.pack("<Q4I", 7, 9, 1, 0, 0),
        "wptbl.dev0.sm0.cta0": struct.pack("<Q16xII", start + 0x30, 1, 0),
        "lntbl.dev0.sm0.cta0.wp0": struct.pack("<2Q6I", start + 0x80, 0x80, 5, 5, 0, 0, exception, 0),
        "relfimg.dev0.ctx0": cubin,
    }
    return cuda_elf(4, [(f".cudbg.{name}", 0x80000001, 0, len(table), table) for name, table in tables.items()])

#include "collect/inventory.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "formats/archive/zip.hpp"

namespace cuwhy {
namespace {

std::string extension_of(std::string_view path) {
  const std::string name = lower_case(file_name(path));
  return contains(name, ".") ? name.substr(name.rfind('.') + 1) : "";
}

// These text and source files make up most of a Python environment, and opening them would dominate a scan.
bool is_surely_not_binary(std::string_view path) {
  return one_of<std::string_view>(extension_of(path), {"py", "pyc", "pyi", "h", "hpp", "cuh", "c", "cpp", "cu", "txt",
                                                       "md", "json", "html", "js", "cmake", "debug"});
}

// The extension decides which zips are worth opening, because model checkpoints and documents are zips too.
bool is_named_like_an_archive(std::string_view path) {
  return one_of<std::string_view>(extension_of(path), {"whl", "zip", "egg", "jar", "nupkg"});
}

// Returns whether a file in no known format counts as damaged. A .so file counts only if it is empty or starts with
// zeros, because it can also be a linker script.
bool must_be_binary(std::string_view path, const Bytes& bytes) {
  const bool library = extension_of(path) == "so" || Version::parse(after(file_name(path), ".so.")).has_value();
  const bool is_blank = bytes.size() == 0 || bytes.starts_with({"\0\0\0\0", 4});
  return one_of<std::string_view>(extension_of(path), {"dll", "pyd", "cubin", "fatbin", "whl"}) ||
         (library && is_blank);
}

}  // namespace

void Inventory::add_named(const std::string& path) {
  if (host_.status(path).value_or({}).kind != FileKind::Folder) {
    by_real_path_.erase(host_.real_path(path).value_or(path));
    add_file(path, Role::Named, path);
    return;
  }
  items_.emplace_back().binary = {.path = path, .origin = path, .format = "folder"};
  add_folder(path, path);
}

Inventory::Item& Inventory::add_dependency(const std::string& path, const std::string& origin) {
  return add_file(path, Role::Dependency, origin);
}

std::vector<Inventory::Item*> Inventory::called(const std::string& name, const std::string& origin) const {
  std::vector<Item*> found;
  const auto [first, last] = by_origin_and_name_.equal_range({origin, lower_case(name)});
  for (auto entry = first; entry != last; ++entry) add_once(found, entry->second);
  return found;
}

Inventory::Item& Inventory::add_file(const std::string& path, Role role, const std::string& origin) {
  const std::string real_path = host_.real_path(path).value_or(path);
  if (const auto known = by_real_path_.find(real_path); known != by_real_path_.end()) return *known->second;
  Item& item = add_bytes(path, host_.open_file(path), role, origin, 0);
  if (&item == &not_a_binary_) return item;
  by_real_path_[real_path] = &item;
  // A packaged library's real name carries its whole version.
  const std::string suffix(after(file_name(real_path), ".so."));
  if (!item.binary.product.empty() && item.binary.version.empty() && contains(suffix, "."))
    item.binary.version = suffix;
  return item;
}

Inventory::Item& Inventory::add_bytes(const std::string& path, const Result<Bytes>& bytes, Role role,
                                      const std::string& origin, int zip_depth) {
  if (progress_) progress_(files_read_, path);
  ++files_read_;
  const Result<std::string> format = bytes ? reading([&bytes] { return binary_format(*bytes); }) : bytes.error();
  const bool is_wanted_zip = format && *format == "zip" && (role == Role::Named || is_named_like_an_archive(path));
  const bool is_other = format && (format->empty() || (*format == "zip" && !is_wanted_zip));
  if (is_other && role == Role::Contained && !must_be_binary(path, *bytes)) return not_a_binary_;

  Item& item = items_.emplace_back();
  if (format && !is_other && !is_wanted_zip) static_cast<BinaryContents&>(item) = read_binary(path, *bytes);
  item.is_in_zip = zip_depth > 0;
  item.binary.path = path;
  item.binary.role = role;
  item.binary.origin = origin;
  if (!format) item.binary.error = format.error().message;
  if (is_other) {
    item.binary.error =
        bytes->size() == 0
            ? "it is empty"
            : "its start, at offset 0x0, is not that of a program, library, archive, fatbin, cubin, PTX or zip";
    if (bytes->starts_with("#!"))
      item.binary.error = "it is a script; name the program that it runs, or its Python environment's folder";
  }
  if (is_wanted_zip) add_zip(item, *bytes, zip_depth + 1);
  return item;
}

void Inventory::add_folder(const std::string& folder, const std::string& origin) {
  const Observed<std::vector<std::string>> names = host_.list_folder(folder);
  if (names.is_unknown())
    items_.emplace_back().binary = {.path = folder, .role = Role::Contained, .origin = origin, .error = names.reason()};
  // In a root file system, proc, sys and dev hold no real files and are skipped.
  const bool is_root = host_.exists(join_path(folder, "proc/self"));
  std::vector<std::string> links;
  for (const std::string& name : names.value_or({})) {
    const std::string path = join_path(folder, name);
    const FileStatus file =
        is_surely_not_binary(name) ? FileStatus{FileKind::Other} : host_.status(path).value_or({FileKind::Other});
    if (file.kind == FileKind::Folder && !file.is_link &&
        !(is_root && one_of<std::string_view>(name, {"proc", "sys", "dev"})))
      add_folder(path, origin);
    if (file.kind == FileKind::Regular && file.is_link) links.push_back(path);
    if (file.kind == FileKind::Regular && !file.is_link) index(name, add_file(path, Role::Contained, origin));
  }
  // Links come last, so that each file is reported under its own name.
  // A link that leaves an unpacked image is skipped, because its target belongs to the machine that runs cuwhy.
  const bool is_image = !links.empty() && host_.exists(join_path(origin, "etc/os-release"));
  for (const std::string& link : links) {
    const bool stays_inside =
        host_.real_path(link).value_or("").starts_with(join_path(host_.real_path(origin).value_or(origin), ""));
    if (stays_inside || !is_image) index(file_name(link), add_file(link, Role::Contained, origin));
  }
}

void Inventory::add_zip(Item& zip, const Bytes& bytes, int depth) {
  constexpr int deepest = 2;
  zip.binary.format = "zip";
  const Result<std::vector<ZipMember>> members =
      depth <= deepest ? reading([&bytes] { return list_zip(bytes); })
                       : Error{"archives are nested more than 2 deep; unpack the outer one"};
  if (!members) {
    zip.binary.error = members.error().message;
    return;
  }
  for (const ZipMember& member : *members) {
    if (is_surely_not_binary(member.name)) continue;
    const Result<Bytes> content = reading([&] { return open_zip_member(bytes, member); });
    index(file_name(member.name),
          add_bytes(join_path(zip.binary.path, member.name), content, Role::Contained, zip.binary.origin, depth));
  }
}

void Inventory::index(const std::string& name, Item& item) {
  if (&item == &not_a_binary_) return;
  by_origin_and_name_.insert({{item.binary.origin, lower_case(name)}, &item});
  if (!item.linkage.soname.empty())
    by_origin_and_name_.insert({{item.binary.origin, lower_case(item.linkage.soname)}, &item});
}

}  // namespace cuwhy

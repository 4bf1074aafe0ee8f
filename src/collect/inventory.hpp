// Reads the binaries in files, folders and zips, each once.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "formats/binary_reader.hpp"
#include "host/host.hpp"

namespace cuwhy {

// A progress callback receives the number of files read so far and the path of the next file.
using Progress = std::function<void(std::uint64_t, const std::string&)>;

class Inventory {
 public:
  struct Item : BinaryContents {
    bool is_in_zip = false;
    bool is_resolved = false;
  };

  Inventory(const Host& host, Progress progress) : host_(host), progress_(std::move(progress)) {}

  void add_named(const std::string& path);
  Item& add_dependency(const std::string& path, const std::string& origin);

  // Returns the files with this file name or SONAME inside the folder or zip `origin`.
  [[nodiscard]] std::vector<Item*> called(const std::string& name, const std::string& origin) const;
  [[nodiscard]] std::deque<Item>& items() { return items_; }
  [[nodiscard]] std::uint64_t files_read() const { return files_read_; }

 private:
  Item& add_file(const std::string& path, Role role, const std::string& origin);
  Item& add_bytes(const std::string& path, const Result<Bytes>& bytes, Role role, const std::string& origin,
                  int zip_depth);
  void add_folder(const std::string& folder, const std::string& origin);
  void add_zip(Item& zip, const Bytes& bytes, int depth);
  void index(const std::string& name, Item& item);

  const Host& host_;
  Progress progress_;
  std::uint64_t files_read_ = 0;
  std::deque<Item> items_;
  Item not_a_binary_;
  std::map<std::string, Item*> by_real_path_;
  std::multimap<std::pair<std::string, std::string>, Item*> by_origin_and_name_;
};

}  // namespace cuwhy

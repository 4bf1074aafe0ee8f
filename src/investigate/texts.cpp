#include "investigate/texts.hpp"

#include <fmt/format.h>

#include "base/path.hpp"
#include "base/text.hpp"
#include "collect/core_dump.hpp"
#include "collect/identity.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/series/digest.hpp"
#include "formats/log/log_reader.hpp"
#include "formats/log/text_stream.hpp"
#include "host/input.hpp"
#include "report/json.hpp"

namespace cuwhy {
namespace {

// This throws DamagedData.
Result<Facts> read_report(InputStream& text) {
  constexpr std::size_t largest = std::size_t{256} << 20U;
  std::string content;
  std::string piece(65536, '\0');
  while (const std::size_t length = text.read(piece)) {
    content.append(piece, 0, length);
    if (content.size() > largest) return Error{"it is too large for a report"};
  }
  return read_saved_report(content);
}

Result<Facts> load_report(const std::string& path) {
  Result<std::unique_ptr<InputStream>> raw = open_input(path);
  if (!raw) return raw.error();
  Result<Result<Facts>> facts = reading([&raw] {
    TextStream text(std::move(*raw));
    return read_report(text);
  });
  return facts ? std::move(*facts) : facts.error();
}

// Docker's logs are JSON too, one object to a line.
bool is_saved_report(std::string_view head) {
  return trim(head).starts_with('{') && contains_any(head, {"\"schema\"", "\"facts\"", "\"findings\""}) &&
         !trim(head).starts_with("{\"log\"");
}

// Gives the facts if the input is a saved report.
Result<std::optional<Facts>> read_input(const std::string& path, const std::string& name, bool is_only_input,
                                        LogReader& reader) {
  Result<std::unique_ptr<InputStream>> raw = open_input(path);
  if (!raw) return raw.error();
  try {
    TextStream text(std::move(*raw));
    if (text.looks_binary()) return Error{"it is not text; for a program or library, use `cuwhy check`"};
    if (trim(text.head()).empty() && text.head().size() < 8192)
      return Error{"it is empty; errors often go to standard error, so try `2>&1`"};
    if (!is_saved_report(text.head())) {
      reader.read(text, name, is_only_input ? "" : name);
      return std::optional<Facts>();
    }
    if (!is_only_input) return Error{"it is a saved report, and those are explained one at a time"};
    Result<Facts> facts = read_report(text);
    if (!facts) return facts.error();
    return std::optional(std::move(*facts));
  } catch (const DamagedData& damage) {
    return Error{damage.what()};
  }
}

std::vector<std::string> report_files(const Host& host, const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const Observed<std::vector<std::string>> names = host.list_folder(path);
    if (!names.known()) files.push_back(path);
    for (const std::string& name : names.value_or({})) {
      if (name.ends_with(".json")) files.push_back(join_path(path, name));
    }
  }
  return files;
}

Error unreadable(const std::string& name, const Error& why) {
  return {fmt::format("cannot read {}: {}", name, why.message)};
}

}  // namespace

TextFacts investigate_texts(const Host& host, const std::vector<std::string>& paths) {
  TextFacts result;
  LogReader reader;
  for (const std::string& path : paths) {
    const std::string name = path == "-" ? "standard input" : path;
    if (path != "-" && is_core_dump_file(host, path)) {
      const Result<FaultSite> site = paths.size() == 1
                                         ? read_core_dump_file(host, path)
                                         : Error{"it is a GPU core dump, and those are explained one at a time"};
      if (site) return {Facts{.identity = read_identity(host), .core_dump = *site}};
      result.errors.push_back(unreadable(name, site.error()));
      continue;
    }
    Result<std::optional<Facts>> report = read_input(path, name, paths.size() == 1, reader);
    if (report && *report) return {std::move(*report)};
    if (!report) result.errors.push_back(unreadable(name, report.error()));
  }
  if (result.errors.size() < paths.size()) std::move(reader).finish(result.facts.emplace(Facts{read_identity(host)}));
  return result;
}

TextFacts investigate_reports(const Host& host, const std::vector<std::string>& paths) {
  TextFacts result;
  SeriesBuilder builder;
  // Only the report that failed first is kept whole.
  Facts kept;
  std::optional<double> first_failure;
  for (const std::string& file : report_files(host, paths)) {
    Result<Facts> facts = load_report(file);
    if (!facts) {
      result.errors.push_back(unreadable(file, facts.error()));
      continue;
    }
    const RunDigest& run = builder.add(file_name(file), *facts, diagnose(*facts));
    if (first_failure && !(run.failed && run.failed_at < *first_failure)) continue;
    kept = std::move(*facts);
    if (run.failed) first_failure = run.failed_at;
  }
  if (builder.series().runs.size() < 2) {
    result.errors.push_back({"name at least two reports, or a folder of them"});
    return result;
  }
  kept.series = std::move(builder.series());
  result.facts = std::move(kept);
  return result;
}

}  // namespace cuwhy

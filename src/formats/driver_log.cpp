#include "formats/driver_log.hpp"

#include <re2/re2.h>

#include <map>

#include "base/text.hpp"
#include "knowledge/statuses.hpp"

namespace cuwhy {

void add_driver_message(std::string_view message, Failure& failure) {
  int& status = std::get<CallFailure>(failure.kind).status;
  // The runtime logs this for a call that never reaches the driver.
  if (status == 0 && message.starts_with("Invalid device number ")) status = status::invalid_device;
  const std::optional<std::int64_t> returned = leading_integer(after(message, "Returning "));
  if (!message.starts_with("Returning ") || !returned) {
    if (!trim(message).empty()) add_once(failure.messages, std::string(trim(message)));
  } else if (failure.came_from(StatusSource::DriverLog)) {
    status = static_cast<int>(*returned);
    failure.call = trim(before(after(message, " from "), "_"));
  }
}

std::vector<Failure> read_driver_log(std::string_view text) {
  constexpr std::size_t most_messages = 4;
  // Some messages lack their newline, so only the next heading ends one.
  static const RE2 heading(R"((?s)(.*?)(?:\[[\d:.]+\]\[(\w+)\]\[CUDA\]\[(\w)\](?:\[\w+\])? ?|$))", RE2::Latin1);
  std::vector<Failure> failures;
  std::map<std::string, Failure> open;
  std::string thread;
  std::string level;
  for (re2::StringPiece rest(text.data(), text.size()); !rest.empty();) {
    std::string message;
    const std::string writer = thread;
    const bool is_error = level == "E";
    if (!RE2::Consume(&rest, heading, &message, &thread, &level)) break;
    if (!is_error) continue;
    Failure& failure = open.try_emplace(writer, Failure{CallFailure{.source = StatusSource::DriverLog}}).first->second;
    if (failure.messages.size() == most_messages) failure.messages.erase(failure.messages.begin());
    add_driver_message(before(message, "\n"), failure);
    if (failure.status() != 0) failures.push_back(std::move(open.extract(writer).mapped()));
  }
  return failures;
}

}  // namespace cuwhy

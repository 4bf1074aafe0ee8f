#include "report/masking.hpp"

#include <map>

#include "base/text.hpp"
#include "wire/environment.hpp"

namespace cuwhy {
namespace {

bool is_name_letter(char letter) { return is_word_letter(letter) && letter != '_'; }

// Whole words only: a user called "al" must not change "invalid".
std::string mask_word(std::string text, std::string_view word, std::string_view mask) {
  for (std::size_t at = text.find(word); !word.empty() && at != std::string::npos; at = text.find(word, at)) {
    const std::size_t end = at + word.size();
    const bool whole = (at == 0 || !is_name_letter(word.front()) || !is_name_letter(text[at - 1])) &&
                       (end == text.size() || !is_name_letter(text[end]));
    if (whole) text.replace(at, word.size(), mask);
    at += whole ? mask.size() : 1;
  }
  return text;
}

std::string mask_after(std::string text, std::string_view marker, bool (*belongs)(char), std::size_t shortest,
                       std::string_view mask) {
  for (std::size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at)) {
    at += marker.size();
    std::size_t end = at;
    while (end < text.size() && belongs(text[end])) ++end;
    if (end - at >= shortest) text.replace(at, end - at, mask);
  }
  return text;
}

bool in_uuid(char letter) { return is_digit(letter) || (letter >= 'a' && letter <= 'f') || letter == '-'; }
bool in_folder_name(char letter) { return !contains("/\\ :;)`'\",\n<", {&letter, 1}); }

std::string mask_hosts(std::string text, std::span<const Identity> identities) {
  std::map<std::string_view, std::size_t> numbers;
  for (const Identity& identity : identities) numbers.try_emplace(identity.host, numbers.size() + 1);
  // In this order "gpu-1-2" comes before "gpu-1", which would leave half of it to be seen.
  for (const bool is_short_form : {false, true}) {
    for (auto entry = numbers.rbegin(); entry != numbers.rend(); ++entry) {
      text = mask_word(std::move(text), is_short_form ? before(entry->first, ".") : entry->first,
                       numbers.size() == 1 ? "<host>" : "<host" + std::to_string(entry->second) + ">");
    }
  }
  return text;
}

bool is_variable_name(std::string_view name) {
  return name.size() > 2 && std::ranges::all_of(name, [](char letter) {
           return is_word_letter(letter) && (letter < 'a' || letter > 'z');
         });
}

}  // namespace

std::string mask_quoted_values(std::string_view line) {
  std::vector<std::string> words;
  bool follows_option = false;
  for (const std::string_view word : split(line, " ")) {
    const std::string_view name = before(word, "=");
    const bool is_option = name.starts_with("--") && name.size() > 2 && is_word_letter(name[2]) && name != "--gpus";
    if (follows_option && !word.starts_with('-')) {
      words.emplace_back("<value>");
    } else if (name != word && (is_option || (is_variable_name(name) && !wire::bears_on_cuda(name)))) {
      words.push_back(std::string(name) + "=<value>");
    } else {
      words.push_back(contains(word, "://") ? std::string(before(word, "://")) + "://<address>" : std::string(word));
    }
    follows_option = is_option && name == word;
  }
  return join(words, " ");
}

std::string mask_private_text(std::string text, std::span<const Identity> identities) {
  for (const Identity& identity : identities) {
    if (identity.home.size() > 1) text = mask_word(std::move(text), identity.home, "~");
  }
  for (const char* homes : {"/home/", "/Users/", "\\Users\\"})
    text = mask_after(std::move(text), homes, in_folder_name, 1, "<user>");
  text = mask_hosts(std::move(text), identities);
  for (const Identity& identity : identities) {
    if (identity.user != "root" && identity.user != "user") text = mask_word(std::move(text), identity.user, "<user>");
  }
  for (const char* prefix : {"GPU-", "MIG-"}) text = mask_after(std::move(text), prefix, in_uuid, 6, "<uuid>");
  return mask_after(std::move(text), "Serial Number: ", is_word_letter, 1, "<serial>");
}

}  // namespace cuwhy

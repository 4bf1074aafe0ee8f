#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

// Splits at every character that is in `separators`, and keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::vector<std::string_view> split_lines(std::string_view text);
std::vector<std::string_view> split_words(std::string_view text);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

bool contains(std::string_view text, std::string_view part);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);

// Returns the text after the first `marker`, or empty text if there is no marker.
std::string_view after(std::string_view text, std::string_view marker);
// Returns the text before the first `marker`, or the whole text if there is no marker.
std::string_view before(std::string_view text, std::string_view marker);

// Returns nullopt unless the whole text is one integer.
std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);
std::optional<std::int64_t> leading_integer(std::string_view text, int base = 10);

void append_utf8(std::string& text, char32_t character);

bool is_digit(char letter);
bool is_word_letter(char letter);

template <typename T>
bool one_of(const T& value, std::initializer_list<T> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

template <typename T>
void add_once(std::vector<T>& items, T item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

}  // namespace cuwhy

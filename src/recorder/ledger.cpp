#include "recorder/ledger.hpp"

#include <algorithm>
#include <utility>

#include "recorder/attachment.hpp"
#include "recorder/call_sites.hpp"
#include "recorder/hash.hpp"

namespace cuwhy::recorder {
namespace {

constexpr std::uint16_t holders_without_stack = 3;

std::size_t column_of(wire::HolderKind kind) { return static_cast<std::size_t>(kind); }
std::uint64_t in_use(const std::array<std::uint64_t, 3>& bytes) { return bytes[0] + bytes[1]; }
std::uint32_t kibibytes(std::uint64_t bytes) { return static_cast<std::uint32_t>(bytes >> 10U); }

// These Python functions go through a model layer by layer, to run, build or move it. So does an optimiser.
[[gnu::noinline]] bool walks_a_model(wire::StringId stack) {
  constexpr auto functions = std::to_array<std::string_view>(
      {"_call_impl", "forward", "backward", "_apply", "from_pretrained", "__init__", "load_state_dict", "_load"});
  for (int depth = 0; stack != 0 && depth < 128; ++depth) {
    const wire::StackNode node = node_of(stack);
    if (node.python_minor == 0) return false;
    if (std::ranges::count(functions, interned(node.name)) > 0 ||
        interned(node.file).find("/torch/optim/") != std::string_view::npos)
      return true;
    stack = node.caller;
  }
  return false;
}

}  // namespace

void Books::open(wire::Ledger& ledger, const std::atomic<std::uint64_t>& launch_clock) {
  launch_clock_ = &launch_clock;
  ledger_ = &ledger;
  for (std::uint16_t number = 0; number < holders_without_stack; ++number)
    ledger.holders[number] = {.kind = static_cast<wire::HolderKind>(number), .is_in_model = 1};
  ledger.holder_count = holders_without_stack;
  ledger.periods[0] = {now(), 0};
  ledger.period_count = 1;
}

std::uint16_t Books::find(const HolderKey& key) {
  const auto overflow = static_cast<std::uint16_t>(key.kind);
  if (key.kind == wire::HolderKind::Cache) return overflow;
  for (std::size_t place = mix(key.library, key.stack);; ++place) {
    std::uint16_t& number = index_[place % index_.size()];
    if (number == 0) {
      if (ledger_->holder_count >= wire::max_holders) return overflow;
      number = static_cast<std::uint16_t>(ledger_->holder_count);
      ledger_->holders[number] = {key.stack, key.library, key.kind, key.is_backward ? std::uint8_t{1} : std::uint8_t{0},
                                  key.is_backward || walks_a_model(key.stack) ? std::uint8_t{1} : std::uint8_t{0}};
      ledger_->lowest_kibibytes[number] = {};
      ++ledger_->holder_count;
    }
    const wire::Holder& held = ledger_->holders[number];
    if (held.stack == key.stack && held.library == key.library && held.kind == key.kind &&
        (held.is_backward != 0) == key.is_backward)
      return number;
  }
}

wire::Holder& Books::about_to_change(std::uint16_t number) {
  wire::Holder& holder = ledger_->holders[number];
  for (const wire::Mark mark : {wire::AtPeak, wire::AtShortage}) {
    if (holder.serials[mark] == ledger_->marks[mark].serial) continue;
    holder.serials[mark] = ledger_->marks[mark].serial;
    holder.marked[mark] = holder.now;
  }
  return holder;
}

void Books::mark(wire::Mark mark) {
  ledger_->marks[mark] = {ledger_->marks[mark].serial + 1, launch_clock_->load(std::memory_order_relaxed),
                          ledger_->bytes};
}

// For plain code a new step has begun once a kernel ran. Inside a model that is true of every layer, so there a step
// begins only once the code around the model has allocated something.
void Books::follow_growth(wire::Holder& holder, std::uint64_t added) {
  constexpr std::uint64_t several = 4;
  const std::uint64_t launch = launch_clock_->load(std::memory_order_relaxed);
  const std::uint64_t step = holder.is_in_model != 0 ? allocations_outside_models_ : launch;
  wire::Growth& growth = holder.growth;
  if (growth.steps == 0 || growth.has_ended != 0) {
    const std::uint32_t is_repeated = growth.is_repeated != 0 || growth.steps >= several ? 1 : 0;
    growth = {1, holder.now.bytes - added, holder.now.bytes, step, launch, 0, 0, is_repeated};
  }
  if (holder.now.bytes <= growth.to_bytes) return;
  growth.to_bytes = holder.now.bytes;
  if (step != growth.last_step && launch != growth.last_launch) ++growth.steps;
  growth.longest_gap = std::max(growth.longest_gap, launch - std::min(growth.last_launch, launch));
  growth.last_step = step;
  growth.last_launch = launch;
}

void Books::count_event() {
  ledger_->highest_in_period = std::max(ledger_->highest_in_period, in_use(ledger_->bytes));
  if (++events_in_period_ >> merges_ != 0) begin_period();
}

[[gnu::noinline]] void Books::begin_period() {
  events_in_period_ = 0;
  std::uint32_t count = std::clamp(ledger_->period_count, 1U, wire::max_periods);
  const std::uint32_t holders = std::min(ledger_->holder_count, wire::max_holders);
  ledger_->periods[count - 1].highest = std::exchange(ledger_->highest_in_period, in_use(ledger_->bytes));
  for (std::size_t number = 0; number < holders; ++number) {
    wire::Holder& holder = ledger_->holders[number];
    ledger_->lowest_kibibytes[number][count - 1] = std::exchange(holder.lowest_kibibytes, kibibytes(holder.now.bytes));
  }
  if (count == wire::max_periods) {
    count /= 2;
    ++merges_;
    for (std::size_t to = 0; to < count; ++to) {
      auto& periods = ledger_->periods;
      periods[to] = {periods[2 * to].begin, std::max(periods[2 * to].highest, periods[2 * to + 1].highest)};
      for (std::size_t number = 0; number < holders; ++number) {
        auto& lowest = ledger_->lowest_kibibytes[number];
        lowest[to] = std::min(lowest[2 * to], lowest[2 * to + 1]);
      }
    }
  }
  ledger_->periods[count] = {now(), 0};
  ledger_->period_count = count + 1;
}

std::uint16_t Books::add(const HolderKey& key, std::uint64_t bytes) {
  const std::uint16_t number = find(key);
  wire::Holder& holder = about_to_change(number);
  holder.now = {holder.now.bytes + bytes, holder.now.count + 1};
  ledger_->bytes[column_of(key.kind)] += bytes;
  driver_just_refused_ = false;
  if (holder.is_in_model == 0) ++allocations_outside_models_;
  follow_growth(holder, bytes);
  if (in_use(ledger_->bytes) > in_use(ledger_->marks[wire::AtPeak].bytes)) mark(wire::AtPeak);
  count_event();
  return number;
}

void Books::subtract(std::uint16_t number, std::uint64_t bytes) {
  wire::Holder& holder = about_to_change(number);
  holder.now = {holder.now.bytes - bytes, holder.now.count - 1};
  ledger_->bytes[column_of(holder.kind) % ledger_->bytes.size()] -= bytes;
  if (holder.now.bytes * 2 < holder.growth.to_bytes) holder.growth.has_ended = 1;
  holder.lowest_kibibytes = std::min(holder.lowest_kibibytes, kibibytes(holder.now.bytes));
  count_event();
}

void Books::note_refusal(const wire::Refusal& refusal) {
  ledger_->refusal = refusal;
  // PyTorch gives up either because the driver has just refused, or by itself under a cap.
  if (driver_just_refused_) ledger_->refusal.by_driver = 1;
  driver_just_refused_ = refusal.by_pytorch == 0;
  mark(wire::AtShortage);
}

}  // namespace cuwhy::recorder

#include "runtime/outputs.hpp"

namespace weir {

void Outputs::add(OutputChannel output) {
  if (ending_ != Ending::None) return output.channel->close(ending_);
  has_had_any_ = true;
  Output& added = all_.emplace_back(Output{std::move(output)});
  for (const FeedTarget& target : added.targets) added.feeds.emplace_back(machine_, target, *added.channel);
  if (is_live_ && !added.most_bytes) added.channel->go_live();
}

bool Outputs::drop_abandoned() {
  all_.remove_if([](const Output& output) { return output.channel->is_abandoned(); });
  return !has_had_any_ || !all_.empty();
}

std::shared_ptr<Channel> Outputs::full() const {
  for (const Output& output : all_) {
    if (!output.most_bytes && output.channel->is_full()) return output.channel;
  }
  return nullptr;
}

void Outputs::send() {
  all_.remove_if([this](const Output& output) {
    output.carries_clock ? output.channel->promise(machine_.now()) : output.channel->send();
    if (!output.most_bytes || output.channel->waiting_bytes() <= *output.most_bytes) return false;
    output.on_overflow();
    output.channel->close(Ending::Broken);
    return true;
  });
}

// A channel that may be broken off is a project's only input, which ends with it and so is never live.
void Outputs::go_live() {
  is_live_ = true;
  for (const Output& output : all_) {
    if (!output.most_bytes) output.channel->go_live();
  }
}

void Outputs::close(Ending ending) {
  ending_ = ending;
  for (const Output& output : all_) output.channel->close(ending);
}

}  // namespace weir

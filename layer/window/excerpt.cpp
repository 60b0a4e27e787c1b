#include "layer/window/excerpt.hpp"

#include <utility>

#include "layer/per_process.hpp"
#include "trace/frame_file.hpp"

namespace clr::layer {
namespace {

// A command's number is its section's serial, then a bit that says that it is in no trace, and then its place.
constexpr int place_bits = 43;
constexpr CommandNumber unwritten_bit = CommandNumber{1} << place_bits;

CommandNumber first_number_of(const Excerpt::Section& section) { return section.serial << (place_bits + 1); }

/// The ledger keeps sources in memory, where a trace has them in chunks.
void store_own_blobs(Command& command, Writer& writer) {
  for (const Blob* blob : blobs_of(command))
    *const_cast<Blob*>(blob) = writer.store({blob->bytes.data(), blob->bytes.size()});
}

}  // namespace

const CommandNumber Excerpt::unwritten_enqueue = unwritten_bit;

[[gnu::hot]] Excerpt& excerpt() { return per_process<Excerpt>(); }

/// Returns false if nothing was written.
template <class Use>
bool Excerpt::with_writer(const Use& use) {
  if (!is_open_) return false;
  const std::shared_lock lock(mutex_);
  if (!is_open_) return false;
  try {
    use(*section_.writer);
    room_.store(section_.writer->room(), std::memory_order_relaxed);
    return true;
  } catch (const PartIsFull&) {
    has_overflowed_ = true;
    is_open_ = false;
    return false;
  }
}

std::optional<CommandNumber> Excerpt::in_section(CommandNumber number) const {
  const CommandNumber place = number - first_number_of(section_);
  return place < unwritten_bit ? std::optional(place) : std::nullopt;
}

/// Returns the command's place, or zero if it is left out.
CommandNumber Excerpt::append(const Command& command) {
  Writer& writer = *section_.writer;
  const auto is_earlier = [this](Id id) { return !is_known(id); };
  if (const Enqueue* on = enqueue_of(command)) {
    if (std::ranges::none_of(on->wait, is_earlier)) return writer.append_command(command);
    Command changed = command;
    Enqueue& rest = *enqueue_of(changed);
    std::erase_if(rest.wait, is_earlier);
    // A marker with an empty list would wait for the whole queue.
    const bool only_orders = rest.wait.empty() && std::holds_alternative<Marker>(command);
    return writer.append_command(only_orders ? Command(Migrate{rest}) : changed);
  }
  if (const auto* await = std::get_if<Await>(&command)) {
    const std::optional<CommandNumber> place = in_section(await->command);
    return place ? writer.append_command(Await{*place}) : 0;
  }
  if (const auto* release = std::get_if<Release>(&command); release != nullptr && is_earlier(release->id)) return 0;
  Command changed = command;
  if (auto* wait = std::get_if<Wait>(&changed)) {
    std::erase_if(wait->events, is_earlier);
    if (wait->events.empty()) return 0;
  }
  store_own_blobs(changed, writer);
  return writer.append_command(changed);
}

CommandNumber Excerpt::write(const Command& command) {
  CommandNumber number = 0;
  with_writer([&](Writer&) {
    if (const CommandNumber place = append(command)) number = first_number_of(section_) + place;
  });
  if (number != 0) return number;
  return enqueue_of(command) != nullptr ? unwritten_enqueue : unwritten_bit + ++unwritten_ % unwritten_bit;
}

template <class Annotation>
void Excerpt::annotate(Annotation annotation) {
  with_writer([&](Writer& writer) {
    const std::optional<CommandNumber> place = in_section(annotation.command);
    if (!place) return;
    annotation.command = *place;
    writer.append(std::move(annotation));
  });
}

CommandNumber Excerpt::emit_command(const Command& command) {
  const CommandNumber number = write(command);
  ledger_.follow_command(command, number);
  return number;
}

CommandNumber Excerpt::emit(const Record& record) {
  if (const auto* command = std::get_if<Command>(&record)) return emit_command(*command);
  std::visit(Overloaded{[&](const Payload& each) { annotate(each); }, [&](const Outcome& each) { annotate(each); },
                        [&](const Signature& each) { annotate(each); }, [&](const auto&) { write_fact(record); }},
             record);
  ledger_.follow(record, 0);
  return 0;
}

void Excerpt::emit_arguments(ArgumentRecords arguments) {
  with_writer([&](Writer& writer) { writer.append_arguments(arguments); });
  ledger_.follow_arguments(arguments);
}

Blob Excerpt::store(const HostRegion& region) {
  Blob blob;
  with_writer([&](Writer& writer) { blob = writer.store(region); });
  return blob;
}

void Excerpt::sync() {
  with_writer([](Writer& writer) { writer.sync(); });
}

void Excerpt::seal() {
  has_been_sealed_ = true;
  with_writer([](Writer& writer) { writer.seal(Ending::complete); });
}

Excerpt::Section Excerpt::switch_to(Section section, bool has_overflowed) {
  const std::lock_guard lock(mutex_);
  std::swap(section, section_);
  is_open_ = section_.writer != nullptr && !has_overflowed;
  has_overflowed_ = has_overflowed;
  room_ = is_open_ ? section_.writer->room() : 0;
  return section;
}

void Excerpt::write_step(Step step) {
  with_writer([&](Writer& writer) {
    store_own_blobs(step.command, writer);
    step.number = writer.append_command(step.command);
    for (const Record& record : records_of(std::move(step))) {
      if (!takes_number(record)) writer.append(record);
    }
  });
}

void Excerpt::catch_up() {
  with_writer([](Writer& writer) { writer.catch_up(); });
}

void Excerpt::write_fact(const Record& fact) {
  with_writer([&](Writer& writer) { writer.append(fact); });
}

}  // namespace clr::layer

#include "trace/commands.hpp"

#include <utility>

namespace clr {

Command::Command() = default;
Command::Command(const Command& other) = default;
Command::Command(Command&& other) noexcept = default;
Command& Command::operator=(const Command& other) = default;
Command& Command::operator=(Command&& other) noexcept = default;
Command::~Command() = default;

const Enqueue* enqueue_of(const Command& command) {
  return std::visit(
      [](const auto& each) -> const Enqueue* {
        if constexpr (requires { each.on; }) return &each.on;
        return nullptr;
      },
      command);
}

Enqueue* enqueue_of(Command& command) { return const_cast<Enqueue*>(enqueue_of(std::as_const(command))); }

std::string_view kind_name(const Command& command) {
  return std::visit([](const auto& each) { return each.kind_name; }, command);
}

std::vector<const Blob*> blobs_of(const Command& command) {
  std::vector<const Blob*> blobs;
  if (const auto* program = std::get_if<CreateProgram>(&command)) blobs.push_back(&program->content);
  if (const auto* build = std::get_if<Build>(&command)) {
    for (const IncludedFile& file : build->files) blobs.push_back(&file.content);
  }
  return blobs;
}

}  // namespace clr

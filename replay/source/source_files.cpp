#include "replay/source/source_files.hpp"

#include <set>

#include "replay/os/interrupt.hpp"
#include "trace/step_reader.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t longest_name_part = 80;
constexpr size_t deepest_path = 24;

std::string harmless_path(std::string_view path) {
  std::vector<std::string> parts = split(path, '/');
  if (parts.size() > deepest_path) parts.erase(parts.begin(), parts.end() - deepest_path);
  for (std::string& part : parts) part = harmless_name(part);
  return parts.empty() ? "_" : joined(parts, "/");
}

/// With its last slash.
std::string shared_folder(const std::vector<ExtractedFile>& files) {
  std::optional<std::string> shared;
  for (const ExtractedFile& file : files) {
    if (file.kind != SourceKind::included) continue;
    if (!shared) shared = file.recorded_name;
    shared->erase(std::ranges::mismatch(*shared, file.recorded_name).in1, shared->end());
  }
  return shared ? shared->substr(0, shared->rfind('/') + 1) : "";
}

/// Hands out paths of which none is another, or a folder on the way to another.
class FreePaths {
 public:
  /// `first` gets a number if need be.
  std::string take(const std::string& first, const std::string& rest) {
    for (size_t& tries = tries_[first + rest];;) {
      const std::string path = (++tries == 1 ? first : formatted("{}-{}", first, tries)) + rest;
      std::vector<std::string> way;
      for (size_t at = path.find('/'); at != std::string::npos; at = path.find('/', at + 1))
        way.push_back(path.substr(0, at));
      const auto is_file = [&](const std::string& each) { return files_.contains(each); };
      if (is_file(path) || folders_.contains(path) || std::ranges::any_of(way, is_file)) continue;
      folders_.insert(way.begin(), way.end());
      return *files_.insert(path).first;
    }
  }

 private:
  std::map<std::string, size_t> tries_;
  std::set<std::string> files_;
  std::set<std::string> folders_;
};

}  // namespace

std::string harmless_name(std::string_view text) {
  // The end is kept, since that is where an extension is.
  std::string name(text.substr(text.size() - std::min(text.size(), longest_name_part)));
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && !contains("._-+", {&letter, 1})) letter = '_';
  }
  return name.find_first_not_of('.') == std::string::npos ? "_" + name : name;
}

std::string extracted_text(const ExtractedFile& file, const ChunkSource& chunks) {
  std::string text = read_text(file.content, chunks);
  // A compiler stops at a NUL, so whatever a user added after one would be lost.
  if (file.kind == SourceKind::program || file.kind == SourceKind::header)
    text.resize(std::min(text.find('\0'), text.size()));
  return file.kind == SourceKind::options && !text.empty() ? text + "\n" : text;
}

SourceFiles::SourceFiles(const TraceFile& trace) {
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    observe(step);
  }
  finish();
}

size_t SourceFiles::add(ExtractedFile file, const std::string& scope) {
  std::string identity = formatted("{} {} {}", static_cast<int>(file.kind), scope.size(), scope);
  identity += chars_of(file.content.bytes);
  identity += chars_of(copy_bytes(file.content.chunks.data(), file.content.chunks.size() * sizeof(Hash)));
  const auto [entry, is_new] = by_identity_.try_emplace(hash_of(bytes_of(identity)), files_.size());
  if (is_new) files_.push_back(std::move(file));
  return entry->second;
}

void SourceFiles::observe(const Step& step) {
  const auto add_options = [&](Id program, const std::string& options) {
    const ExtractedFile* content = content_of(program);
    const Id owner = content != nullptr ? content->program : program;
    uses_[step.number] = {
        add({{}, SourceKind::options, Blob::holding(bytes_of(options)), owner}, std::to_string(owner))};
  };
  if (const auto* program = step.as<CreateProgram>()) {
    if (program->form == ProgramForm::exported_binary || program->form == ProgramForm::built_in) return;
    const SourceKind kind = program->form == ProgramForm::source ? SourceKind::program
                            : program->form == ProgramForm::il   ? SourceKind::il
                                                                 : SourceKind::binary;
    contents_[program->id] = add({{}, kind, program->content, program->id}, "");
    uses_[step.number] = {contents_[program->id]};
  } else if (const auto* build = step.as<Build>()) {
    add_options(build->program, build->options);
    for (const IncludedFile& file : build->files)
      uses_[step.number].push_back(add({{}, SourceKind::included, file.content, build->program, file.path}, file.path));
    for (const EmbeddedHeader& header : build->headers) {
      const auto found = contents_.find(header.program);
      if (found == contents_.end() || files_[found->second].kind != SourceKind::program) continue;
      files_[found->second].kind = SourceKind::header;
      files_[found->second].recorded_name = header.name;
    }
  } else if (const auto* link = step.as<Link>()) {
    add_options(link->id, link->options);
  } else if (const auto* kernel = step.as<CreateKernel>()) {
    const ExtractedFile* content = content_of(kernel->program);
    first_kernels_.try_emplace(content != nullptr ? content->program : kernel->program, kernel->name);
  }
}

void SourceFiles::finish() {
  include_root_ = shared_folder(files_);
  FreePaths paths;
  for (ExtractedFile& file : files_) {
    std::string stem = formatted("program-{}", file.program);
    if (const auto kernel = first_kernels_.find(file.program); kernel != first_kernels_.end())
      stem += "-" + harmless_name(kernel->second);
    if (file.kind == SourceKind::included) {
      file.name = paths.take("include", "/" + harmless_path(file.recorded_name.substr(include_root_.size())));
    } else if (file.kind == SourceKind::header) {
      file.name = paths.take("headers", "/" + harmless_path(file.recorded_name));
    } else {
      const char* if_text = file.kind == SourceKind::program ? ".cl" : ".options";
      file.name = paths.take(stem, file.is_text() ? if_text : file.kind == SourceKind::il ? ".spv" : ".bin");
    }
  }
}

std::span<const size_t> SourceFiles::used_by(CommandNumber command) const {
  const auto found = uses_.find(command);
  return found == uses_.end() ? std::span<const size_t>() : found->second;
}

const ExtractedFile* SourceFiles::content_of(Id program) const {
  const auto found = contents_.find(program);
  return found == contents_.end() ? nullptr : &files_[found->second];
}

}  // namespace clr

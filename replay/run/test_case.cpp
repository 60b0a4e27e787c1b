#include "replay/run/test_case.hpp"

#include "replay/rewrite/runnable.hpp"
#include "trace/opencl.hpp"
#include "trace/references.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

/// Every candidate is a copy of the steps.
constexpr uint64_t most_commands_in_case = 500'000;

/// Has the step make its buffer or image with a content. Returns false if it makes neither, or only a view.
bool create_with_content(Step& step, const std::function<Blob(uint64_t size)>& content) {
  if (auto* buffer = step.as<CreateBuffer>(); buffer != nullptr && buffer->backing.memory == 0) {
    buffer->flags |= CL_MEM_COPY_HOST_PTR;
    step.upload = content(buffer->size);
  } else if (auto* image = step.as<CreateImage>(); image != nullptr && image->parent == 0) {
    image->flags |= CL_MEM_COPY_HOST_PTR;
    step.upload = content(image_rows(*image).packed_size());
  }
  return step.upload.has_value();
}

}  // namespace

Step* TestCase::creation(Id id) {
  const auto found = std::ranges::find_if(steps, [&](const Step& step) { return object_made(step.command) == id; });
  return found != steps.end() ? &*found : nullptr;
}

std::string TestCase::source(Id program) const {
  const Step* step = const_cast<TestCase*>(this)->creation(program);
  return step != nullptr ? std::string(chars_of(step->as<CreateProgram>()->content.bytes)) : "";
}

std::string TestCase::build_options(Id program) const {
  for (const Step& step : steps) {
    if (const auto* build = step.as<Build>(); build != nullptr && build->program == program) return build->options;
  }
  return {};
}

void TestCase::set_source(Id program, Tokens tokens) {
  if (respaced) respace(tokens);
  creation(program)->as<CreateProgram>()->content = Blob::holding(bytes_of(laid_out(tokens)));
}

void TestCase::renumber() {
  std::unordered_map<CommandNumber, CommandNumber> numbers;
  std::unordered_set<Id> events;
  const auto keep_known = [&](std::vector<Id>& list) {
    std::erase_if(list, [&](Id id) { return !events.contains(id); });
  };
  CommandNumber last = 0;
  std::vector<Step> kept;
  for (Step& step : steps) {
    if (auto* await = step.as<Await>()) {
      if (!numbers.contains(await->command)) continue;
      await->command = numbers.at(await->command);
    } else {
      auto* wait = step.as<Wait>();
      if (wait != nullptr) keep_known(wait->events);
      if (wait != nullptr && wait->events.empty()) continue;
      if (Enqueue* on = enqueue_of(step.command)) {
        keep_known(on->wait);
        if (on->event != 0) events.insert(on->event);
      }
      if (const auto* event = step.as<CreateUserEvent>()) events.insert(event->id);
      numbers[step.number] = ++last;
      step.number = last;
    }
    kept.push_back(std::move(step));
  }
  steps = std::move(kept);
  std::erase_if(editable, [&](Id program) { return creation(program) == nullptr; });
}

Hash TestCase::identity() const {
  Encoder encoder;
  Bytes all;
  for (const Step& step : steps) {
    for (const Record& record : records_of(step)) append_bytes(all, encoder.encode(record));
  }
  return hash_of(all);
}

TestCase case_of_launch(const Work& launch, const State& before, const OpenTrace& trace, const Target& suspect,
                        ChunkPool& pool) {
  TestCase test;
  Remarks unsaid;
  const Edit adapt = adapt_to_device(trace.survey.facts.devices, suspect.device, unsaid);
  Rebuilder rebuilder([&](Step&& step) {
    adapt(step);
    if (step.as<Read>() != nullptr || step.as<Write>() != nullptr)
      step.returned = enqueue_of(step.command)->blocking = true;
    test.steps.push_back(std::move(step));
  });
  rebuilder.build(launch.kernel->info->program);
  const auto roots = roots_of({&launch, 1});
  for (const auto& [id, use] : roots) {
    const Blob content = before.contains(id) ? before.at(id) : pool.store(Bytes(use.root->size));
    rebuilder.memory_id(use.root);
    if (!create_with_content(test.steps.back(), [&](uint64_t) { return content; })) rebuilder.upload(use.root, content);
  }
  rebuilder.perform(launch);
  for (const auto& [id, use] : roots) {
    if (use.may_write) rebuilder.download(use.root, std::nullopt);
  }
  test.renumber();
  return test;
}

TestCase case_of_trace(const OpenTrace& trace, const Target& suspect, ChunkPool& pool) {
  if (trace.survey.commands > most_commands_in_case) {
    throw Error(
        formatted("no launch goes wrong on its own, and {} commands are too many to reduce together; record a "
                  "shorter run, or cut a range of launches out with \"clreplay trim\"",
                  trace.survey.commands));
  }
  TestCase test;
  Remarks unsaid;
  const Edit adapt = adapt_to_device(trace.survey.facts.devices, suspect.device, unsaid);
  const Emit keep = chain({keep_runnable(trace.survey)}, [&](Step&& step) {
    if (step.failed()) return;
    adapt(step);
    step.readback.reset();
    if (!step.upload) create_with_content(step, [&](uint64_t size) { return pool.store(Bytes(size)); });
    if (auto* context = step.as<CreateContext>()) context->devices = {Rebuilder::device};
    if (auto* queue = step.as<CreateQueue>()) queue->device = Rebuilder::device;
    if (auto* program = step.as<CreateProgram>(); program != nullptr && program->device != 0)
      program->device = Rebuilder::device;
    test.steps.push_back(std::move(step));
  });
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) keep(std::move(step));
  test.renumber();
  return test;
}

TestCase portable(TestCase test, const ChunkPool& pool) {
  for (Step& step : test.steps) {
    if (step.upload) step.upload = pool.portable(*step.upload);
  }
  return test;
}

std::string CaseSize::text() const {
  return formatted("{}, {}, {}, {} of memory, {}, {}", counted(commands, "command"),
                   counted(launches, "launch", "launches"), counted(work_items, "work-item"), byte_size(bytes),
                   counted(lines, "line"), counted(tokens, "token"));
}

CaseSize size_of(const TestCase& test, const ChunkSource& chunks) {
  CaseSize size;
  const auto count_text = [&](const Blob& blob) {
    const std::string text = plain_text(read_text(blob, chunks));
    size.lines += std::ranges::count(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1);
    size.tokens += tokenise(text).size();
  };
  for (const Step& step : test.steps) {
    size.commands = std::max(size.commands, step.number);
    if (const auto* launch = step.as<Launch>()) {
      ++size.launches;
      size.work_items += work_items_of(*launch);
    } else if (const auto* program = step.as<CreateProgram>()) {
      if (program->form == ProgramForm::source) count_text(program->content);
    } else if (const auto* build = step.as<Build>()) {
      for (const IncludedFile& file : build->files) count_text(file.content);
    } else if (const auto* allocation = step.as<Allocate>()) {
      size.bytes += allocation->size;
    } else if (step.upload && (step.as<CreateBuffer>() != nullptr || step.as<CreateImage>() != nullptr)) {
      size.bytes += step.upload->size;
    }
  }
  return size;
}

void write_case(const TestCase& test, const Results& results, const std::vector<Record>& facts,
                const ChunkSource& chunks, File output) {
  Writer writer(std::move(output));
  for (const Record& fact : facts) writer.append(fact);
  const auto store = [&](Blob& blob) {
    if (!blob.chunks.empty()) return writer.import(blob.chunks, chunks);
    blob = writer.store({blob.bytes.data(), blob.size});
  };
  for (Step step : test.steps) {
    if (results.readbacks.contains(step.number)) step.readback = results.readbacks.at(step.number);
    if (results.signatures.contains(step.number)) step.parameters = results.signatures.at(step.number);
    for (const Blob* blob : blobs_of(step.command)) store(*const_cast<Blob*>(blob));
    if (step.upload) store(*step.upload);
    if (step.readback) store(*step.readback);
    for (const Record& record : records_of(std::move(step))) writer.append(record);
  }
  writer.seal(Ending::complete);
}

}  // namespace clr

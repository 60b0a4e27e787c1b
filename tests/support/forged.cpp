#include "tests/support/forged.hpp"

#include <unistd.h>

#include "trace/opencl.hpp"

namespace clr::test {
namespace {

File emptied(const std::string& path) {
  unlink(path.c_str());
  return File::claim(path).value();
}

}  // namespace

ForgedTrace::ForgedTrace(const std::string& path) : writer(emptied(path)) {
  add(CreateContext{context});
  add(CreateQueue{queue, context});
}

void ForgedTrace::add_build(const std::string& source, Build build) {
  add(CreateProgram{first_program, context, ProgramForm::source, writer.store({source.data(), source.size()})});
  build.program = first_program;
  add(Outcome{add(build)});
}

void ForgedTrace::add_launch(const Bytes& result) {
  add(CreateKernel{kernel, first_program, "k"});
  add(Payload{add(CreateBuffer{buffer, context, CL_MEM_COPY_HOST_PTR, 16}), PayloadRole::upload,
              Blob::holding(Bytes(16))});
  add(SetArg{kernel, 0, ArgKind::object, buffer});
  add(Launch{{queue}, kernel, 1, {}, {1, 1, 1}});
  add(Payload{add(Read{{queue}, {buffer}, Shape::linear(16)}), PayloadRole::readback, Blob::holding(result)});
}

}  // namespace clr::test

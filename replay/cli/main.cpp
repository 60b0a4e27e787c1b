#include "replay/archive/entry.hpp"
#include "replay/cli/command_line.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/run/remote/server.hpp"

int main(int count, char** values) {
  using namespace clr;
  os::prepare_process();
  catch_interrupts();
  if (count == 2 && values[1] == remote::serve_option) remote::serve();
  try {
    const int status = count == 3 && values[1] == entry_option ? judge_entry_in(values[2])
                                                               : run_command_line({values + 1, values + count});
    throw_if_interrupted();
    return status;
  } catch (const Interrupted& interrupted) {
    die_of(interrupted);
  }
}

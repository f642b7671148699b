#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>

#include "app/arguments.hpp"
#include "app/commands.hpp"
#include "app/failure.hpp"
#include "app/launcher.hpp"
#include "app/signals.hpp"
#include "app/terminal.hpp"
#include "kikudex/errors.hpp"

namespace {

int run_program(int argc, char** argv) {
  try {
    const std::vector<kikudex::Command> commands = kikudex::all_commands();
    if (const auto invocation = kikudex::parse_arguments(commands, argc, argv)) {
      kikudex::catch_signals();
      kikudex::Terminal terminal(invocation->arguments.quiet());
      invocation->command->run(invocation->arguments, terminal);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw kikudex::RunError(std::string("writing to standard output failed: ") +
                              std::strerror(errno));
    }
    return 0;
  } catch (const kikudex::Suspended&) {
    kikudex::wait_for_leader_error();
    std::fputs("stopped; the finished tiles are saved, and --resume continues the run\n", stderr);
    return kikudex::exit_suspended;
  } catch (const kikudex::Stopped&) {
    std::fputs("stopped; the unfinished output was removed\n", stderr);
    kikudex::end_by_signal();
  } catch (const std::exception&) {
    const kikudex::Failure failure = kikudex::current_failure();
    kikudex::wait_for_leader_error();
    kikudex::print_error(failure.message);
    return failure.exit_code;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int code = run_program(argc, argv);
  kikudex::leave_launched_team(code);
  return code;
}

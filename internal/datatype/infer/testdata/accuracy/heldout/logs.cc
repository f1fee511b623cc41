// spdlog: sinks, a registry, a ring of messages, and many small formatters.
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/spdlog.h>

int main(int argc, char **argv) {
    auto log = spdlog::rotating_logger_mt("tool", argv[1], 1 << 20, 3);
    log->enable_backtrace(argc);
    log->set_pattern(argv[2]);
    log->warn(argv[3]);
    log->dump_backtrace();
    return 0;
}

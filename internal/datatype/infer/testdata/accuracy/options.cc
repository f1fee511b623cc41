// cxxopts and TCLAP: parsers of command lines, with shared pointers, virtual calls and exceptions.
#define CXXOPTS_NO_REGEX
#include <cxxopts.hpp>
#include <tclap/CmdLine.h>

int main(int argc, char **argv) {
    cxxopts::Options options("tool", "A tool");
    options.add_options()("n,count", "How many", cxxopts::value<int>())("f,files", "Which", cxxopts::value<std::vector<std::string>>());
    TCLAP::CmdLine line(options.help());
    TCLAP::ValueArg<int> count("n", "count", "How many", false, 1, "int", line);
    TCLAP::SwitchArg quiet("q", "quiet", "Say less", line);
    line.parse(argc, argv);
    return options.parse(argc, argv)["count"].as<int>() + count.getValue();
}

// args: a parser of command lines, with a deep hierarchy of classes.
#include <args.hxx>

int main(int argc, char **argv) {
    args::ArgumentParser parser("A tool");
    args::Command build(parser, "build", "Build it");
    args::ValueFlag<int> jobs(build, "jobs", "How many", {'j', "jobs"});
    args::PositionalList<std::string> files(build, "files", "Which");
    parser.ParseCLI(argc, argv);
    return parser.Help().size() + args::get(jobs);
}

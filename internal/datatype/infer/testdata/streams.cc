// Uses the streams whose layouts are built in.
#include <fstream>
#include <sstream>

std::stringstream both;
std::istringstream in;
std::ostringstream out;
std::fstream file;
std::ifstream input;
std::ofstream output;
std::ios *state = &both;
typedef std::ctype<char> Classes;
const Classes *classes = &std::use_facet<std::ctype<char>>(std::locale());

int main() { return 0; }

// toml++: a tree of polymorphic nodes, and a parser with many objects on its stack.
#include <sstream>
#include <toml++/toml.h>

std::string rewrite(std::string_view text) {
    toml::table table = toml::parse(text);
    table.insert_or_assign("ports", toml::array{80, 443});
    std::ostringstream out;
    out << table;
    return out.str();
}

int main() { return 0; }

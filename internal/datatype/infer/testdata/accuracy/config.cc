// cpptoml: a tree of shared pointers, with a parser and a writer.
#include <limits>

#include <cpptoml.h>

std::string rewrite(std::istream &in) {
    auto table = cpptoml::parser(in).parse();
    table->insert("port", table->get_qualified_as<int>("server.port").value_or(80));
    std::ostringstream out;
    out << *table->clone()->as_table();
    return out.str();
}

int main() { return 0; }

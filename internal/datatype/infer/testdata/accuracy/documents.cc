// nlohmann/json: a tagged union of standard containers, a parser and a printer.
#include <nlohmann/json.hpp>

std::string merge(const std::string &text, const nlohmann::json &changes) {
    nlohmann::json document = nlohmann::json::parse(text);
    document.merge_patch(changes);
    for (auto &item : document.items())
        if (item.value().is_number()) item.value() = item.key();
    return document.flatten().dump(2);
}

int main() { return 0; }

// RapidXML, PicoJSON and SimpleIni: three parsers that build trees.
#define SI_NO_CONVERSION
#include <SimpleIni.h>
#include <picojson.h>
#include <rapidxml/rapidxml.hpp>

std::string convert(char *xml, const std::string &json, const std::string &ini) {
    rapidxml::xml_document<> document;
    document.parse<rapidxml::parse_full>(xml);
    document.append_node(document.clone_node(document.first_node("item")));
    picojson::value value;
    picojson::parse(value, json);
    CSimpleIniA settings;
    settings.LoadData(ini);
    settings.SetValue("json", document.last_node()->name(), value.serialize(true).c_str());
    settings.Delete("old", nullptr);
    std::string text;
    settings.Save(text);
    return text;
}

int main() { return 0; }

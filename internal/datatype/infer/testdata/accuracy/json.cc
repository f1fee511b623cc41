// RapidJSON: templates, unions, tagged pointers, and typed stacks in raw bytes.
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/schema.h>
#include <rapidjson/writer.h>

using namespace rapidjson;

bool conforms(const Document &rules, const Value &value) {
    SchemaDocument schema(rules);
    SchemaValidator validator(schema);
    return value.Accept(validator);
}

size_t rewrite(char *text, const char *path, StringBuffer &out) {
    Document document;
    document.ParseInsitu<kParseIterativeFlag | kParseCommentsFlag>(text);
    Pointer(path).Set(document, 1);
    Writer<StringBuffer> writer(out);
    document.Accept(writer);
    return out.GetSize();
}

int main() { return 0; }

// doctest: a test runner with its own strings, reporters and an XML writer.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

// CMake needs a source to attach the precompiled headers of the tests to.

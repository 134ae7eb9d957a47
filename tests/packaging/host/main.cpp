// A host program that embeds Weir. packaging_test.cpp builds it outside the source tree.
#include "strategy.hpp"

int main(int argc, char** argv) { print_bar(argc > 1 ? argv[1] : "bars"); }

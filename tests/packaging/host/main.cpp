#include "strategy.hpp"

int main(int argc, char** argv) { print_bar(argc > 1 ? argv[1] : "bars"); }

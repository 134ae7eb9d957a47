// The part of the host program that calls Weir. It is built both into the program and as a shared object.
#pragma once

/// Loads the module of that name, which is like the standard `bars`, and prints the bar of two trades.
void print_bar(const char* module);

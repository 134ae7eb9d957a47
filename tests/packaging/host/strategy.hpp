#pragma once

/// Loads the module of that name, which is like the standard `bars`, and prints the bar of two trades.
void print_bar(const char* module);

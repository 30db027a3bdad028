#include "frontend/cli/commands.h"

int main(int argc, char** argv) { return static_cast<int>(glassbox::cli::runProgram({argv, argv + argc})); }

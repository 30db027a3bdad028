#include "frontend/cli/subcommands.h"

int main(int argc, char** argv) {
    return static_cast<int>(glassbox::frontend::runProgram({argv, argv + argc}));
}

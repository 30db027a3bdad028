#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace glassbox::test {

// A folder that lasts as long as a test.
struct ScratchFolder {
    ScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "glassbox-XXXXXX";
        root = mkdtemp(name.data());
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ~ScratchFolder() { std::filesystem::remove_all(root); }

    // Returns the command's exit status.
    int shell(const std::string& command) const {
        const int status =
            std::system(("cd '" + root.string() + "' && { " + command + "; } > output 2>&1").c_str());
        return WEXITSTATUS(status);
    }
    std::string contents(const std::string& name) const {
        std::ifstream file{root / name, std::ios::binary};
        return {std::istreambuf_iterator<char>{file}, {}};
    }

    std::filesystem::path root;
};

}  // namespace glassbox::test

#pragma once

#include <map>
#include <string>
#include <vector>

namespace glassbox::frontend {

// The guest of roms-test/demo, which is built into the program.
class DemoGuest {
public:
    static constexpr std::string_view kFirstStop = "main";

    DemoGuest();
    DemoGuest(const DemoGuest&) = delete;
    DemoGuest& operator=(const DemoGuest&) = delete;
    ~DemoGuest();

    // The flags that boot it, for as long as this object lives.
    std::vector<std::string_view> flags() const {
        return {"-display", "none", "-no-reboot", "-kernel", path_};
    }
    static std::map<std::string, std::string> sources();

private:
    int descriptor_;
    std::string path_;
};

}  // namespace glassbox::frontend

// A host written from docs/shaders.md. It runs every launch of every loop in loops.inc, and holds it to the CPU's loop.

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <metal_stdlib>

using std::size_t, std::string, std::uint32_t, std::vector;

struct Buffer {
    vector<char> bytes;
    template <class T> operator T &() { return *reinterpret_cast<T *>(bytes.data()); }
};
using Entry = void (*)(uint32_t lane, metal::uint3 group, vector<Buffer> &buffers);
using CpuLoop = int32_t(char **args, const intptr_t *dimensions, const intptr_t *steps, void *data);

struct Launch {
    string name;
    Entry entry_point;
    uint32_t workgroup_size;
    string when, passes, workgroups;
};
struct Argument {
    string dtype;
    size_t size;
    bool has_ellipsis;
    vector<size_t> core;
};
struct Loop {
    string name;
    CpuLoop *on_cpu;
    vector<intptr_t> dimensions;
    vector<Argument> arguments;
    vector<Launch> launches;
    vector<unsigned char> constants;
};

#include "loops.inc"

static string running;

static void require(bool ok, const char *problem) {
    if (!ok) std::fprintf(stderr, "%s: %s\n", running.c_str(), problem), std::exit(1);
}

// Each lane is a coroutine. Running them in both orders shows a missing barrier.
static struct {
    ucontext_t scheduler, lanes[256];
    char stacks[256][1 << 16];
    Entry entry;
    vector<Buffer> *buffers;
    uint32_t lane, group, waiting;
} team;

void metal::threadgroup_barrier(mem_flags) {
    team.waiting++;
    swapcontext(&team.lanes[team.lane], &team.scheduler);
}

static void run_workgroup(uint32_t lanes, bool backwards) {
    for (uint32_t lane = 0; lane < lanes; lane++) {
        getcontext(&team.lanes[lane]);
        team.lanes[lane].uc_stack = {team.stacks[lane], 0, sizeof team.stacks[lane]};
        team.lanes[lane].uc_link = &team.scheduler;
        auto start = +[] { team.entry(team.lane, {team.group, 0, 0}, *team.buffers); };
        makecontext(&team.lanes[lane], start, 0);
    }
    do {
        team.waiting = 0;
        for (uint32_t turn = 0; turn < lanes; turn++) {
            team.lane = backwards ? lanes - 1 - turn : turn;
            swapcontext(&team.scheduler, &team.lanes[team.lane]);
        }
        require(team.waiting == 0 || team.waiting == lanes, "only some lanes reach a barrier");
    } while (team.waiting);
}

static int64_t evaluate(const string &formula, int64_t positions, const Loop &loop) {
    vector<int64_t> stack;
    std::istringstream words(formula);
    for (string word; words >> word;) {
        if (word == "positions" || std::isdigit(word.back())) {
            bool is_size = word[0] == 'd';
            stack.push_back(word[0] == 'p' ? positions : is_size ? loop.dimensions[stoi(word.substr(1))] : stoll(word));
            continue;
        }
        int64_t b = stack.back(), a = (stack.pop_back(), stack.back()), divisor = std::max<int64_t>(b, 1), log = 0;
        for (int64_t power = 1; word == "log" && power < a; power *= b) log++;
        stack.back() = word == "+"     ? a + b
                       : word == "-"   ? a - b
                       : word == "*"   ? a * b
                       : word == "/"   ? a / divisor - (a % divisor < 0)
                       : word == "min" ? std::min(a, b)
                       : word == "max" ? std::max(a, b)
                                       : log;
    }
    return stack[0];
}

// Gives the status. The work buffer starts too small for any scratch memory, which starts as rubbish.
static uint32_t call(const Loop &loop, const Launch &launch, uint32_t positions, vector<uint32_t> block,
                     vector<Buffer> &buffers, bool backwards) {
    // A position is spread over a few workgroups, however small it is.
    uint32_t groups = launch.name == "spread" ? 3 * positions : evaluate(launch.workgroups, positions, loop);
    team.buffers = &buffers, team.entry = launch.entry_point;
    for (uint32_t bytes = 64;;) {
        buffers[1].bytes.assign(bytes + 64, '\x55');
        std::fill_n(buffers[1].bytes.begin(), 32, 0);
        block[4] = bytes;
        for (uint32_t pass = 0; pass < evaluate(launch.passes, positions, loop); pass++) {
            // Each workgroup is a dispatch of its own when they go backwards.
            for (uint32_t turn = 0; turn < groups; turn++) {
                vector<uint32_t> words = block;
                words.insert(words.end(), {0, pass, backwards ? groups - 1 - turn : 0, groups, 0, 0, 1, 0, 0});
                buffers[0].bytes.resize((4 * words.size() + 15) / 16 * 16);
                std::memcpy(buffers[0].bytes.data(), words.data(), 4 * words.size());
                team.group = backwards ? 0 : turn;
                run_workgroup(launch.workgroup_size, backwards);
            }
        }
        require(std::count(buffers[1].bytes.begin() + bytes, buffers[1].bytes.end(), '\x55') == 64, "scratch overflows");
        const uint32_t(&status)[2] = buffers[1];
        if (!status[1]) return status[0];
        require(status[1] > bytes, "it wants no more memory than it had");
        bytes = status[1];
    }
}

static bool holds_floats(const Argument &argument) {
    return argument.dtype == "float32" || argument.dtype == "complex64";
}

static Buffer random_array(const Argument &argument, size_t elements, std::mt19937 &random) {
    Buffer array{vector<char>((elements * argument.size + 7) / 4 * 4)};
    for (size_t at = 0; at < array.bytes.size(); at += 4) {
        uint32_t word = random();
        if (holds_floats(argument)) word = std::bit_cast<uint32_t>(float(word % 2001) / 256 - 4);
        if (argument.dtype == "float16") word &= 0xBFFFBFFF;
        if (argument.dtype == "bool") word &= 0x01010101;
        std::memcpy(&array.bytes[at], &word, 4);
    }
    return array;
}

static bool agree(const Argument &argument, const Buffer &got, const Buffer &wanted) {
    if (!holds_floats(argument)) return got.bytes == wanted.bytes;
    auto is_near = [](float a, float b) { return a == b || std::abs(a - b) <= 18 * 0x1p-23 * std::abs(b); };
    auto a = reinterpret_cast<const float *>(got.bytes.data()), b = reinterpret_cast<const float *>(wanted.bytes.data());
    return std::equal(a, a + got.bytes.size() / 4, b, is_near);
}

// Each array starts one element into its buffer. With `backwards`, its last axis is reversed, and the outer has two.
static void check(const Loop &loop, const Launch &launch, bool backwards) {
    uint32_t columns = loop.dimensions.empty() ? 1301 : backwards ? 1 : 3, rows = backwards ? 2 : 1;
    // Only these launches rely on their rule, by which the arrays fit the workgroup's memory or its registers.
    bool must_fit = launch.name.find("near") != string::npos || launch.name.ends_with("row");
    if (must_fit && evaluate(launch.when, rows * columns, loop) <= 0) return;
    vector<uint32_t> block = {1, rows, 1, columns, 0};
    block.insert(block.end(), loop.dimensions.begin(), loop.dimensions.end());
    vector<intptr_t> dimensions = {rows * columns}, steps(loop.arguments.size());
    dimensions.insert(dimensions.end(), loop.dimensions.begin(), loop.dimensions.end());
    vector<Buffer> buffers(2), wanted;
    vector<char *> pointers;
    std::mt19937 random(1);
    for (const Argument &argument : loop.arguments) {
        vector<intptr_t> strides(argument.core.size());
        intptr_t core = 1, first = 1;
        for (size_t axis = strides.size(); axis--; core *= loop.dimensions[argument.core[axis]]) strides[axis] = core;
        if (backwards && !strides.empty()) first = loop.dimensions[argument.core.back()], strides.back() = -1;
        uint32_t outer = argument.has_ellipsis ? core : 0;
        block.insert(block.end(), {uint32_t(first), 0, outer * columns, 0, outer});
        block.insert(block.end(), strides.begin(), strides.end());
        steps[pointers.size()] = outer * argument.size;
        for (intptr_t stride : strides) steps.push_back(stride * intptr_t(argument.size));
        buffers.push_back(random_array(argument, 1 + core * rows * columns, random));
        wanted.push_back(buffers.back());
        pointers.push_back(&wanted.back().bytes[first * argument.size]);
    }
    if (!loop.constants.empty()) buffers.push_back({{loop.constants.begin(), loop.constants.end()}});

    uint32_t status = loop.on_cpu(pointers.data(), dimensions.data(), steps.data(), nullptr);
    require((status != 0) == (loop.name.find("fails") != string::npos), "its name does not say whether it fails");
    require(call(loop, launch, rows * columns, block, buffers, backwards) == status, "the status differs");
    for (size_t n = 0; n < wanted.size() && !status; n++)
        require(agree(loop.arguments[n], buffers[2 + n], wanted[n]), "an argument differs");
}

int main() {
    for (const Loop &loop : loops) {
        for (size_t n = 0; n < loop.launches.size(); n++) {
            for (bool backwards : {false, true}) {
                running = loop.name + ", launch " + std::to_string(n) + (backwards ? " backwards" : "");
                check(loop, loop.launches[n], backwards);
            }
        }
        std::printf("%s\n", loop.name.c_str());
    }
}

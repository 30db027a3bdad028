// A 32-bit Multiboot kernel, as people write their first: optimised C with no frame pointers.
__asm__(
    ".text\n"
    ".long 0x1badb002, 0, -0x1badb002\n"
    ".global _start\n"
    "_start: mov $0x200000, %esp\n"
    "call main\n"
    "hlt\n");

volatile int sink;

__attribute__((noipa)) void leaf(int count) { sink = count; }

__attribute__((noipa)) void middle(int count) {
    leaf(count + 1);
    sink = 0;
}

int main(void) {
    for (int count = 40;; ++count) {
        middle(count);
    }
}

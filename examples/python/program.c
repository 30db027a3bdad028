// What the examples run. It has two bugs on purpose. Build it for x86-64 with:
//     gcc -O0 -g -static -nostdlib -fno-stack-protector -e gcd program.c -o program.elf

unsigned gcd(unsigned a, unsigned b) { return b == 0 ? a : gcd(b, a % b); }

// A message is "GB", a kind and a count. One kind divides by its count without looking at it.
int parse(const unsigned char* message) {
    if (message[0] != 'G' || message[1] != 'B') {
        return -1;
    }
    if (message[2] == '/') {
        return 1000 / message[3];
    }
    return message[3];
}

struct {
    int scores[8];
    int balance;
} account = {.balance = 100};

void keep_score(int round, int score) { account.scores[round] = score; }

// It plays one round too many.
int play(void) {
    for (int round = 0; round <= 8; round++) {
        keep_score(round, 7 * round);
    }
    return account.balance;
}

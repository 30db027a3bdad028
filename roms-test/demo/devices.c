// The screen, keyboard, mouse and serial port of a PC.
#include <stdint.h>

#include "demo.inc"

enum { PIC = 0x20, SECOND_PIC = 0xa0, PS2_DATA = 0x60, PS2_STATUS = 0x64, SERIAL = 0x3f8 };
enum { VGA_ATTRIBUTE = 0x3c0, VGA_CRTC = 0x3d4, VGA_STATUS = 0x3da };
enum { UPPER_HALF = 0xdf, HELP_COLOURS = 0x70, ECHO_COLOURS = 0x0f };

static volatile uint16_t* const screen = (uint16_t*)0xb8000;
int echo_column;
int mouse_x = COLUMNS / 2 * 8, mouse_y = DOT_ROWS / 2 * 8, mouse_buttons;  // In eighths of a dot.

static void out(uint16_t port, uint8_t value) { __asm__ volatile("outb %0, %1" : : "a"(value), "d"(port)); }

static uint8_t in(uint16_t port) {
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "d"(port));
    return value;
}

static void move_cursor(int cell) {
    out(VGA_CRTC, 0x0e), out(VGA_CRTC + 1, cell >> 8);
    out(VGA_CRTC, 0x0f), out(VGA_CRTC + 1, cell);
}

static void fill_line(int row, const char* text, int colours) {
    for (int column = 0; column < COLUMNS; column++) {
        screen[row * COLUMNS + column] = colours << 8 | (*text ? *text++ : ' ');
    }
}

static void send(const char* text) {
    while (*text) {
        out(SERIAL, *text++);
    }
}

static void prompt(void) {
    fill_line(ROWS - 1, ">", ECHO_COLOURS);
    send("\r\n> ");
    echo_column = 2;
    move_cursor((ROWS - 1) * COLUMNS + echo_column);
}

void greet(const char* text) {
    fill_line(0, text, HELP_COLOURS);
    send("\033[1;36m"), send(text), send("\033[m");
    prompt();
}

void echo(char letter) {
    volatile uint16_t* line = &screen[(ROWS - 1) * COLUMNS];
    if (letter == '\r' || echo_column == COLUMNS - 1) {
        prompt();
    } else if ((letter == '\b' || letter == 0x7f) && echo_column > 2) {
        line[--echo_column] = ECHO_COLOURS << 8 | ' ';
        send("\b \b");
    } else if (letter >= ' ' && letter < 0x7f) {
        line[echo_column++] = ECHO_COLOURS << 8 | letter;
        out(SERIAL, letter);
    }
    move_cursor(line - screen + echo_column);
}

void plot(int x, int y, int colour) {
    volatile uint16_t* cell = &screen[(1 + y / 2) * COLUMNS + x];
    int shift = y % 2 ? 12 : 8;
    *cell = (*cell & 0xff00 & ~(15 << shift)) | colour << shift | UPPER_HALF;
}

static void set_up_pic(uint16_t port, int first_vector, int cascade, int wanted) {
    out(port, 0x11), out(port + 1, first_vector), out(port + 1, cascade), out(port + 1, 1);
    out(port + 1, ~wanted);
}

void set_up_devices(void) {
    in(VGA_STATUS), out(VGA_ATTRIBUTE, 0x30), out(VGA_ATTRIBUTE, 0x04);  // Bright backgrounds, no blinking.
    out(PS2_STATUS, 0x60), out(PS2_DATA, 0x47);                          // Interrupts from both devices.
    out(PS2_STATUS, 0xd4), out(PS2_DATA, 0xf4);                          // The mouse reports.
    out(SERIAL + 3, 0x03), out(SERIAL + 4, 0x0b), out(SERIAL + 1, 0x01);
    set_up_pic(PIC, 0x20, 1 << 2, 1 << 1 | 1 << 2 | 1 << 4);
    set_up_pic(SECOND_PIC, 0x28, 2, 1 << 4);
}

// The controller translates to scan code set 1.
static void take_key(uint8_t code) {
    static const char letters[2][59] = {
        "\0\0" "1234567890-=\b\tqwertyuiop[]\r\0asdfghjkl;'`\0\\zxcvbnm,./\0*\0 ",
        "\0\0" "!@#$%^&*()_+\b\tQWERTYUIOP{}\r\0ASDFGHJKL:\"~\0|ZXCVBNM<>?\0*\0 ",
    };
    static int is_shifted;
    if (code % 0x80 == 0x2a || code % 0x80 == 0x36) {
        is_shifted = code < 0x80;
    } else if (code < sizeof letters[0] && letters[is_shifted][code]) {
        on_letter(letters[is_shifted][code]);
    }
}

static int clamp(int value, int limit) { return value < 0 ? 0 : value < limit ? value : limit - 1; }

// The text cursor stands in for a pointer.
static void take_mouse_byte(uint8_t byte) {
    static uint8_t packet[3], count;
    if (count == 0 && byte == 0xfa) {
        return;  // It acknowledges the command above.
    }
    packet[count++] = byte;
    if (count < sizeof packet) {
        return;
    }
    count = 0;
    mouse_x = clamp(mouse_x + (int8_t)packet[1], COLUMNS * 8);
    mouse_y = clamp(mouse_y - (int8_t)packet[2], DOT_ROWS * 8);
    move_cursor((1 + mouse_y / 16) * COLUMNS + mouse_x / 8);
    int pressed = packet[0] & ~mouse_buttons & 3;
    mouse_buttons = packet[0] & 3;
    if (pressed) {
        on_click(mouse_x / 8, mouse_y / 8, pressed & 1);
    }
}

void serve_devices(void) {
    for (uint8_t status; (status = in(PS2_STATUS)) & 1;) {
        (status & 0x20 ? take_mouse_byte : take_key)(in(PS2_DATA));
    }
    while (in(SERIAL + 5) & 1) {
        on_letter(in(SERIAL));
    }
}

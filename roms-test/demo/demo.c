// The guest that `glassbox debug` opens.
#include "demo.inc"

typedef float Floats __attribute__((vector_size(16)));
typedef int Ints __attribute__((vector_size(16)));

enum { LANES = 4, LIMIT = 96 };

float centre_x = -0.7F, centre_y = 0;
float dot_size = 0.055F;
int letters_typed;

// How long four points of the Mandelbrot
// set take to escape.
Ints iterate(Floats cx, Floats cy) {
    Floats x = cx, y = cy;
    Ints counts = {0};
    for (int n = 0; n < LIMIT; n++) {
        Floats xx = x * x, yy = y * y;
        counts -= xx + yy < 4;
        y = 2 * x * y + cy;
        x = xx - yy + cx;
    }
    return counts;
}

int colour_of(int count) {
    static const char shades[] = {
        1, 1, 1, 9, 9, 3, 11, 15, 14, 12, 4, 5};
    return count == LIMIT ? 0 : shades[count % 12];
}

void draw_row(int row) {
    Floats lanes = {0, 1, 2, 3};
    float y = (row - DOT_ROWS / 2) * dot_size;
    Floats cy = lanes * 0 + y + centre_y;
    for (int x = 0; x < COLUMNS; x += LANES) {
        Floats cx = lanes + (float)(x - COLUMNS / 2);
        cx = cx * dot_size + centre_x;
        Ints counts = iterate(cx, cy);
        for (int i = 0; i < LANES; i++) {
            plot(x + i, row, colour_of(counts[i]));
        }
    }
}

void draw(void) {
    for (int row = 0; row < DOT_ROWS; row++) {
        draw_row(row);
    }
}

void zoom(int x, int y, float factor) {
    centre_x += (x - COLUMNS / 2) * dot_size;
    centre_y += (y - DOT_ROWS / 2) * dot_size;
    dot_size *= factor;
    draw();
}

void on_letter(char letter) {
    letters_typed++;
    echo(letter);
    if (letter == '!') {
        crash();
    }
}

void on_click(int x, int y, int is_left) {
    zoom(x, y, is_left ? 0.5F : 2);
}

// F7 runs one IR op, and shows its value.
// F11 runs one instruction, and F5 runs on.
// Click left of a line to break there: try
// iterate(), for floats and vectors.
// F1 lists every key.
int main(void) {
    set_up_devices();
    greet("Type, or click to zoom. "
          "Typing ! crashes me.");
    draw();
    for (;;) {
        serve_devices();
        wait_for_interrupt();
    }
}

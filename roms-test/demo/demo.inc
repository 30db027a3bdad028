// The text screen has two dots in each cell, between a line of help and a line of echo.
enum { COLUMNS = 80, ROWS = 25, DOT_ROWS = 2 * (ROWS - 2) };

// demo.c
void on_letter(char letter);
void on_click(int x, int y, int is_left);

// devices.c
void set_up_devices(void);
void serve_devices(void);
void greet(const char* text);
void echo(char letter);
void plot(int x, int y, int colour);

// start.s
void wait_for_interrupt(void);
void crash(void);
